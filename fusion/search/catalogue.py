"""Every report's facts in memory, to filter and to steer by."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from fusion.reports.arrays import Floats, Integers, Mask
from fusion.reports.facts import FACT_KEYS
from fusion.search.filters import Filter

_TRUST = 0.9
"""The chance that the wanted report agrees with a stated fact."""


class Catalogue:
    """Reports lie in the order of their numbers. A filter is tried once on each distinct value."""

    def __init__(self, facts: Mapping[int, Mapping[str, str]]) -> None:
        self.numbers: Integers = np.fromiter(facts, np.int64)
        self._columns: dict[str, tuple[list[str], Integers]] = {}
        for key in FACT_KEYS:
            codes: dict[str, int] = {}
            column = [codes.setdefault(row.get(key, ""), len(codes)) for row in facts.values()]
            self._columns[key] = (list(codes), np.array(column, np.int64))
        self._verdicts = lru_cache(maxsize=64)(self._judge)

    def places(self, numbers: Iterable[int]) -> Integers:
        """Where these reports lie."""
        return np.searchsorted(self.numbers, np.fromiter(numbers, np.int64))

    def values(self, key: str) -> list[str]:
        """The known values of a fact, commonest first."""
        values, column = self._columns[key]
        commonest = np.argsort(-np.bincount(column), kind="stable")
        return [values[code] for code in commonest if values[code]]

    def passing(self, filters: Iterable[Filter]) -> tuple[Mask, int]:
        """The reports that pass, and how many more might if their facts were known."""
        passed, possible = np.ones((2, len(self.numbers)), bool)
        for agrees, differs in map(self._verdicts, filters):
            passed &= agrees
            possible &= ~differs
        return passed, int(possible.sum() - passed.sum())

    def agreement(self, facts: Mapping[str, str]) -> Floats:
        """Each report's log odds: a rare fact counts more, and an unknown one nothing."""
        odds = np.zeros(len(self.numbers), np.float32)
        for key, value in facts.items():
            agrees, differs = self._verdicts(Filter(key, (value,)))
            share = min((agrees.sum() + 1) / (agrees.sum() + differs.sum() + 2), 0.5)
            odds += agrees * np.log(_TRUST / share) + differs * np.log((1 - _TRUST) / (1 - share))
        return odds

    def _judge(self, condition: Filter) -> tuple[Mask, Mask]:
        values, column = self._columns[condition.key]
        verdicts = [condition.verdict(value) for value in values]
        agrees, differs = (
            np.array([v is truth for v in verdicts], bool) for truth in (True, False)
        )
        return agrees[column], differs[column]
