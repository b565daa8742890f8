"""Coded facts as a row of numbers. Damage, injury and phase are predicted, and never read here."""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from fusion.reports.arrays import Floats, unit
from fusion.reports.facts import choices
from fusion.reports.vocabulary import fold

WIDTH = 64
_CLOSED = [(key, value) for key in ("category", "weather") for value in choices(key)]
_PERIODS = np.array([120.0, 30.0])
"""In years. Dates are points on two circles, so that near dates have near rows."""
_HASHED = WIDTH - len(_CLOSED) - 2 * len(_PERIODS)
_FAMILY = re.compile(r"\D*\d*")


def coded(facts: Mapping[str, str]) -> Floats:
    """A unit row, or zeros if none of the facts that count is known."""
    closed = [0.8 * (facts.get(key) == value) for key, value in _CLOSED]
    when = np.zeros(len(_PERIODS), complex)
    if year := facts.get("date", "")[:4]:
        when = 0.3 * np.exp(2j * np.pi * int(year) / _PERIODS)
    model = fold(facts.get("model", ""))
    names = (
        0.8 * _hashed("make", fold(facts.get("make", "")))
        + 0.7 * _hashed("family", _FAMILY.findall(model)[0])
        + 0.3 * _hashed("model", model)
        + 0.3 * _hashed("region", fold(facts.get("location", "").rpartition(",")[2]))
        + 0.3 * _hashed("country", fold(facts.get("country", "")))
    )
    return unit(np.concatenate([closed, when.real, when.imag, names], dtype=np.float32))


@lru_cache(maxsize=65536)
def _hashed(key: str, value: str) -> Floats:
    """A fixed random direction for each name, so that no vocabulary has to be kept."""
    bits = np.unpackbits(
        np.frombuffer(hashlib.sha256(f"{key}={value}".encode()).digest(), np.uint8)
    )
    return np.asarray(bool(value) * (2.0 * bits[:_HASHED] - 1) / _HASHED**0.5, np.float32)
