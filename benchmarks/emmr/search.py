"""A report's photo, a few words and a few facts look for it, less one or two of the three.

Dropping what is missing is compared with imputing it. No model here has seen the reports that it
ranks, and the weights that a report is judged with were fitted on other reports.
"""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.cases import archive_cases, photo_cases
from benchmarks.data import parser
from benchmarks.emmr.rounds import CASES, Round, unseen_rounds
from benchmarks.emmr.weighing import fit
from benchmarks.libraries import library_of
from benchmarks.tables import print_rows, print_table
from benchmarks.tally import Tally
from fusion.models.ranking import Weights
from fusion.models.trials import Case
from fusion.reports.arrays import Integers
from fusion.reports.assets import ASSETS
from fusion.reports.modalities import MODALITIES

_TIMED = 21


def print_gains(owners: Integers, played: Sequence[Round]) -> None:
    """Mean reciprocal ranks among all the reports."""
    head = ["Given", "Library", "Dropped", "Imputed", "Gain (95%)", "With reports' photos too"]
    print_table(head, _gains(owners, played))


def print_times(archive: list[Case]) -> None:
    """Median processor time of a search whose inputs are encoded, with the shipped weights."""
    photo, facts = ASSETS / "examples" / "helicopter-snow.png", {"phase": "Landing"}
    rows = {}
    with library_of(archive) as library:
        for case, given in CASES.items():
            off = set(MODALITIES) - set(given)
            times = np.zeros((_TIMED, 2))
            for turn, impute in np.ndindex(times.shape):
                start = time.process_time()
                library.search(
                    photo, "rolled over in snow", facts, without=off, impute=bool(impute)
                )
                times[turn, impute] = 1000 * (time.process_time() - start)
            rows[case] = [f"{np.median(each):.1f}" for each in (times[:, 0], np.diff(times))]
    print_rows("Given", ["Dropped (ms)", "Imputing adds (ms)"], rows)


def _gains(owners: Integers, played: Sequence[Round]) -> Iterator[list[str]]:
    for case in CASES:
        weights: dict[tuple[int, ...], tuple[Weights, ...]] = {}
        for reports in {tuple(each.reports) for each in played}:
            others = [each for each in played if set(reports).isdisjoint(each.reports)]
            weights[reports] = {}, fit(others, case), fit(others, case, report_photos=True)
        for library in dict.fromkeys(each.library for each in played):
            own = [each for each in played if each.library == library]
            dropped, imputed, both = (
                _tally(owners, own, case, [weights[tuple(each.reports)][way] for each in own])
                for way in range(3)
            )
            means = (f"{tally.mrr().mean:.3f}" for tally in (dropped, imputed))
            yield [case, library, *means, *(t.mrr(dropped).as_gain() for t in (imputed, both))]


def _tally(owners: Integers, played: list[Round], case: str, weights: Sequence[Weights]) -> Tally:
    asked = np.unique(np.concatenate([each.asking for each in played]))
    tally, size = Tally(owners[asked]), 1 + max(max(each.reports) for each in played)
    for each, fitted in zip(played, weights, strict=True):
        scores = np.full((len(each.asking), size), -np.inf, np.float32)
        scores[:, each.reports] = each.scores(case, fitted)
        tally.count(
            scores, np.searchsorted(asked, each.asking), each.unseen.first, each.unseen.second
        )
    return tally


def main() -> None:
    data = parser(__doc__).parse_args().data
    archive = archive_cases(data)
    print_gains(*unseen_rounds(data, photo_cases(data), archive))
    print_times(archive)


if __name__ == "__main__":
    main()
