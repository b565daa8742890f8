"""The damage and the worst injury, from a form, the table of injuries or the narrative."""

import re
from collections.abc import Iterable

from fusion.ingest.pdf.aircraft import CRAFT


def _patterns(**levels: str) -> dict[str, re.Pattern[str]]:
    return {level: re.compile(rf"\b(?:{words})\b", re.I) for level, words in levels.items()}


_DAMAGE_WORDS = _patterns(
    Destroyed=r"destroyed|zerstört|détruit|written off|beyond (?:economic(?:al)? )?repair",
    Substantial=r"substantial(?:ly)?|(?:severely|seriously|extensively) damaged"
    r"|^(?:extensive|severe)|schwer beschädigt|fortement endommagé",
    Minor=r"^minor|minor damage|slight(?:ly)? damaged?|leicht beschädigt|légèrement endommagé",
    **{"None": r"^(?:none|nil|keiner)|no damage|undamaged|not damaged"},
)
_SUBJECT = rf"\b(?:{CRAFT}|N\d\w+)s?\b(?:,[^.,]{{1,60}},|,? that|,? which|[^.,]{{0,80}}? and)?"
_DAMAGE_TOLD = re.compile(
    rf"{_SUBJECT} (?:was|were|got|had been|sustained|received|suffered) (?:\w+ ){{0,3}}?"
    r"(?:destroyed|written off|(?:un)?damaged?(?: beyond (?:\w+ )?repair)?)"
    rf"|(?:substantial|minor|no) damage to (?:the|either) (?:{CRAFT})"
    rf"|destroy(?:ed|ing) the (?:{CRAFT})",
    re.IGNORECASE,
)
_INJURY_WORDS = _patterns(
    Fatal=r"fatal(?:ly)?|killed|died|deceased|tödlich|décédée?s?",
    Serious=r"serious(?:ly)?|severe(?:ly)?|schwer verletzt|grièvement",
    Minor=r"minor(?!/| damage)|slightly injured|leicht verletzt|légèrement blessée?s?",
    **{"None": r"none|nil|crew\W+0|uninjured|no injur(?:y|ies)|keiner?|unverletzt"},
)
_INJURY_TOLD = _patterns(
    Fatal=r"fatal(?:ly)? injur\w+|(?:was|were) killed|killing|died|fatalities|fatal accident"
    r"|lost their lives|succumbed",
    Serious=r"serious(?:ly)? injur\w+|(?:serious (?:or|and|to) minor) injur\w+",
    Minor=r"minor injur\w+|slightly injured",
    **{
        "None": r"no (?:\w+ )?injur(?:y|ies)|uninjured|unhurt|without (?:any )?injur\w+|not injured"
        r"|(?:no ?one|none|nobody)(?: \w+){0,6} (?:was|were|received any) injur\w+"
    },
)
_DENIED = re.compile(r"\b(?:no|not|without|nor|non)\b[ -](?:\w+ ){0,2}$", re.IGNORECASE)
_COUNTS = r"((?:[\s:]+(?:\d{1,3}(?![.\d])|nil|none|n/?a|[-–—]+))+)"
_TABLE = re.compile(rf"fatal{_COUNTS}\s+serious{_COUNTS}\s+minor( ?/ ?none)?{_COUNTS}?", re.I)
_SAME_PASSAGE = 700


def damage_stated(value: str) -> str:
    """The level of damage in a form's entry or a phrase, or "" if it only lists parts."""
    return next((level for level, words in _DAMAGE_WORDS.items() if words.search(value)), "")


def damage_told(text: str) -> str:
    """The first statement of how badly the aircraft was damaged."""
    phrases = (match[0].replace("destroying", "destroyed") for match in _DAMAGE_TOLD.finditer(text))
    return next(filter(None, map(damage_stated, phrases)), "")


def injury_stated(values: Iterable[str]) -> str:
    """The worst injury in a form, which may have an entry for each person."""
    entries = re.sub(r"(?i)\b(?:0|no) (?:fatal|serious|minor)", "", " | ".join(values))
    return next((level for level, words in _INJURY_WORDS.items() if words.search(entries)), "")


def injury_tabled(text: str) -> str:
    """The worst row that counts somebody in the table of ICAO Annex 13."""
    if table := _TABLE.search(text):
        fatal, serious, shared_row, minor = table.groups("")
        rows = {"Fatal": fatal, "Serious": serious, "Minor": minor.lower().partition("none")[0]}
        for level, counts in rows.items():
            if re.search("[1-9]", counts):
                return "" if level == "Minor" and shared_row else level
        return "None" if minor else ""
    return ""


def injury_told(text: str) -> str:
    """The worst injury in the first passage to speak of any: later ones cite other accidents."""
    mentions = [
        (match.start(), level)
        for level, words in _INJURY_TOLD.items()
        for match in words.finditer(text)
        if level == "None" or not _DENIED.search(text[max(match.start() - 30, 0) : match.start()])
    ]
    first = min(mentions, default=(0, ""))[0]
    return next((level for start, level in mentions if start < first + _SAME_PASSAGE), "")
