"""When a report's fact counts as the one that was asked for."""

import re
from calendar import monthrange
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from fusion.reports import FusionError
from fusion.reports.facts import normalise_fact
from fusion.reports.vocabulary import fold

Where: TypeAlias = Mapping[str, str | Iterable[str]]
"""For each fact, the value that it must have, or several of which it must have one."""

_EARLIEST, _LATEST = "0000-01-01", "9999-12-31"


@dataclass(frozen=True)
class Filter:
    """A fact must have one of these values. A date's values are ranges, written FIRST..LAST."""

    key: str
    values: tuple[str, ...]

    def verdict(self, value: str) -> bool | None:
        """Whether a report with this value passes, or None if that cannot be told."""
        if not value:
            return None
        rule = _RULES.get(self.key, _same)
        verdict: bool | None = False
        for wanted in self.values:
            if passes := rule(wanted, value):
                return True
            verdict = None if passes is None else verdict
        return verdict


def parse_filters(where: Where) -> tuple[Filter, ...]:
    """A filter for each fact that has a value."""
    filters = []
    for name, given in where.items():
        key = name.strip().lower()
        is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        values = given if is_list else [given]
        if stated := list(filter(None, (fact_text(key, value) for value in values))):
            filters.append(Filter(key, tuple(_wanted(key, value) for value in stated)))
    return tuple(filters)


def fact_text(key: str, value: object) -> str:
    """A fact as a caller gave it, such as 172 or a date, as text. None and NaN are no value."""
    if isinstance(value, bool) or (isinstance(value, Collection) and not isinstance(value, str)):
        raise FusionError(f"The {key} must be text or a number.")
    if value is None or value != value:
        return ""
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _wanted(key: str, value: str) -> str:
    ends = value.split("..", 1) if key == "date" else [value]
    known = [normalise_fact(key, end) for end in ends]
    if not any(known):
        raise FusionError(f"A filter needs a known {key}, not {value!r}.")
    if key == "date" and _first_day(known[0]) > _last_day(known[-1]):
        raise FusionError(f"The range {value} ends before it starts.")
    return "..".join(known)


def _first_day(date: str) -> str:
    return date + _EARLIEST[len(date) :]


def _last_day(date: str) -> str:
    if len(date) == len("YYYY-MM"):
        return f"{date}-{monthrange(int(date[:4]), int(date[5:]))[1]}"
    return date + _LATEST[len(date) :]


@lru_cache(maxsize=64)
def _ends(dates: str) -> tuple[str, str]:
    ends = dates.split("..")
    return _first_day(ends[0]), _last_day(ends[-1])


def _in_range(wanted: str, date: str) -> bool | None:
    """A date known only to the month or year may lie across an end of the range."""
    first, last = _ends(wanted)
    if len(date) == len(first):
        return first <= date <= last
    if _last_day(date) < first or _first_day(date) > last:
        return False
    return (first <= _first_day(date) and _last_day(date) <= last) or None


def _same(wanted: str, value: str) -> bool:
    return fold(wanted) == fold(value)


def _of_series(wanted: str, model: str) -> bool:
    """172 takes in the 172N and 737 the 737-800, but PA-2 does not take in the PA-28."""
    pattern = r"[\W_]*".join(map(re.escape, fold(wanted)))
    words = model if model.isascii() else " ".join(map(fold, re.split(r"[\s/-]", model)))
    return bool(re.search(rf"(?<![^\W_]){pattern}(?!(?<=\d)\d)", words, re.IGNORECASE))


def _within(wanted: str, place: str) -> bool:
    """Whole words of the place, so that AK finds Alaska's towns and not Akron."""
    words, within = (" ".join(map(fold, re.findall(r"\w+", text))) for text in (wanted, place))
    return f" {words} " in f" {within} "


_RULES = {"date": _in_range, "model": _of_series, "location": _within}
