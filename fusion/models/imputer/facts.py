"""Facts as a vector and back, with no call to the encoder. Damage is the class, and never read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fusion.reports.arrays import Floats

KEYS = ("category", "make", "model", "injury", "phase", "weather", "country", "decade")
_MOST_VALUES = 64
_LEAST_COUNT = 3
_RARE = ""
"""The value that stands for all those without a column of their own."""
_FAMILY = re.compile(r"[A-Z]*[ -]?\d+")
_DOUBT = 0.05
"""The share of a probability that is left to how common the value is."""


@dataclass(frozen=True)
class FactCode:
    """A column for each common value: whether it holds, less its share. Unknown facts are zeros."""

    columns: Sequence[tuple[str, str]]
    """Keys and values."""
    shares: Floats

    @classmethod
    def fit(cls, records: Sequence[Mapping[str, str]]) -> Self:
        readings = [_readable(facts) for facts in records]
        shares: dict[tuple[str, str], float] = {}
        for key in KEYS:
            counts = Counter(reading[key] for reading in readings if key in reading)
            common = {v: n for v, n in counts.most_common(_MOST_VALUES) if n >= _LEAST_COUNT}
            common[_RARE] = counts.total() - sum(common.values()) + 1
            shares |= {(key, value): n / (counts.total() + 1) for value, n in common.items()}
        return cls(list(shares), np.array(list(shares.values()), np.float32))

    def encode(self, records: Sequence[Mapping[str, str]]) -> Floats:
        """A point for each record."""
        held = np.zeros((len(records), len(self.columns)), np.float32)
        known = np.zeros((len(records), len(KEYS)), np.float32)
        for row, facts in enumerate(records):
            for key, value in _readable(facts).items():
                held[row, self._places.get((key, value), self._places[key, _RARE])] = 1
                known[row, KEYS.index(key)] = 1
        return (held - self.shares) * known[:, self.key_of] * self._scales

    def decode(self, points: Floats) -> Floats:
        """The probability of each column: for each fact, the distribution nearest to the point."""
        estimates = self.shares + points / self._scales
        parts = np.split(estimates, np.flatnonzero(np.diff(self.key_of)) + 1, axis=1)
        nearest = np.hstack([_onto_simplex(part) for part in parts])
        return np.asarray((1 - _DOUBT) * nearest + _DOUBT * self.shares, np.float32)

    def values(self, probabilities: Floats) -> dict[str, dict[str, float]]:
        """Each fact's values, likeliest first. What they lack of 1 belongs to rare values."""
        values: dict[str, dict[str, float]] = {}
        for column in np.argsort(-probabilities, kind="stable"):
            key, value = self.columns[column]
            if value != _RARE:
                values.setdefault(key, {})[value] = float(probabilities[column])
        return {key: values[key] for key in KEYS if key in values}

    @cached_property
    def key_of(self) -> list[int]:
        """The place in `KEYS` of each column's fact."""
        return [KEYS.index(key) for key, _ in self.columns]

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        return {column: place for place, column in enumerate(self.columns)}

    @cached_property
    def _scales(self) -> Floats:
        """A rare value counts for more than a common one, and entries come to about 1."""
        scales = (self.shares + 0.002) ** -0.25
        variance = np.mean(scales**2 * self.shares * (1 - self.shares))
        return np.asarray(scales / max(variance, 0.01) ** 0.5, np.float32)


def _readable(facts: Mapping[str, str]) -> dict[str, str]:
    """A model counts by its family (PA-28-181 and PA28 are one), and a date by its decade."""
    model, date = facts.get("model", "").upper(), facts.get("date", "")
    family = re.sub("[ -]", "", match[0]) if (match := _FAMILY.match(model)) else model
    facts = {**facts, "model": family, "decade": date and f"{date[:3]}0s"}
    return {key: facts[key] for key in KEYS if facts.get(key)}


def _onto_simplex(rows: Floats) -> Floats:
    sums = np.sort(rows)[:, ::-1].cumsum(axis=1)
    levels = (sums - 1) / np.arange(1, rows.shape[1] + 1, dtype=np.float32)
    return np.asarray((rows - levels.max(axis=1, keepdims=True)).clip(min=0))
