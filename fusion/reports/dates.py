"""Dates as people and agencies write them, brought to ISO form at the precision that is known."""

import re
from datetime import date
from enum import Enum

from fusion.reports.errors import FusionError

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_YEARS = range(1900, 2100)
_LONGEST = 80

_TIME = re.compile(r"(?:t|,? (?:at )?)\d{1,2}:\d\d.*$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?")
_NUMERIC = re.compile(r"(?P<first>\d\d?)(?P<mark>[-/. ]) ?(?P<second>\d\d?)\2 ?(?P<y>\d\d|\d{4})")
_GAP = r"[-/., ]*"
_FORMS = tuple(
    re.compile(form)
    for form in (
        r"(?P<y>\d{4})(?:[-/. ](?P<m>\d\d?)(?:[-/. ](?P<d>\d\d?))?)?",
        r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)?",
        r"(?P<m>\d\d?)[-/.](?P<y>\d{4})",
        rf"(?:(?P<d>\d\d?){_GAP})?(?P<m>[a-z]{{3,}}){_GAP}(?P<y>\d{{4}})",
        rf"(?P<d>\d\d?){_GAP}(?P<m>[a-z]{{3,}}){_GAP}(?P<y>\d\d)",
        rf"(?P<m>[a-z]{{3,}}){_GAP}(?P<d>\d\d?)[-/., ]+(?P<y>\d\d|\d{{4}})",
        rf"(?P<y>\d{{4}}){_GAP}(?P<m>[a-z]{{3,}})(?:{_GAP}(?P<d>\d\d?))?",
    )
)


class DateOrder(Enum):
    """Which of the first two numbers of 01/02/2024 is the day."""

    DAY_FIRST = "day first"
    MONTH_FIRST = "month first"


class AmbiguousDateError(FusionError):
    """A date that can be read with the day first or with the month first."""


def read_date(text: str, order: DateOrder | None = None) -> str:
    """YYYY, YYYY-MM or YYYY-MM-DD. A time is dropped, and its zone never shifts the day.

    `order` settles dates such as 01/02/2024, which are refused without it.
    """
    plain = _without_time(text)
    try:
        if numeric := _NUMERIC.fullmatch(plain):
            return _read_numeric(numeric, order)
        for form in _FORMS:
            if match := form.fullmatch(plain):
                return _iso(match["y"], match["m"], match.groupdict().get("d"))
    except ValueError:
        pass
    raise FusionError(f"{text[:_LONGEST]!r} is not a date: write it as YYYY-MM-DD, YYYY-MM or YYYY")


def order_shown(text: str) -> DateOrder | None:
    """The order that this date proves, as 25/02/2024 does, if any."""
    numeric = _NUMERIC.fullmatch(_without_time(text))
    return _order_proved(numeric) if numeric else None


def _without_time(text: str) -> str:
    plain = " ".join(text.lower().split())[:_LONGEST]
    return _ORDINAL.sub("", _WEEKDAY.sub("", _TIME.sub("", plain))).rstrip(".")


def _order_proved(numeric: re.Match[str]) -> DateOrder | None:
    first, second = int(numeric["first"]), int(numeric["second"])
    if second <= 12 < first <= 31:
        return DateOrder.DAY_FIRST
    return DateOrder.MONTH_FIRST if first <= 12 < second <= 31 else None


def _read_numeric(numeric: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = numeric["first"], numeric["second"], numeric["y"]
    order = _order_proved(numeric) or order
    if order is DateOrder.MONTH_FIRST:
        return _iso(year, first, second)
    day_first = _iso(year, second, first)
    # No convention puts the month first between dots.
    if order or numeric["mark"] == "." or int(first) == int(second):
        return day_first
    raise AmbiguousDateError(
        f"the date {numeric[0]} is ambiguous: write {day_first} or {_iso(year, first, second)}"
    )


def _iso(year: str, month: str | None, day: str | None) -> str:
    full_year = int(year)
    if len(year) == 2:  # occurrences lie in the past
        full_year += 2000 if 2000 + full_year <= date.today().year else 1900
    if full_year not in _YEARS:
        raise ValueError(year)
    known = date(full_year, _month_number(month or "1"), int(day or "1")).isoformat()
    return known if day else known[:7] if month else known[:4]


def _month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    return [name.startswith(month) for name in _MONTHS].index(True) + 1
