"""Fitting the DPLSC and CCA spaces to reports, and measuring them on others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from fusion.methods.correlation import CCA, DPLSC, SharedSpace
from fusion.models.adoption import LEAST_QUERIES, Verdict
from fusion.models.fused import Fusion, Probe
from fusion.models.pairs import scenes_of, whitened_text
from fusion.models.profiles import Profiles
from fusion.models.ranking import Trial
from fusion.models.spaces import VIEWS, Agreement, SearchSpace
from fusion.models.trials import Case, last_passages, photos_of
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.encoding import Kind, are
from fusion.reports.progress import Progress, silent

COMPONENTS = 128
_ROWS_TO_A_COMPONENT = 4
_STEPS, _MOST_EPOCHS, _BATCH = 400, 100, 512
_FACTS_IN_A_STAND_IN = 0.5
_MOST_PHOTOS = 8
"""Of one report, so that a few albums cannot decide."""


@dataclass(frozen=True)
class Modalities:
    """The reports that have text. No modality holds another, or they would agree by that alone."""

    texts: Floats
    """The dense embedding of each report's title and prose."""
    facts: Floats
    """The whitened sentence that is made from its facts."""
    scenes: Floats
    """Its most photo-like passage, whitened."""
    photos: Floats
    """Real ones, carried across to whitened text."""
    owners: Integers
    """The report of each photo."""

    @classmethod
    def of(cls, cases: Sequence[Case], fusion: Fusion) -> Self:
        """A case without a title or prose is left out."""
        cases = [case for case in cases if len(case.encoding.of(Kind.TITLE, Kind.CAUSE, Kind.TEXT))]
        parts = [np.empty((3, 0, fusion.width), np.float32)]
        for shelf, white in whitened_text(cases, fusion):
            summaries = fusion.summarise(shelf, white * ~are(shelf.pieces, Kind.FACTS)[:, None])
            facts = unit(shelf.sums(white, Kind.FACTS))
            scenes = scenes_of(shelf, white, fusion.space)
            parts.append(np.stack([fusion.dense(summaries), facts, scenes]))
        texts, facts, scenes = np.concatenate(parts, axis=1)
        if not any(case.report.photos for case in cases):
            return cls(texts, facts, scenes, texts[:0], np.empty(0, np.int64))
        views, owners = photos_of(cases, slice(_MOST_PHOTOS))
        return cls(texts, facts, scenes, fusion.space.as_text(views[:, 0]), owners)

    def views(self) -> list[Floats]:
        """Rows to learn from: one for each real photo, and one with a stand-in for each report.

        A stand-in is the scene and the facts, less what all reports share. Facts that are the same
        in every report make no view.
        """
        seen = self.scenes + _FACTS_IN_A_STAND_IN * self.facts
        rows = np.concatenate([np.arange(len(seen)), self.owners])
        views = [np.concatenate([unit(seen - seen.mean(axis=0)), self.photos]), self.texts[rows]]
        if not np.allclose(self.facts, self.facts[0], atol=1e-3):
            views.append(self.facts[rows])
        return views


def fit(method: str, training: Modalities, progress: Progress = silent) -> SearchSpace:
    """Few reports get few components."""
    if (count := len(training.texts)) < LEAST_QUERIES:
        raise FusionError("Too few reports have text to learn from.")
    components = min(COMPONENTS, training.texts.shape[1], count // _ROWS_TO_A_COMPONENT)
    model: SharedSpace = CCA(components, scale=False, shrinkage=0.7)
    if method == "dplsc":
        epochs = min(_MOST_EPOCHS, _STEPS * _BATCH // count + 1)
        model = DPLSC(
            components, scale=False, hidden=(512,), axes=256, noise=0.2, epochs=epochs,
            batch_size=_BATCH,
        )  # fmt: skip
    task = f"Training the {method.upper()} space"
    try:
        model.fit(training.views(), progress=lambda now: progress(task, now.done, now.total))
    except ValueError as error:
        raise FusionError(f"No space can be fitted to these reports. {error}") from error
    return SearchSpace(model)


def measured(space: SearchSpace, held_out: Modalities) -> SearchSpace:
    """The space with its agreements. Only real photos are measured, never stand-ins."""
    views, agreements = [held_out.photos, held_out.texts, held_out.facts], []
    for first, second in combinations(range(len(space.model.widths)), 2):
        rows = held_out.owners if VIEWS[first] == "photo" else np.arange(len(held_out.texts))
        if (reports := len(np.unique(rows))) >= LEAST_QUERIES:
            points = (
                space.model.transform_view(views[first], first),
                space.model.transform_view(views[second][rows], second),
            )
            one, other = (unit((side - side.mean(axis=0)).T) for side in points)
            pair = VIEWS[first], VIEWS[second]
            agreements.append(Agreement(pair, (one * other).sum(axis=1), reports))
    return replace(space, agreements=tuple(agreements))


def refit(
    method: str,
    training: Sequence[Case],
    held_out: Sequence[Case],
    current: SearchSpace | None,
    fusion: Fusion,
    progress: Progress = silent,
) -> tuple[Verdict, SearchSpace]:
    """The verdict, and the space that it is about. Where there was none, any is adopted."""
    searches = list(_searches(held_out, fusion))
    if current and not searches:
        raise FusionError(
            "Too few reports have photos, or text of more than one passage, to judge by."
        )
    space = fit(method, Modalities.of(training, fusion), progress)
    before, after = {}, {}
    for kind, probe, fused, answers in searches:
        after[kind] = _ranks(space, probe, fused, answers)
        before[kind] = _ranks(current, probe, fused, answers) if current else 0 * after[kind]
    verdict = Verdict.of(before, after, len(held_out))
    verdict = replace(verdict, adopted=verdict.adopted or not current)
    return verdict, measured(space, Modalities.of(held_out, fusion))


def _searches(
    cases: Sequence[Case], fusion: Fusion
) -> Iterator[tuple[str, Probe, Floats, Integers]]:
    """Each kind of query of which there are enough, with the reports' embeddings and answers."""

    def embedded(library: Sequence[Case]) -> Floats:
        return Profiles.of(fusion, *zip(*library, strict=True)).fused.astype(np.float32)

    if sum(len(case.report.photos) for case in cases) >= LEAST_QUERIES:
        views, owners = photos_of(cases)
        bare = [case.with_photos(None) for case in cases]
        yield "photos", fusion.probe_photos(views), embedded(bare), owners
    library, texts, vectors, answers = last_passages(cases)
    if len(answers) >= LEAST_QUERIES:
        yield "words", fusion.probe_texts(texts, vectors), embedded(library), answers


def _ranks(space: SearchSpace, probe: Probe, fused: Floats, answers: Integers) -> Floats:
    signals = {"space": space.cosines(probe, fused)}
    return Trial(signals, answers, np.ones(len(answers), np.float32)).reciprocal_ranks({"space": 1})
