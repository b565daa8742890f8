"""The day of the occurrence, among all the dates that a report mentions."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from fusion.reports import FusionError
from fusion.reports.dates import DateOrder, read_date

_MONTHS = (
    "jan(?:uary?|vier)?|ene(?:ro)?", "feb(?:ruary?|rero)?|f[ée]vrier", "mar(?:ch|s|zo)?|märz",
    "apr(?:il)?|a[vb]ril", "ma[yi]|mayo", "jun(?:e|io?)?|juin", "jul(?:y|io?)?|juillet",
    "aug(?:ust)?|ao[uû]t|agosto", "sep(?:t|tember|ti?embre)?", "o[ck]t(?:ober|[ou]bre)?",
    "nov(?:ember|i?embre)?", "de[cz](?:ember)?|d[éei]ci?embre",
)  # fmt: skip
_MONTH = "|".join(_MONTHS)
_ORDINAL = r"(?: ?(?:st|nd|rd|th|er)\b)?"
DATE = re.compile(
    rf"\b(?:(?P<day>\d\d?){_ORDINAL}(?:[-. ]{{0,2}}| of | de )(?P<month>{_MONTH})"
    rf"|(?P<month_first>{_MONTH})\.? (?P<day_second>\d\d?){_ORDINAL}(?!\d))"
    r"(?:[-.,'’ ]{0,3}| de )(?P<year>(?:19|20)\d\d)\b"
    r"|(?<![\d/.-])(?:\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:19|20)\d\d|\d{4}-\d\d-\d\d)\b",
    re.IGNORECASE,
)
_PAPERWORK = re.compile(
    r"(?:adopted|published|publication|released?|issued|dated|approved|revised|updated|signed)"
    r"\W+(?:\w+\W+){0,3}$",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"\b(?:on|le|am|el|of)\s+(?:the\s+|\w+day,?\s+)?$", re.IGNORECASE)
_FOLLOW_UP = re.compile(r",? (?:[\w-]+ ){0,2}(?:accident|incident|crash)\b")
_OPENING = 5000


def dates_in(text: str, order: DateOrder) -> Iterator[tuple[re.Match[str], str]]:
    """Each full date in the text, with its ISO form."""
    for match in DATE.finditer(text):
        written = match[0]
        if name := match["month"] or match["month_first"]:
            month = [bool(re.fullmatch(names, name, re.I)) for names in _MONTHS].index(True) + 1
            written = f"{match['year']}-{month}-{match['day'] or match['day_second']}"
        with suppress(FusionError):
            yield match, read_date(written, order)


def occurrence_date(text: str, order: DateOrder) -> str:
    """The first date on which something is said to have happened.

    Past the opening, that might be another accident, unless the date had been given before.
    """
    mentions: Counter[str] = Counter()
    for match, date in dates_in(text, order):
        before = text[max(match.start() - 50, 0) : match.start()]
        if _PAPERWORK.search(before):
            continue
        told = _LEAD_IN.search(before) or _FOLLOW_UP.match(text, match.end())
        if told and (match.start() < _OPENING or mentions[date]):
            return date
        mentions[date] += match.start() < _OPENING
    return ""
