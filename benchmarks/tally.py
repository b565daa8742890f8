"""Ranks of right answers, added up over the fold models, with intervals over reports."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from benchmarks.folds import FOLDS
from benchmarks.tables import Estimate, print_rows
from fusion.reports.arrays import Floats, Integers


class Tally:
    """For each photo, how many reports score at least as high as its own."""

    def __init__(self, owners: Integers) -> None:
        self.owners = owners
        self.above = np.zeros(len(owners))
        """Each rival is judged by a model that has seen neither it nor the photo's report."""
        self.among_seen = np.zeros(len(owners))
        """The reciprocal rank if one model judges all, having learned from most of the rivals."""

    def count(self, scores: Floats, asking: Integers, first: list[int], second: list[int]) -> None:
        """Add the scores (asking photos, all reports) of the model without these two folds."""
        beats = self._beats(scores, self.owners[asking])
        counts = beats[:, first].sum(axis=1), beats[:, second].sum(axis=1)
        in_first = np.isin(self.owners[asking], first)
        # Four models each judge the photo's own fold, and one each of the others.
        self.above[asking] += np.where(in_first, *counts) / (FOLDS - 1) + np.where(
            ~in_first, *counts
        )
        self.among_seen[asking] += 1 / (1 + beats.sum(axis=1)) / (FOLDS - 1)

    def count_all(self, scores: Floats) -> None:
        """Take the scores of a method that was trained on nothing."""
        self.above = self._beats(scores, self.owners).sum(axis=1)
        self.among_seen = 1 / (1 + self.above)

    def mrr(self, less: Self | None = None) -> Estimate:
        """The mean over photos, or its gain over another method, and a 95% interval."""
        values = 1 / (1 + self.above) - (1 / (1 + less.above) if less else 0)
        return Estimate.of(values, self.owners)

    def cells(self, baseline: Self) -> list[str]:
        """Its row of `print_tallies`."""
        by_report = np.average(
            1 / (1 + self.above), weights=1 / np.bincount(self.owners)[self.owners]
        )
        return [
            *(f"{100 * np.mean(self.above < k - 0.5):.1f}" for k in (1, 10)),
            "{:.3f} ({:.2f} to {:.2f})".format(*self.mrr()),
            "" if self is baseline else self.mrr(baseline).as_gain(),
            f"{by_report:.3f}",
            f"{self.among_seen.mean():.3f}",
        ]

    @staticmethod
    def _beats(scores: Floats, answers: Integers) -> Integers:
        rows = np.arange(len(scores))
        beats = scores >= scores[rows, answers][:, None]
        beats[rows, answers] = False
        return beats.astype(np.int64)


def print_tallies(heading: str, tallies: Mapping[str, Tally], baseline: Tally) -> None:
    """A row for each, with its gain over the baseline."""
    columns = ["R@1", "R@10", "MRR (95%)", "Gain (95%)", "By report", "Among seen"]
    print_rows(heading, columns, {name: tally.cells(baseline) for name, tally in tallies.items()})
