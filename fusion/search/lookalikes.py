"""An imagined vector cannot be looked at, so it is shown by the real things that lie nearest."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fusion.models.completion import as_fused, departure
from fusion.models.imputer import Given, Guess, Imputer
from fusion.models.shelf import PROSE, Shelf
from fusion.models.space import product
from fusion.models.trials import Case
from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.encoding import Kind
from fusion.reports.modalities import MODALITIES, Modality
from fusion.search import evidence
from fusion.search.answer import Evidence
from fusion.search.index import Index
from fusion.store.store import Store

_PHOTOS, _PASSAGES, _KEYWORDS = 4, 3, 6
_SEARCHED = 40
_REPORTS_ON_THE_MAP = 120


@dataclass(frozen=True)
class Lookalike:
    """A figure or passage of a report."""

    report: Report
    piece: Evidence


@dataclass(frozen=True)
class Nearness:
    """Guesses beside the real input, on a map where that lies at (1, 0) and the mean at (0, 0).

    Across is the cosine with the real input. Up is the way in which the guesses differ most.
    """

    places: Mapping[str, tuple[float, float]]
    """Of each network, the "ensemble" and the "mean"."""
    reports: Floats
    """The places (n, 2) of some of the library's reports, by this modality of their own."""

    def beats(self, source: str) -> float | None:
        """The share of those reports that lie farther from the real input than this guess."""
        if not len(self.reports):
            return None
        return float(np.mean(self.reports[:, 0] < self.places[source][0]))


def nearest_photos(store: Store, index: Index, guess: Guess) -> tuple[Lookalike, ...]:
    """One from each of a few reports."""
    white = product(departure(guess)[None], index.model.fusion.space.photo.matrix)
    rows = index.photos.nearest(white, _SEARCHED)
    return _nearest(store, index, rows, white[0], (Kind.PHOTO,))[:_PHOTOS]


def nearest_passages(store: Store, index: Index, guess: Guess) -> tuple[Lookalike, ...]:
    """One from each of a few reports."""
    rows = index.fused.nearest(as_fused(departure(guess), index.model.fusion), _SEARCHED)
    return _nearest(store, index, rows, departure(guess), PROSE)[:_PASSAGES]


def keywords_of(index: Index, guess: Guess) -> tuple[str, ...]:
    """Those of a photo that lies in the guess's direction, and as far out as a real one."""
    if not (keywords := index.model.fusion.keywords):
        return ()
    spread = max(float(np.mean(guess.points["ensemble"] ** 2)) ** 0.5, 1e-6)
    photo = (guess.vectors["mean"] + departure(guess) / spread).astype(np.float32)
    return tuple(k.term for k in keywords.of_photos(photo[None, None], _KEYWORDS).keywords)


def nearness(
    store: Store, index: Index, imputer: Imputer, modality: Modality, guess: Guess, real: Floats
) -> Nearness:
    """`real` is the point of the input that the guess stands in for."""
    across, guessed = unit(real), unit(np.array(list(guess.points.values())))
    aside = guessed[guessed.any(axis=1)]
    aside = aside - np.outer(aside @ across, across)
    up = (
        np.linalg.svd(aside - aside.mean(axis=0), full_matrices=False).Vh[0]
        if len(aside)
        else 0 * across
    )
    plane = np.stack([across, up], axis=1)

    numbers = (
        index.numbers[index.profiles.photo_counts > 0] if modality == "photo" else index.numbers
    )
    sample = np.random.default_rng(0).permutation(numbers)[:_REPORTS_ON_THE_MAP].tolist()
    cases = map(Case, map(store.reports.__getitem__, sample), store.encodings.of(sample))
    given = [Given.of(case) for case in cases]
    if modality == "photo":  # one photo each, as a query has: an album's mean is nearer to any
        given = [Given(photo=album[0]) for album, _, _ in given if album is not None]
    points, present = imputer.codes.encode([Given(), *given])
    column = MODALITIES.index(modality)
    places = {
        name: (x, y) for name, (x, y) in zip(guess.points, (guessed @ plane).tolist(), strict=True)
    }
    return Nearness(places, unit(points[column][present[:, column]]) @ plane)


def _nearest(
    store: Store, index: Index, rows: Integers, white: Floats, kinds: tuple[Kind, ...]
) -> tuple[Lookalike, ...]:
    """These reports' pieces of these kinds that fit a whitened vector best, best first."""
    if not (numbers := index.numbers[np.unique(rows)].tolist()):
        return ()
    shelf = Shelf(store.encodings.of(numbers))
    fit, wanted = unit(index.model.fusion.whiten(shelf)) @ white, shelf.rows_of(*kinds)
    ordered = wanted[np.argsort(-fit[wanted], kind="stable")]
    _, firsts = np.unique(shelf.owners[ordered], return_index=True)
    found = []
    for row in ordered[np.sort(firsts)][: max(_PHOTOS, _PASSAGES)]:
        report = store.reports[numbers[shelf.owners[row]]]
        pieces = evidence.from_vectors(report, shelf.pieces[[row]], fit[[row]], with_figure=True)
        found.append(Lookalike(report, next(pieces)))
    return tuple(found)
