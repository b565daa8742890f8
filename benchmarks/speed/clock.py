"""Wall times, and tables of them."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import median
from typing import Any, TypeAlias, TypeVar

Cells: TypeAlias = Iterable[tuple[str, str]]
"""What was measured, and the result."""
Input = TypeVar("Input")
_REST = 0.15
"""Seconds in which the other side's threads stop spinning."""


def seconds(job: Callable[..., object], *arguments: Any) -> float:
    """How long it takes."""
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def spelled(duration: float) -> str:
    """In the unit that suits it."""
    return f"{1000 * duration:.0f} ms" if duration < 1 else f"{duration:.1f} s"


def typical(job: Callable[[Input], object], inputs: Iterable[Input]) -> str:
    """The median."""
    return spelled(median(seconds(job, each) for each in inputs))


def race(
    stock: Callable[[Input], object], ours: Callable[[Input], object], inputs: Iterable[Input]
) -> str:
    """The medians, when the two take turns at each input."""

    def turn(job: Callable[[Input], object], each: Input) -> float:
        time.sleep(_REST)
        return seconds(job, each)

    times = [(turn(stock, each), turn(ours, each)) for each in inputs]
    slow, fast = map(median, zip(*times, strict=True))
    return f"{spelled(fast)} against {spelled(slow)}: **{slow / fast:.1f}x**"


class Table:
    """Filled a column at a time, and printed as Markdown."""

    def __init__(self, heading: str) -> None:
        self._headings = [heading]
        self._rows: dict[str, list[str]] = defaultdict(list)

    def add(self, heading: str, cells: Cells) -> None:
        """Every column must have the same rows."""
        self._headings.append(heading)
        for row, cell in cells:
            self._rows[row].append(cell)

    def __str__(self) -> str:
        rows = [self._headings, ["---"] * len(self._headings)]
        rows += [[name, *cells] for name, cells in self._rows.items()]
        return "".join(f"\n| {' | '.join(row)} |" for row in rows)
