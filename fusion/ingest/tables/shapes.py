"""Recognising a table by its headers, and finding the column of each field."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from fusion.ingest.reading import MAP_THE_COLUMNS
from fusion.reports import FusionError
from fusion.reports.dates import DateOrder
from fusion.reports.facts import FACT_KEYS
from fusion.reports.vocabulary import fold, load

MAPPABLE_FIELDS = (
    "id", "aliases", "title", "text", "cause", "url", "source", "photos", "caption", *FACT_KEYS,
)  # fmt: skip
GATHERED_FIELDS = frozenset({"text", "cause", "findings", "photos"})
"""Fields that take every column and every row that has them. The others take the first."""

_HEADERS_SHOWN = 25


@dataclass(frozen=True)
class Shape:
    """One entry of `shapes.toml`, with its headers folded."""

    source: str
    marks: tuple[frozenset[str], ...]
    fields: Mapping[str, tuple[str, ...]]
    decoders: Mapping[str, tuple[tuple[re.Pattern[str], str], ...]]
    date_order: DateOrder | None
    ntsb: bool
    joined: bool
    """Whether an occurrence is spread over several tables."""
    prefixed: frozenset[str]
    """The names that also match the end of a longer header."""

    def decode(self, field: str, value: str) -> str:
        for pattern, template in self.decoders.get(field, ()):
            if match := pattern.match(value):
                return match.expand(template)
        return value


@dataclass(frozen=True)
class Layout:
    """A shape as one table has it."""

    shape: Shape
    columns: Mapping[str, tuple[int, ...]]
    """The positions that hold each field, the preferred one first."""


def layout_of(headers: Sequence[str], mapping: Mapping[str, str]) -> Layout:
    """Where each field is, by the user's mapping first and by known headers for the rest."""
    folded = [fold(header) for header in headers]
    shape = _shape_of(folded)
    mapped = _mapped_columns(headers, mapping)
    taken = {position for positions in mapped.values() for position in positions}
    free = ["" if position in taken else name for position, name in enumerate(folded)]
    columns = {**_known_columns(shape, free), **mapped}
    has_content = columns.keys() & {"text", "cause", "title", "photos"}
    if not (has_content or mapped or shape.joined or len(columns.keys() & set(FACT_KEYS)) > 1):
        raise FusionError(
            f"no column of text, photos or facts was recognised among {_listed(headers)}: "
            f"{MAP_THE_COLUMNS}"
        )
    return Layout(shape, columns)


def header_score(cells: Sequence[str], mapping: Mapping[str, str]) -> int:
    """How many of these cells would be read if they were the headers."""
    folded = [fold(cell[:200]) for cell in cells]
    known = {at for found in _known_columns(_shape_of(folded), folded).values() for at in found}
    named = {fold(part) for header in mapping.values() for part in (header, *header.split("+"))}
    return sum(at in known or (name != "" and name in named) for at, name in enumerate(folded))


@lru_cache(maxsize=4096)
def is_gathered(header: str) -> bool:
    """Whether a user's own column of this name holds one of the `GATHERED_FIELDS`."""
    return not GATHERED_FIELDS.isdisjoint(_known_columns(_shapes()[-1], [fold(header)]))


def _shape_of(folded: Sequence[str]) -> Shape:
    present = set(folded)
    return next(shape for shape in _shapes() if any(mark <= present for mark in shape.marks))


def _known_columns(shape: Shape, folded: Sequence[str]) -> dict[str, tuple[int, ...]]:
    exact, unnumbered = defaultdict(list), defaultdict(list)
    for at, header in enumerate(folded):
        exact[header].append(at)
        unnumbered[header.rstrip("0123456789")].append(at)
    columns = {}
    for field, names in shape.fields.items():
        gathered = field in GATHERED_FIELDS
        found: list[int] = []
        for name in names:
            if name in shape.prefixed:
                endings = (header for header in unnumbered if header.endswith(name))
                matches = sorted(at for header in endings for at in unnumbered[header])
            else:  # "Photo 1" and "Photo 2" are both photos
                matches = (unnumbered if gathered else exact).get(name, [])
            found += matches if gathered else matches[:1]
        if found:
            columns[field] = tuple(dict.fromkeys(found))
    if remarks := columns.pop("remarks", ()):
        columns.setdefault("text", remarks)
    return columns


def _mapped_columns(
    headers: Sequence[str], mapping: Mapping[str, str]
) -> dict[str, tuple[int, ...]]:
    columns = {}
    for key, wanted in mapping.items():
        field = {"photo": "photos"}.get(key.lower(), key.lower())
        if field not in MAPPABLE_FIELDS:
            raise FusionError(f"{key!r} is not a field: choose from {', '.join(MAPPABLE_FIELDS)}")
        names = [wanted] if _position(headers, wanted) is not None else wanted.split("+")
        positions = [_position(headers, name) for name in names]
        if None in positions:
            raise FusionError(f"there is no column {wanted!r} among {_listed(headers)}")
        columns[field] = tuple(at for at in positions if at is not None)
    return columns


def _position(headers: Sequence[str], wanted: str) -> int | None:
    if wanted in headers:
        return headers.index(wanted)
    name = fold(wanted)
    return next((at for at, header in enumerate(headers) if name and fold(header) == name), None)


def _listed(headers: Sequence[str]) -> str:
    named = [repr(header[:40]) for header in headers if header]
    return ", ".join(named[:_HEADERS_SHOWN]) + (", ..." if len(named) > _HEADERS_SHOWN else "")


@cache
def _shapes() -> tuple[Shape, ...]:
    data = load("shapes", "fusion.ingest.tables")
    return tuple(_shape(entry, data) for entry in data["shapes"])


def _shape(entry: dict[str, Any], data: dict[str, Any]) -> Shape:
    family = data["families"].get(entry.get("family"), {})
    own = {**family.get("fields", {}), **entry.get("fields", {})}
    prefixed = own.values() if entry.get("prefixed_headers") else ()
    entry = {**family, **entry}
    return Shape(
        source=entry["source"],
        marks=tuple(frozenset(map(fold, mark)) for mark in entry["marks"]),
        fields={key: tuple(map(fold, names)) for key, names in {**data["fields"], **own}.items()},
        decoders={
            field: tuple((re.compile(pattern, re.I), value) for pattern, value in rules.items())
            for field, rules in entry.get("decode", {}).items()
        },
        date_order=DateOrder(entry["date_order"]) if "date_order" in entry else None,
        ntsb=entry.get("ntsb", False),
        joined=entry.get("joined", False),
        prefixed=frozenset(fold(name) for names in prefixed for name in names),
    )
