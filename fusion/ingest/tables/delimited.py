"""CSV files, whatever their separator and whatever stands above their headers."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fusion.ingest import limits
from fusion.ingest.tables.table import ROWS_ABOVE_HEADER, Header, Row, Table, find_header
from fusion.ingest.text import lines_of, open_text
from fusion.reports import FusionError
from fusion.reports.wording import counted

_SEPARATORS = ",;\t|"
_LINES_SAMPLED = 3 * ROWS_ABOVE_HEADER
_FIELDS_OF_A_TEXT_TABLE = 3
_UNMATCHED = "cut short, or a quotation mark is unmatched"


class _Record(NamedTuple):
    row: Row
    last_line: int
    doubtful: bool = False
    """Whether it follows an unmatched quotation mark, and may be a scrap of that cell."""


def read_delimited(path: Path, mapping: Mapping[str, str], part: str = "") -> Table:
    """The file as a table, split by the separator under which most headers are recognised."""
    separator, header, skipped = _best_header(path, mapping)
    width = max(at for at, name in enumerate(header.names, 1) if name)

    def rows() -> Iterator[Row]:
        with open_text(path) as file:
            lines = islice(enumerate(lines_of(file), 1), skipped, None)
            for record in _records(lines, separator):
                yield _checked(record, width, len(header.names))

    return Table(path, header.names, rows, part)


def is_delimited(path: Path, mapping: Mapping[str, str]) -> bool:
    """Whether a .txt file is a table, as the NTSB's AviationData.txt is, and not a narrative."""
    with suppress(FusionError):
        _, header, _ = _best_header(path, mapping)
        is_first = header.position == 0 and len(header.names) == header.score > 1
        return is_first or header.score >= _FIELDS_OF_A_TEXT_TABLE
    return False


def _best_header(path: Path, mapping: Mapping[str, str]) -> tuple[str, Header, int]:
    """The separator, the headers, and the line on which they end."""
    longest = limits.MAX_HEADER_CHARS
    with open_text(path) as file:
        lines = [line[: longest + 1] for line in islice(lines_of(file), _LINES_SAMPLED)]
    found = []
    for separator in _SEPARATORS:
        top = list(islice(_records(enumerate(lines, 1), separator), ROWS_ABOVE_HEADER + 1))
        with suppress(FusionError):
            header = find_header((record.row for record in top), mapping)
            found.append((separator, header, top[header.position].last_line))
    if not found:
        is_blank = not any(map(str.strip, lines))
        raise FusionError("it holds no rows" if is_blank else f"its first row is {_UNMATCHED}")
    best = max(found, key=lambda one: (one[1].score, len(one[1].names)))
    if len(lines[best[2] - 1]) > longest:
        raise FusionError(f"its row of headers is over the limit of {longest:,} characters")
    return best


def _records(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[_Record]:
    """The lines that an unmatched quotation mark swallows are read again, but only once."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_CHARS))
    fresh = iter(lines)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def take() -> Iterator[str]:
        length = 0
        while line := again.popleft() if again else next(fresh, None):
            taken.append(line)
            limits.check_record(length := length + len(line[1]))
            yield line[1]

    swallowed_to = 0
    while True:
        taken.clear()
        reader = csv.reader(take(), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, fault = next(reader), ""
        except StopIteration:
            return
        except (csv.Error, FusionError) as error:
            is_too_long = isinstance(error, FusionError) and len(taken) == 1
            cells, fault = [], f"skipped: {error if is_too_long else _UNMATCHED}"
        first, last = taken[0][0], taken[-1][0]
        if fault and first >= swallowed_to:
            again.extend(taken[1:])
            swallowed_to, last = last, first
        place = f"lines {first}-{last}" if fault and last > first else f"line {first}"
        yield _Record(Row(place, cells, fault), last, doubtful=first <= swallowed_to)


def _checked(record: _Record, named: int, width: int) -> Row:
    """A cell too many shifts every later one, so that row is not used; a short one is."""
    row = record.row
    if any(cell.strip() for cell in row.cells[width:]):
        headers = counted(width, "header")
        fault = f"skipped: {len(row.cells)} cells under {headers}; is a separator unquoted?"
        return Row(row.place, (), fault)
    if len(row.cells) < named and any(cell.strip() for cell in row.cells):
        if record.doubtful:
            return Row(row.place, (), "skipped: it seems to be part of the row above")
        return row._replace(fault=f"only {len(row.cells)} of {named} cells; is the row cut short?")
    return row
