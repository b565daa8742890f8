"""What is asked, checked and in canonical spelling."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self, TypeAlias

from fusion.reports import FusionError
from fusion.reports.facts import normalise_fact
from fusion.reports.modalities import MODALITIES
from fusion.search.filters import Filter, Where, fact_text, parse_filters

FilePath: TypeAlias = str | PathLike[str]

METHODS = {
    "fused": "Encoder, HG-RRF and keywords, fused",
    "encoder": "Plain encoder",
    "rrf": "Dense embedding (HG-RRF)",
    "lsn": "Keyword associations (layered hypernetwork)",
    "dplsc": "Deep shared space (DPLSC)",
    "cca": "Linear shared space (CCA)",
}
MAX_PHOTOS = 50
MAX_TEXT_LENGTH = 20_000
MAX_TOP = 10_000


@dataclass(frozen=True)
class Query:
    """A modality that was switched off is simply not in it."""

    photos: tuple[Path, ...]
    text: str
    facts: Mapping[str, str]
    like: str
    filters: tuple[Filter, ...]
    method: str
    top: int
    impute: bool = True

    @property
    def modalities(self) -> tuple[str, ...]:
        """Those that it gives."""
        parts = (self.photos, self.text, self.facts)
        return tuple(name for name, part in zip(MODALITIES, parts, strict=True) if part)

    @property
    def imputes(self) -> bool:
        """A report to be like lacks nothing, and a single method is meant to be seen alone."""
        return self.impute and not self.like and self.method == "fused"

    @classmethod
    def parse(
        cls,
        photos: Iterable[FilePath] | FilePath,
        text: str,
        facts: Mapping[str, object],
        like: str,
        without: Iterable[str] | str,
        where: Where,
        method: str,
        top: int,
        impute: bool = True,
    ) -> Self:
        """The query, or a FusionError that says what is wrong with it."""
        off = {without} if isinstance(without, str) else set(without)
        if unknown := off - set(MODALITIES):
            raise FusionError(
                f"{min(unknown)!r} is not a modality: choose from {', '.join(MODALITIES)}."
            )
        if method not in METHODS:
            raise FusionError(f"{method!r} is not a method: choose from {', '.join(METHODS)}.")
        if not 1 <= top <= MAX_TOP:
            raise FusionError(f"The number of matches must be from 1 to {MAX_TOP:,}, not {top}.")
        paths = [photos] if isinstance(photos, str | PathLike) else photos
        query = cls(
            () if "photo" in off else tuple(dict.fromkeys(map(Path, paths))),
            "" if "text" in off else clean_words(text),
            {} if "facts" in off else _facts(facts),
            like.strip(),
            parse_filters(where),
            method,
            top,
            impute,
        )
        if len(query.photos) > MAX_PHOTOS:
            raise FusionError(f"A search takes at most {MAX_PHOTOS} photos.")
        if not (query.photos or query.text or query.facts or query.like):
            switched = " that is switched on" if off else ""
            raise FusionError(f"Give a photo, some words or a fact{switched}.")
        return query


def clean_words(text: str) -> str:
    """On one line, without control characters, and with full-width letters as plain ones."""
    if len(text) > MAX_TEXT_LENGTH:
        raise FusionError(f"A search takes at most {MAX_TEXT_LENGTH:,} characters of text.")
    words = unicodedata.normalize("NFKC", text).split()
    return " ".join(filter(None, ("".join(filter(str.isprintable, word)) for word in words)))


def _facts(facts: Mapping[str, object]) -> dict[str, str]:
    stated = {key.strip().lower(): fact_text(key, value) for key, value in facts.items()}
    return {key: known for key, value in stated.items() if (known := normalise_fact(key, value))}
