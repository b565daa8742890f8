"""The aircraft that a report is about: make, model, registration and category."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from fusion.reports.registration import REGISTRATION
from fusion.reports.vocabulary import by_spelling, fold, load

_CATEGORIES = {
    "Airplane": r"a(?:ir|ero)plane|floatplane|seaplane|avion|flugzeug",
    "Helicopter": r"helicopter|hélicoptère|hubschrauber",
    "Glider": r"glider|sailplane|planeur|segelflugzeug",
    "Balloon": r"ballo?on|hei(?:ß|ss)luftballon",
    "Gyroplane": r"gyro(?:plane|copter)|autog[iy]r[oe]|tragschrauber",
    "Ultralight": r"microlight|ultralight|ultraleichtflugzeug",
    "Unmanned": r"drone|unmanned aircraft|remotely piloted aircraft",
}
_CATEGORY = re.compile(rf"\b(?:{'|'.join(f'({word})' for word in _CATEGORIES.values())})\b", re.I)
CRAFT = "|".join(("aircraft", "aéronef", "luftfahrzeug", *_CATEGORIES.values()))
"""A pattern for the nouns by which a report calls its aircraft."""
_NOT_MODEL = re.compile(
    rf"{CRAFT}|at|on|of|in|to|and|near|with|was|flight|airport|regn?|registration|registered",
    re.IGNORECASE,
)
_DESIGNATION = re.compile(r"(?!(?:19|20)\d\d$).*\d.*|[A-Z]+-[IVX]+[A-Z]*")
_TOKEN = re.compile(r"\w(?:[\w+/&'’.-]*[\w+])?|[,;:.\n]")


class Named(NamedTuple):
    """A known make, the model written after it, and the offset of the make."""

    make: str
    model: str
    start: int


@cache
def _makes() -> dict[str, str]:
    return by_spelling(load("makes")["makes"])


@cache
def _company_words() -> frozenset[str]:
    words = {*load("makes")["legal_words"], *load("makes")["trade_words"], "model"}
    return frozenset(words - {"as", "sa"})  # AS 350 and SA 316 are models


def makes_in(text: str) -> Iterator[Named]:
    """Every known make in the text, with its model if one follows."""
    tokens = list(_TOKEN.finditer(re.sub(r"\b([A-Z]{4,})-(?=\d)", r"\1 ", text)))
    words = [token[0] for token in tokens]
    folded = [fold(word) or "|" for word in words]
    end = 0
    for index, word in enumerate(words):
        if index < end or (word.islower() and word != "de"):
            continue
        for length in (4, 3, 2, 1):
            if make := _makes().get("".join(folded[index : index + length])):
                end = index + length
                yield Named(make, _model(words[end : end + 8]), tokens[index].start())
                break


def _model(words: list[str]) -> str:
    """The words up to a designation with a number in it, and the short marks after that."""
    while words and fold(words[0]) in _company_words():
        words = words[1:]
    model: list[str] = []
    designated = False
    for word in words[:5]:
        stops = word.islower() or _NOT_MODEL.fullmatch(word) or REGISTRATION.fullmatch(word)
        if stops or not word[0].isalnum() or word in ("VT", "VH"):
            break
        if designated and not (len(word) < 4 and word.isupper()):
            break
        model.append(word)
        designated = designated or bool(_DESIGNATION.fullmatch(word))
    return " ".join(model) if designated else ""


def split_type(written: str) -> tuple[str, str]:
    """A make and a model written together, when the make need not be a known one."""
    name = re.split(r",| serial| s/n", REGISTRATION.split(written)[0])[0]
    name = name.removeprefix("1) ").replace(" - ", " ").strip()  # the first of two aircraft
    named = next(makes_in(name), None)
    if named and named.start == 0:
        return named.make, named.model or name.removeprefix(named.make).strip(" /")
    make, _, model = name.partition(" / " if " / " in name else " ")
    return (make, model) if model and not _DESIGNATION.fullmatch(make) else ("", name)


def registration_in(text: str) -> str:
    match = REGISTRATION.search(text)
    return re.sub(r" ?[-–] ?", "-", match[0]) if match else ""


def category_named(text: str) -> str:
    """The first kind of aircraft that a title or a form names."""
    match = _CATEGORY.search(text)
    return list(_CATEGORIES)[(match.lastindex or 1) - 1] if match else ""


def category_told(text: str) -> str:
    """What the narrative keeps calling its aircraft. One rescue helicopter does not count."""
    nouns = re.findall(rf"\b(?:the|accident|das|der|le) ({CRAFT})\b", text, re.IGNORECASE)
    counts = Counter(map(category_named, nouns))
    neutral = counts.pop("", 0)
    for category, count in counts.most_common(1):
        enough = 2 if category == "Airplane" else max(2, neutral / 3)
        if count >= max(enough, 0.75 * counts.total()):
            return category
    return ""
