"""Every report's facts in memory, to filter and to steer by."""

from array import array
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fusion.reports.arrays import Floats, Integers, Mask
from fusion.reports.facts import FACT_KEYS
from fusion.reports.vocabulary import fold
from fusion.search.filters import Filter
from fusion.store.reports import ReportTable

_TRUST = 0.9
"""The chance that the wanted report agrees with a stated fact."""
_READ_AT_ONCE = 20_000


class _Values:
    """The distinct values of a fact. They are only added to, so catalogues can share them."""

    def __init__(self) -> None:
        self.spelled, self._folded, self._codes = [""], [""], {"": 0}

    def code(self, value: str) -> int:
        """Zero stands for an unknown value."""
        if value not in self._codes:
            self._codes[value] = len(self.spelled)
            self._note(value)
            self.spelled.append(value)
        return self._codes[value]

    def judge(self, condition: Filter) -> tuple[Mask, Mask]:
        """Which values pass, and which are known not to."""
        verdicts = self._sift(condition, len(self.spelled))
        unsettled = np.flatnonzero(np.isnan(verdicts))
        verdicts[unsettled] = [condition.verdict(self.spelled[code]) for code in unsettled.tolist()]
        return verdicts == 1, verdicts == 0  # None became NaN

    def _note(self, value: str) -> None:
        self._folded.append(fold(value))

    def _sift(self, condition: Filter, count: int) -> Floats:
        """NaN for those that must be tried: a value that lacks the wanted letters cannot pass."""
        verdicts = np.zeros(count, np.float32)
        for clue in map(fold, condition.values):
            holding = [n for n, value in enumerate(islice(self._folded, count)) if clue in value]
            verdicts[[0, *holding]] = np.nan
        return verdicts


class _Dates(_Values):
    """Of a library's thousands of dates, most are settled by their year."""

    def __init__(self) -> None:
        super().__init__()
        self._years = array("h", [0])

    def _note(self, value: str) -> None:
        self._years.append(int(value[:4]) if value[:4].isdecimal() else 0)

    def _sift(self, condition: Filter, count: int) -> Floats:
        years = np.asarray(self._years[:count])
        verdicts = np.full(years.max() + 1, np.nan, np.float32)
        for year in filter(None, np.flatnonzero(np.bincount(years)).tolist()):
            verdicts[year] = condition.verdict(f"{year:04}")
        return verdicts.take(years)


class Catalogue:
    """Reports lie in the order of their numbers. A filter is tried once on each distinct value."""

    def __init__(
        self, numbers: Integers, codes: NDArray[np.int32], values: Mapping[str, _Values]
    ) -> None:
        self.numbers = numbers
        self._codes = codes
        """(facts, reports)"""
        self._values = values
        # Over a method, it would keep every outdated catalogue until the next garbage collection.
        self._verdicts = lru_cache(maxsize=64)(partial(_judged, codes, values))

    @classmethod
    def of(cls, facts: Mapping[int, Mapping[str, str]]) -> Self:
        """From each report's facts, by rising number."""
        values = {key: _Dates() if key == "date" else _Values() for key in FACT_KEYS}
        return cls(np.fromiter(facts, np.int64), _coded(facts, values), values)

    def following(self, reports: ReportTable) -> Self:
        """The catalogue of these reports, of which only the new ones are read."""
        numbers = np.sort(np.array(reports.numbers(), np.int64))
        if np.array_equal(numbers, self.numbers):
            return self
        known = np.isin(numbers, self.numbers)
        codes = np.empty((len(FACT_KEYS), len(numbers)), np.int32)
        codes[:, known] = self._codes[:, np.isin(self.numbers, numbers)]
        fresh = np.flatnonzero(~known)
        for places in np.split(fresh, range(_READ_AT_ONCE, len(fresh), _READ_AT_ONCE)):
            codes[:, places] = _coded(reports.facts(numbers[places].tolist()), self._values)
        return type(self)(numbers, codes, self._values)

    def places(self, numbers: Integers | list[int]) -> Integers:
        """Where these reports lie."""
        return self._places[numbers]

    def column(self, key: str, places: Integers) -> list[str]:
        """One fact of the reports in these places, empty where it is unknown."""
        return [self._values[key].spelled[code] for code in self._column(key)[places].tolist()]

    def records(self, places: Integers) -> list[dict[str, str]]:
        """All facts of the reports in these places."""
        rows = zip(*(self.column(key, places) for key in FACT_KEYS), strict=True)
        return [dict(zip(FACT_KEYS, row, strict=True)) for row in rows]

    def silent_on(self, keys: Iterable[str]) -> Mask:
        """The reports that state none of these facts."""
        return np.asarray(~np.any([self._column(key) for key in keys], axis=0))

    def values(self, key: str) -> list[str]:
        """The known values of a fact, commonest first."""
        counts = np.bincount(self._column(key))
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return [self._values[key].spelled[code] for code in commonest if code]

    def passing(self, filters: Iterable[Filter]) -> tuple[Mask, int]:
        """The reports that pass, and how many more might if their facts were known."""
        passed, possible = np.ones((2, len(self.numbers)), bool)
        for agrees, differs in map(self._verdicts, filters):
            passed &= agrees
            possible &= ~differs
        return passed, int(np.count_nonzero(possible) - np.count_nonzero(passed))

    def agreement(self, facts: Mapping[str, str]) -> Floats:
        """Each report's log odds: a rare fact counts more, and an unknown one nothing."""
        odds = np.zeros(len(self.numbers), np.float32)
        for key, value in facts.items():
            agrees, differs = self._verdicts(Filter(key, (value,)))
            agreeing, differing = np.count_nonzero(agrees), np.count_nonzero(differs)
            share = min((agreeing + 1) / (agreeing + differing + 2), 0.5)
            odds += agrees * np.float32(np.log(_TRUST / share))
            odds += differs * np.float32(np.log((1 - _TRUST) / (1 - share)))
        return odds

    @cached_property
    def _places(self) -> Integers:
        places = np.zeros(self.numbers.max(initial=0) + 1, np.int64)
        places[self.numbers] = np.arange(len(self.numbers))
        return places

    def _column(self, key: str) -> NDArray[np.int32]:
        return np.asarray(self._codes[FACT_KEYS.index(key)])


def _judged(
    codes: NDArray[np.int32], values: Mapping[str, _Values], condition: Filter
) -> tuple[Mask, Mask]:
    agrees, differs = values[condition.key].judge(condition)
    column = codes[FACT_KEYS.index(condition.key)]
    return agrees.take(column), differs.take(column)


def _coded(
    facts: Mapping[int, Mapping[str, str]], values: Mapping[str, _Values]
) -> NDArray[np.int32]:
    rows = [[values[key].code(row.get(key, "")) for row in facts.values()] for key in FACT_KEYS]
    return np.array(rows, np.int32)
