"""Figures with their uncertainty, printed as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fusion.reports.arrays import Floats, Integers

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """A mean and its 95% interval.

    >>> Estimate.of(np.array([0.0, 1.0, np.nan, 1.0, 0.0]), groups=np.array([7, 7, 7, 8, 8]))
    Estimate(mean=0.5, low=0.5, high=0.5)
    """

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: NDArray[np.floating[Any]], groups: Integers) -> Self:
        """Of the values that are not NaN, by resampling whole groups."""
        known = ~np.isnan(values)
        _, members = np.unique(groups[known], return_inverse=True)
        sums, sizes = np.bincount(members, values[known]), np.bincount(members)
        draws = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
        low, high = np.quantile(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1), [0.025, 0.975])
        return cls(float(values[known].mean()), float(low), float(high))

    def give_or_take(self, digits: int, sign: str = "") -> str:
        """With half of the interval."""
        return f"{self.mean:{sign}.{digits}f} ± {(self.high - self.low) / 2:.{digits}f}"

    def as_gain(self) -> str:
        """Signed, with both ends of the interval."""
        return f"{self.mean:+.3f} ({self.low:+.3f} to {self.high:+.3f})"


def spread(scores: Floats) -> str:
    """The mean and the standard deviation."""
    return f"{scores.mean():.1f} ± {scores.std():.1f}" if len(scores) > 1 else f"{scores[0]:.1f}"


def print_table(head: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Each row as soon as it is measured."""
    print()
    for row in chain([head, ["---"] * len(head)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def print_rows(corner: str, columns: Iterable[object], rows: Mapping[str, Iterable[str]]) -> None:
    """From the cells of each named row."""
    print_table([corner, *columns], ([name, *cells] for name, cells in rows.items()))


def print_cells(corner: str, cells: Mapping[tuple[str, str], str]) -> None:
    """From cells that are keyed by their row and column."""
    rows, columns = (dict.fromkeys(names) for names in zip(*cells, strict=True))
    print_rows(corner, columns, {row: [cells[row, column] for column in columns] for row in rows})
