"""Workbooks, Parquet files and Access databases as tables."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fusion.ingest import limits
from fusion.ingest.archives import checked_members
from fusion.ingest.tables.delimited import read_delimited
from fusion.ingest.tables.table import ROWS_ABOVE_HEADER, Row, Table, find_header, until_damage
from fusion.reports import FusionError, Problem

_PARQUET_BATCH_ROWS = 1024
_PARQUET_BATCH_BYTES = 4 * limits.MB
_NTSB_TABLES = ("events", "aircraft", "narratives", "findings", "events_sequence")


def read_workbook(path: Path, mapping: Mapping[str, str]) -> Iterator[Table | Problem]:
    """A table for each visible sheet that holds anything. A formula gives its saved value."""
    import openpyxl

    _check_workbook(path)
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs declare a single cell
            part = f"sheet {sheet.title}"
            top = list(islice(until_damage(_sheet_rows(sheet)), ROWS_ABOVE_HEADER + 1))
            try:
                header = find_header(top, mapping)
            except FusionError:
                yield from (Problem(f"{path}, {part}", row.fault) for row in top if row.fault)
                continue
            width = max(at for at, name in enumerate(header.names, 1) if name)
            rows = partial(_rows_under, sheet, header.position + 1, width)
            yield Table(path, header.names, rows, part)


def _check_workbook(path: Path) -> None:
    """Sheets are streamed, but openpyxl holds the strings that they share, and the styles."""
    for member in checked_members(path):
        name, limit = member.filename, limits.MAX_WORKBOOK_STRINGS_BYTES
        if member.file_size > limit and name.endswith(".xml") and "worksheets/" not in name:
            raise FusionError(
                f"its texts are over the limit of {limit // limits.MB} MB: save it as CSV"
            )


def _rows_under(sheet: Any, header_row: int, width: int) -> Iterator[Row]:
    """Without the blank ones, of which one formatted cell at the foot makes a million."""
    rows = islice(_sheet_rows(sheet, width), header_row, None)
    return until_damage(row for row in rows if row.cells.count(None) < len(row.cells))


def _sheet_rows(sheet: Any, width: int | None = None) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape  # Excel saves a carriage return as _x000D_

    for number, cells in enumerate(sheet.iter_rows(max_col=width, values_only=True), 1):
        if number > limits.MAX_SHEET_ROWS:
            raise FusionError(f"the sheet is over the limit of {limits.MAX_SHEET_ROWS:,} rows")
        yield Row(f"row {number}", [unescape(c) if isinstance(c, str) else c for c in cells])


def read_parquet(path: Path) -> Iterator[Table]:
    """A damaged row group costs only its own rows."""
    from pyarrow import parquet

    # Without a buffer, each column of a row group would be read whole.
    with parquet.ParquetFile(path, buffer_size=limits.MB, pre_buffer=False) as file:
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        limits.check_unpacked(sum(group.total_byte_size for group in groups))

        def rows() -> Iterator[Row]:
            first = 1
            for index, group in enumerate(groups):
                numbered = enumerate(_group_cells(file, index), first)
                yield from until_damage(
                    (Row(f"row {number}", cells) for number, cells in numbered),
                    lost=f"the rest of rows {first} to {first + group.num_rows - 1}",
                )
                first += group.num_rows

        yield Table(path, file.schema_arrow.names, rows)


def _group_cells(file: Any, index: int) -> Iterator[tuple[Any, ...]]:
    group = file.metadata.row_group(index)
    fitting = _PARQUET_BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
    size = min(max(fitting, 1), _PARQUET_BATCH_ROWS)
    missing = group.num_rows
    for batch in file.iter_batches(size, row_groups=[index], use_threads=False):
        missing -= len(batch)
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
    if missing:
        raise FusionError("the file is damaged there")


def read_access(path: Path, scratch: Path) -> Iterator[Table]:
    """The tables of the NTSB's database that reports are made from, through mdbtools."""
    if not shutil.which("mdb-export"):
        raise FusionError(
            "reading an Access database needs mdbtools (apt install mdbtools, or brew install "
            "mdbtools); or export its events, aircraft and narratives tables as CSV"
        )
    database = str(path.resolve())
    listed = _mdbtools("mdb-tables", "-1", database).decode(errors="replace").splitlines()
    names = [name for name in listed if name.lower() in _NTSB_TABLES]
    if not names:
        raise FusionError("it has none of the NTSB's tables: export the one that you want as CSV")
    for name in names:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            exported = Path(folder, "table.csv")
            with exported.open("wb") as file:
                dates = ("-D", "%Y-%m-%d", "-T", "%Y-%m-%d")
                _mdbtools("mdb-export", *dates, "-b", "strip", database, name, output=file)
            yield replace(read_delimited(exported, {}), path=path, part=f"table {name}")


def _mdbtools(*command: str, output: Any = subprocess.PIPE) -> bytes:
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:200]
        raise FusionError(f"mdbtools could not read it: {said}")
    return done.stdout
