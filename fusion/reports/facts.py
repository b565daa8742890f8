"""One spelling for each coded fact, whichever source it came from.

The words are data: `facts.toml` for the closed facts and countries, `makes.toml` for makes.
"""

import re
from functools import cache, lru_cache

from fusion.reports.dates import read_date
from fusion.reports.errors import FusionError
from fusion.reports.vocabulary import by_spelling, fold, load

FACT_KEYS = (
    "date", "location", "country", "registration", "make", "model",
    "category", "damage", "injury", "phase", "weather",
)  # fmt: skip
MAX_FACT_LENGTH = 300

_WORD = re.compile(r"[^\W_]+(?:['’][sS]\b)?")
_COUNTS = re.compile(r"\(\s*\d+\s*\)|^\d+\s+")
_DETAIL = re.compile(r"\s*[-–(:].*")


def choices(key: str) -> tuple[str, ...]:
    """The values that a closed fact can take; nothing for an open one."""
    _check_key(key)
    return tuple(load("facts")["closed"].get(key, ()))


@lru_cache(maxsize=65536)
def normalise_fact(key: str, value: str) -> str:
    """The canonical spelling of a value, or "" if it is blank or says that nothing is known."""
    _check_key(key)
    value = " ".join(value.split())
    if len(value) > MAX_FACT_LENGTH:
        raise FusionError(f"the {key} is longer than {MAX_FACT_LENGTH} characters")
    if _is_unknown(key, value):
        return ""
    if choices(key):
        return _closed(key, value)
    match key:
        case "date":
            return read_date(value)
        case "location":
            return _location(value)
        case "country":
            return _spellings("country").get(fold(value)) or _country(value)
        case "make":
            return _make(value)
        case "registration":
            return value.upper()
        case _:
            return value.upper() if value.islower() else value


def _check_key(key: str) -> None:
    if key not in FACT_KEYS:
        raise FusionError(f"{key!r} is not a fact: choose from {', '.join(FACT_KEYS)}")


@cache
def _spellings(key: str) -> dict[str, str]:
    if key == "make":
        return by_spelling(load("makes")["makes"])
    return by_spelling(load("facts")["closed"].get(key) or load("facts")[key])


@cache
def _unknown_words(key: str) -> frozenset[str]:
    words = load("facts")["unknown"]
    none = () if "None" in choices(key) else ("None",)
    return frozenset(map(fold, ("", *none, *words["any"], *words.get(key, ()))))


def _is_unknown(key: str, value: str) -> bool:
    return fold(value) in _unknown_words(key)


def _closed(key: str, value: str) -> str:
    """Also reads "Fatal(2)" and "2 Fatal", and "Landing-flare" by its first part."""
    for spelling in (value, _COUNTS.sub("", value), _DETAIL.sub("", value)):
        if known := _spellings(key).get(fold(spelling)):
            return known
    raise FusionError(f"{value!r} is not a known {key}: choose from {', '.join(choices(key))}")


def _location(value: str) -> str:
    parts = (part.strip() for part in value.split(","))
    return ", ".join(_place(part) for part in parts if not _is_unknown("location", part))


def _country(name: str) -> str:
    return _place(name).replace(" And ", " and ").replace(" Of ", " of ").replace(" The ", " the ")


def _place(name: str) -> str:
    is_code = len(name) <= 3 and not name.istitle()
    return name.upper() if is_code else _name_case(name)


def _make(value: str) -> str:
    """A known maker under any company name, or else the name without its legal form."""
    legal, trade = load("makes")["legal_words"], load("makes")["trade_words"]
    words = value.split()
    for end in range(len(words), 0, -1):
        if known := _spellings("make").get(fold("".join(words[:end]))):
            return known
        if fold(words[end - 1]) not in ("", *legal, *trade):
            break
    while len(words) > 1 and fold(words[-1]) in ("", *legal) and ")" not in words[-1]:
        words.pop()
    name = " ".join(words).rstrip(", ")
    return "" if _is_unknown("make", name) else _name_case(name)


def _name_case(name: str) -> str:
    """Capitalise a name that came in one case. Mixed case was chosen, and stays."""
    if not (name.isupper() or name.islower()):
        return name
    return _WORD.sub(lambda match: _word_case(match[0], first=match.start() == 0), name)


def _word_case(word: str, first: bool) -> str:
    lower = word.lower()
    if not word.isascii():
        return word.capitalize()
    if lower in ("of", "and", "the") and not first:
        return lower
    if lower.startswith("mc") and len(word) > 3:
        return "Mc" + word[2:].capitalize()
    is_initials = re.search(r"\d|^[^aeiouy]+$", lower) and lower not in ("st", "mt", "ft", "jr")
    return word.upper() if is_initials else word.capitalize()
