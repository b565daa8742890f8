"""Word lists that are kept as data, and the loose form in which words are looked up in them."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


@cache
def load(name: str, package: str = "fusion.reports") -> dict[str, Any]:
    """The TOML file of this name that ships in the package."""
    return tomllib.loads(files(package).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def fold(text: str) -> str:
    """Letters and digits only, without case or accents: "Bölkow" and "BOLKOW." fold alike."""
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKD", text).casefold())


def by_spelling(synonyms: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """From every folded spelling, the canonical one included, to the canonical one."""
    return {fold(word): name for name, others in synonyms.items() for word in (name, *others)}
