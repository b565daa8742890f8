"""Scores as an answer: the best reports, why each is there, and whether any is close."""

from collections.abc import Iterator, Mapping

import numpy as np

from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers
from fusion.search import evidence
from fusion.search.answer import Answer, Evidence, Match
from fusion.search.scoring import Scoring

_FIGURE_WORTH_SHOWING = {"photo": 0.15, "text": 0.08}


def answer(scoring: Scoring, everyday: Floats | None, imputed: Mapping[str, Floats]) -> Answer:
    """`everyday` has the vectors of the everyday subjects, if the query has any vectors.

    The `imputed` lifts move reports, but are no evidence and make nothing close.
    """
    places = scoring.best(imputed.values())
    reports, numbers = scoring.view.store.reports, scoring.view.catalogue.numbers[places].tolist()
    marked = reports.marked(scoring.words.any, numbers) if scoring.words.terms else {}
    matches = []
    for place, number in zip(places, numbers, strict=True):
        report = reports[number]
        by_words = list(evidence.from_words(report, marked.get(number, [])))
        by_vectors = list(_vector_evidence(scoring, place, report))
        reasons = [*by_words, *by_vectors] if scoring.exact[place] else [*by_vectors, *by_words]
        reasons += evidence.from_facts(report, scoring.query.facts)
        lifts = {name: float(part[place]) for name, part in scoring.parts.items()}
        guessed = {
            f"imputed {name}": float(part[place]) for name, part in imputed.items() if part[place]
        }
        total = float(scoring.totals[place]) + sum(guessed.values())
        matches.append(
            Match(
                report,
                report.id,
                report.heading,
                total,
                report.facts,
                report.url,
                evidence.distinct(reasons),
                lifts | guessed,
            )
        )
    is_close = _is_close(scoring, scoring.best(), everyday)
    return Answer(tuple(matches), is_close, scoring.left_out_unknown)


def _vector_evidence(scoring: Scoring, place: int, report: Report) -> Iterator[Evidence]:
    if not scoring.shelf or place not in scoring.shelved:
        return
    position = int(np.searchsorted(scoring.shelved, place))
    rows = slice(*np.searchsorted(scoring.shelf.owners, [position, position + 1]))
    fit, with_figure = np.zeros(rows.stop - rows.start, np.float32), False
    for side, comparison in scoring.comparisons.items():
        fit += (comparison.white[:, rows] + (side == "photo") * comparison.plain[:, rows]).max(
            axis=0
        )
        with_figure |= bool(comparison.likeness[:, position].max() > _FIGURE_WORTH_SHOWING[side])
    if scoring.like_fit is not None:
        fit += scoring.like_fit[rows]
    yield from evidence.from_vectors(report, scoring.shelf.pieces[rows], fit, with_figure)


def _is_close(scoring: Scoring, best: Integers, everyday: Floats | None) -> bool:
    """Whether any part of the query finds something close among the reports that are allowed."""
    query, view = scoring.query, scoring.view
    if not len(best):
        return False
    if query.like or scoring.exact[best].any():
        return True
    if not (query.photos or query.text):
        return bool(scoring.parts["facts"][best[0]] > 0)
    words, numbers = scoring.words, view.catalogue.numbers[best].tolist()
    with_all_words = (view.store.reports.has_word(words.all, n) for n in numbers if words.terms)
    return _seems_close(scoring, everyday) or any(with_all_words)


def _seems_close(scoring: Scoring, everyday: Floats | None) -> bool:
    view = scoring.view
    if not (view.index and scoring.shelf and everyday is not None):
        return False
    closeness = view.index.model.closeness
    return any(
        closeness.judge(probe, scoring.comparisons[probe.side], scoring.shelf, everyday).any()
        for probe in scoring.probes
        if probe.side == "photo" or not scoring.words.only_marks
    )
