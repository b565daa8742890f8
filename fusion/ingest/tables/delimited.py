"""CSV files, whatever their separator and whatever stands above their headers."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fusion.ingest import limits
from fusion.ingest.tables.table import ROWS_ABOVE_HEADER, Header, Row, Table, find_header
from fusion.ingest.text import open_text
from fusion.reports import FusionError
from fusion.reports.wording import counted

_SEPARATORS = ",;\t|"
_LONGEST_HEADER = 50_000
_FIELDS_OF_A_TEXT_TABLE = 3


def read_delimited(path: Path, mapping: Mapping[str, str], part: str = "") -> Table:
    """The file as a table, split by the separator under which most headers are recognised."""
    separator, header = _best_header(path, mapping)
    width = max(at for at, name in enumerate(header.names, 1) if name)

    def rows() -> Iterator[Row]:
        with open_text(path) as file:
            for row in _rows(
                islice(file, header.position + 1, None), separator, header.position + 1
            ):
                yield _checked(row, width, len(header.names))

    return Table(path, header.names, rows, part)


def is_delimited(path: Path, mapping: Mapping[str, str]) -> bool:
    """Whether a .txt file is a table, as the NTSB's AviationData.txt is, and not a narrative."""
    with suppress(FusionError):
        _, header = _best_header(path, mapping)
        is_first = header.position == 0 and len(header.names) == header.score > 1
        return is_first or header.score >= _FIELDS_OF_A_TEXT_TABLE
    return False


def _best_header(path: Path, mapping: Mapping[str, str]) -> tuple[str, Header]:
    with open_text(path) as file:
        lines = [line[:_LONGEST_HEADER] for line in islice(file, ROWS_ABOVE_HEADER + 1)]
    headers = {}
    for separator in _SEPARATORS:
        # Line by line, so that a quotation mark in a title cannot swallow the headers.
        split = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
        )
        headers[separator] = find_header((Row("", cells) for cells in split), mapping)
    return max(headers.items(), key=lambda item: (item[1].score, len(item[1].names)))


def _rows(lines: Iterator[str], separator: str, skipped: int) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_CHARS))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        first = skipped + reader.line_num + 1
        try:
            yield Row(f"line {first}", next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            last = skipped + reader.line_num
            place = f"lines {first}-{last}" if last > first else f"line {first}"
            yield Row(place, (), f"skipped: cut short, or a quotation mark is unmatched ({error})")


def _checked(row: Row, named: int, width: int) -> Row:
    """A cell too many shifts every later one, so that row is not used; a short one is."""
    if any(cell.strip() for cell in row.cells[width:]):
        headers = counted(width, "header")
        fault = f"skipped: {len(row.cells)} cells under {headers}; is a separator unquoted?"
        return Row(row.place, (), fault)
    if len(row.cells) < named and any(cell.strip() for cell in row.cells):
        return row._replace(fault=f"only {len(row.cells)} of {named} cells; is the row cut short?")
    return row
