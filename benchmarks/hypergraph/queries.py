"""The shipped predictions on reports that they never saw, and neighbours as re-rankers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.cases import FITTED, archive_cases, encoded, photo_cases
from benchmarks.data import parser
from benchmarks.folds import unseen_models
from benchmarks.tables import print_rows
from benchmarks.tally import Tally, print_tallies
from fusion.ingest.starter import starter
from fusion.models.hypergraph import SHIPPED, Graph, GraphModel
from fusion.models.hypergraph.judging import answers
from fusion.models.ranking import score
from fusion.models.trials import Case, photos_of, trial
from fusion.reports.arrays import Floats, Mask

_MASKED = 300
_BINS = 5
_ANSWER_WORDS = re.compile(
    r"\b(destr[ou]\w*|substantial\w*|minor|(un)?damag\w*|fatal\w*|serious\w*|(un)?injur\w*|kill\w*"
    r"|died|death\w*|surviv\w*|stand\w*|parked|taxi\w*|(take|took|taking|lift\w*)[- ]?offs?"
    r"|depart\w*|climb\w*|cruis\w*|en ?route|descen\w*|approach\w*|final|go[- ]?around"
    r"|land(s|ed|ings?)?|touch\w*[- ]?down|man(eu|oeu)v\w*|hover\w*)\b",
    re.IGNORECASE,
)


def calibration_error(confidence: Floats, right: Mask) -> float:
    """The mean gap between confidence and accuracy, over bins of equal size."""
    bins = np.array_split(np.argsort(confidence), _BINS)
    return float(sum(abs((confidence - right)[rows].sum()) for rows in bins) / len(right))


def measured(model: GraphModel, cases: Sequence[Case]) -> dict[tuple[str, str], str]:
    """Accuracy, the majority class's accuracy and the calibration error, in percent."""
    cells = {}
    for kind, fact, asked, given in answers(model, cases):
        right = given.argmax(1) == asked.labels
        majority = np.bincount(asked.labels).max() / len(right)
        figures = right.mean(), majority, calibration_error(given.max(1), right)
        cells[kind, fact] = "{:.1f} / {:.1f} / {:.1f}".format(*100 * np.array(figures))
    return cells


def masked(cases: Sequence[Case]) -> list[Case]:
    """Encoded again without the words that name a damage, an injury or a phase."""
    reports = [case.report for case in cases]
    return encoded(
        [
            replace(r, text=_ANSWER_WORDS.sub("", r.text), cause=_ANSWER_WORDS.sub("", r.cause))
            for r in reports
        ]
    )


def reranking(data: Path, model: GraphModel, cases: list[Case]) -> None:
    """Each report's score for a photo, plus a share of its propagated score."""
    bare = [case.with_photos(None) for case in cases]
    hypergraph = Graph.of(model.features(bare)).hypergraph
    views, owners = photos_of(cases)
    tallies = {share: Tally(owners) for share in (0.0, 0.25, 0.5, 1.0)}
    for unseen in unseen_models(data, cases):
        asking = np.flatnonzero(np.isin(owners, unseen.reports))
        probe = unseen.model.fusion.probe_photos(views[asking])
        signals = trial(unseen.model, bare, probe, owners[asking]).signals
        scores = score(signals, unseen.model.weights["photo"])
        around = hypergraph.propagate(scores.T, "spatial").T
        for share, tally in tallies.items():
            tally.count(scores + share * around, asking, unseen.first, unseen.second)
    named = {str(share): tally for share, tally in tallies.items()}
    print_tallies("Neighbours' share", named, tallies[0])


def main() -> None:
    data = parser(__doc__).parse_args().data
    model, archive, pictured = GraphModel.load(SHIPPED), archive_cases(data), photo_cases(data)

    def occurrence(case: Case) -> tuple[str | None, ...]:
        return tuple(map(case.report.facts.get, ("date", "make")))

    seen = set(map(occurrence, archive[:FITTED] + pictured))
    starting = [Case(*pair).with_photos(None) for pair in starter()]
    starting = [case for case in starting if occurrence(case) not in seen]
    held_out = archive[FITTED:]
    libraries = {
        f"{len(held_out):,} held out": held_out,
        f"{_MASKED} of them": held_out[:_MASKED],
        "The same, masked": masked(held_out[:_MASKED]),
        f"{len(starting)} of the starter": starting,
    }
    columns = [measured(model, cases) for cases in libraries.values()]
    cells = {", ".join(key): [column[key] for column in columns] for key in columns[0]}
    print_rows("Query", list(libraries), cells)
    at_fitting = {
        ", ".join(key[1:]): [f"{100 * h.accuracy:.1f}", f"{100 * h.majority:.1f}", str(h.shown)]
        for key, h in model.heads.items()
        if key[0] == "spectral"
    }
    print_rows("At fitting", ["Accuracy", "Majority", "Shown"], at_fitting)
    reranking(data, model, pictured)


if __name__ == "__main__":
    main()
