"""Word lists that are kept as data, and the loose form in which words are looked up in them."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_PIECE = re.compile(r".{1,500}\S{0,100}", re.DOTALL)


@cache
def load(name: str, package: str = "fusion.reports") -> dict[str, Any]:
    """The TOML file of this name that ships in the package."""
    return tomllib.loads(files(package).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def normalised(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Piece by piece, since Python takes quadratic time to sort a run of accents."""
    if text.isascii():
        return text
    return _PIECE.sub(lambda piece: unicodedata.normalize(form, piece[0]), text)


def fold(text: str) -> str:
    """Letters and digits only, without case or accents: "Bölkow" and "BOLKOW." fold alike."""
    return _NOT_ALPHANUMERIC.sub("", normalised("NFKD", text).casefold())


def by_spelling(synonyms: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """From every folded spelling, the canonical one included, to the canonical one."""
    return {fold(word): name for name, others in synonyms.items() for word in (name, *others)}
