"""What every format is turned into: headers, and rows that can be gone through again."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from fusion.ingest.tables.shapes import header_score
from fusion.ingest.text import tidy
from fusion.reports import FusionError
from fusion.reports.wording import why_unread

ROWS_ABOVE_HEADER = 30


class Row(NamedTuple):
    place: str
    """Such as "line 12"."""
    cells: Sequence[Any]
    fault: str = ""
    """What is wrong with the row. It has no cells if they cannot be trusted."""


@dataclass(frozen=True)
class Table:
    path: Path
    headers: Sequence[str]
    rows: Callable[[], Iterator[Row]]
    part: str = ""
    """The sheet or table within the file."""

    @property
    def where(self) -> str:
        return f"{self.path}, {self.part}" if self.part else str(self.path)


class Header(NamedTuple):
    score: int
    position: int
    names: list[str]


def cell_text(value: Any) -> str:
    """A typed cell as it would stand in a CSV file."""
    if isinstance(value, str):
        return tidy(value)
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, list):
        return "\n".join(map(cell_text, value))
    if isinstance(value, bytes):  # older Parquet writers do not mark their strings as text
        return "" if b"\0" in value else tidy(value.decode(errors="replace"))
    return "" if isinstance(value, dict) else str(value).removesuffix(".0")


def until_damage(rows: Iterable[Row], lost: str = "the rest") -> Iterator[Row]:
    """The rows, and a fault in the place of those that a damaged file keeps back."""
    place = "at the start"
    try:
        for row in rows:
            yield row
            place = f"after {row.place}"
    except Exception as error:
        yield Row(place, (), f"{lost} was not read: {why_unread(error)}")


def find_header(rows: Iterable[Row], mapping: Mapping[str, str]) -> Header:
    """The row near the top that names the most fields: titles and group names stand above it."""
    candidates = [
        Header(header_score(names, mapping), position, names)
        for position, row in enumerate(islice(rows, ROWS_ABOVE_HEADER + 1))
        if any(names := [cell_text(cell) for cell in row.cells])
    ]
    if not candidates:
        raise FusionError("it holds no rows")
    # Where nothing is recognised, the widest row is the likeliest to be worth showing.
    return max(candidates, key=lambda row: (row.score, 0 if row.score else len(row.names)))


def table_of_records(
    path: Path, records: Callable[[], Iterator[tuple[str, Mapping[str, Any] | str]]]
) -> Table:
    """A table of records that each name their own fields. A text stands for a record's fault."""
    keys = dict.fromkeys(k for _, one in records() if not isinstance(one, str) for k in one)
    if not keys:
        raise FusionError("it holds no records")

    def rows() -> Iterator[Row]:
        for place, record in records():
            if isinstance(record, str):
                yield Row(place, (), record)
            else:
                yield Row(place, _Lookup(record, headers))

    headers = list(keys)
    return Table(path, headers, rows)


class _Lookup(Sequence[Any]):
    """A record seen as a row, at no cost for the many keys that only other records have."""

    def __init__(self, record: Mapping[str, Any], keys: Sequence[str]) -> None:
        self._record = record
        self._keys = keys

    def __getitem__(self, position: Any) -> Any:
        return self._record.get(self._keys[position])

    def __len__(self) -> int:
        return len(self._keys)
