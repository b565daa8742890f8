"""Every signal of those searches, real and imputed, by models that have not seen the reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.emmr.queries import Queries, libraries, withhold
from benchmarks.folds import Unseen, unseen_models
from benchmarks.libraries import word_scores
from fusion.models.completion import REPORT_FACTS, case_of, direction, imagined_points
from fusion.models.imputer import Imputation, Imputer
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.models.profiles import Profiles
from fusion.models.ranking import Signals, Trial, Weights, score
from fusion.models.shelf import Shelf
from fusion.models.trials import Case, importance_of
from fusion.reports.arrays import Floats, Integers
from fusion.reports.modalities import MODALITIES
from fusion.search.catalogue import Catalogue
from fusion.search.lifts import restraint

CASES = {case_of(given): given for count in (1, 2, 3) for given in combinations(MODALITIES, count)}
GIVEN = "given"
"""The signal that is the whole score when nothing is imputed."""
REPORT_PHOTOS = "report photos"
"""Measured here, and not used by the search."""
_TIE_BREAK = 1e-4


@dataclass(frozen=True)
class Round:
    """One kind of library, ranked by one model. Its trials hold only reports new to that model."""

    library: str
    unseen: Unseen
    asking: Integers
    trials: Mapping[str, Trial]

    @property
    def reports(self) -> list[int]:
        return self.unseen.reports

    def scores(self, case: str, weights: Weights) -> Floats:
        """As the search adds them up."""
        signals = self.trials[case].signals
        lifts = score(signals, weights)
        if case == "facts":
            lifts *= restraint(lifts, signals[GIVEN] - _TIE_BREAK)
        return signals[GIVEN] + lifts


def unseen_rounds(
    data: Path, cases: list[Case], archive: list[Case]
) -> tuple[Integers, list[Round]]:
    """With an imputer that has learned from the archive alone."""
    models = unseen_models(data, cases)
    return rounds(cases, models, Imputer.fit(archive, models[0].model.fusion.space))


def rounds(
    cases: list[Case], models: list[Unseen], imputer: Imputer
) -> tuple[Integers, list[Round]]:
    """The report that each query looks for, and every library's trials under every model."""
    cases, queries = withhold(cases)
    imputations = {name: imputer.impute_all(queries.given(given)) for name, given in CASES.items()}
    text_weights = Model.load(SHIPPED_WEIGHTS).weights["text"]
    photo_points, _, fact_points = imputer.codes.encode(queries.given(MODALITIES))[0]
    played = []
    for name, (library, allowed) in libraries(cases, queries.owners).items():
        literal = _literal_scores(library, queries, text_weights["words"])
        recorded = imputer.codes.facts.encode([case.report.facts for case in library])
        of_photos = photo_points @ imagined_points(imputer, library, "photo").T
        of_facts = fact_points @ imagined_points(imputer, library, "facts").T
        for unseen in models:
            model = replace(unseen.model, weights={**unseen.model.weights, "text": text_weights})
            reports = unseen.reports
            asking = allowed[np.isin(queries.owners[allowed], reports)]
            block = np.ix_(asking, np.array(reports))
            real, dense = _vector_scores(model, [library[n] for n in reports], queries, asking)
            real |= {
                "text": real["text"] + literal["text"][block],
                "facts": literal["facts"][block],
            }
            targets = {"photo": dense, "text": dense, "facts": recorded[reports]}
            answers = np.array([reports.index(owner) for owner in queries.owners[asking]])
            trials = {}
            for case, given in CASES.items():
                signals = _imputed([imputations[case][n] for n in asking], given, model, targets)
                if "facts" in given:
                    signals[REPORT_FACTS] = of_facts[block] / fact_points.shape[1]
                    signals = {key: one * (real["facts"] == 0) for key, one in signals.items()}
                if "photo" in given:
                    signals[REPORT_PHOTOS] = of_photos[block] / photo_points.shape[1]
                signals[GIVEN] = sum((real[m] for m in given), literal["ties"][block])
                trials[case] = Trial(signals, answers, importance_of(answers))
            played.append(Round(name, unseen, asking, trials))
    return queries.owners, played


def _literal_scores(library: list[Case], queries: Queries, weight: float) -> dict[str, Floats]:
    """Scores (queries, reports) that need no model. Ties, which facts alone leave, fall by lot."""
    catalogue = Catalogue.of({n: case.report.facts for n, case in enumerate(library)})
    facts = np.array([catalogue.agreement(stated) for stated in queries.facts])
    ties = _TIE_BREAK * np.random.default_rng(0).random(facts.shape, np.float32)
    return {"text": weight * word_scores(library, queries.texts), "facts": facts, "ties": ties}


def _imputed(
    imputations: list[Imputation], given: Sequence[str], model: Model, targets: Mapping[str, Floats]
) -> Signals:
    """A query of which the imputer reads nothing has no guesses."""
    signals: Signals = {}
    for modality in (m for m in MODALITIES if m not in given):
        directions = np.zeros((len(imputations), targets[modality].shape[1]), np.float32)
        for row, imputation in enumerate(imputations):
            if guess := imputation.guesses.get(modality):
                directions[row] = direction(modality, guess, model.fusion)
        signals[modality] = directions @ targets[modality].T
    return signals


def _vector_scores(
    model: Model, library: list[Case], queries: Queries, asking: Integers
) -> tuple[dict[str, Floats], Floats]:
    """Scores (asking, reports) of the real photos and words, and the reports' RRF parts."""
    reports, encodings = zip(*library, strict=True)
    shelf, profiles = Shelf(encodings), Profiles.of(model.fusion, reports, encodings)
    probes = (
        model.fusion.probe_photos(queries.views[asking]),
        model.fusion.probe_texts([queries.texts[n] for n in asking], queries.vectors[asking]),
    )
    scores: dict[str, Floats] = {
        probe.side: score(model.compare(probe, shelf, profiles).signals, model.weights[probe.side])
        for probe in probes
    }
    return scores, profiles.fused[:, : model.fusion.width].astype(np.float32)
