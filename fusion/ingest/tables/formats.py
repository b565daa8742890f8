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
from fusion.ingest.archives import check_archive
from fusion.ingest.tables.delimited import read_delimited
from fusion.ingest.tables.table import Row, Table, find_header
from fusion.reports import FusionError

_PARQUET_BATCH = 1024
_NTSB_TABLES = ("events", "aircraft", "narratives", "findings", "events_sequence")


def read_workbook(path: Path, mapping: Mapping[str, str]) -> Iterator[Table]:
    """A table for each visible sheet that holds anything. A formula gives its saved value."""
    import openpyxl

    check_archive(path)
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs declare a single cell
            try:
                header = find_header(_sheet_rows(sheet, 0), mapping)
            except FusionError:
                continue
            rows = partial(_sheet_rows, sheet, header.position + 1)
            yield Table(path, header.names, rows, f"sheet {sheet.title}")


def _sheet_rows(sheet: Any, skipped: int) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape  # Excel saves a carriage return as _x000D_

    for number, cells in islice(enumerate(sheet.iter_rows(values_only=True), 1), skipped, None):
        yield Row(f"row {number}", [unescape(c) if isinstance(c, str) else c for c in cells])


def read_parquet(path: Path) -> Iterator[Table]:
    from pyarrow import parquet

    # Without a buffer, each column of a row group would be read whole.
    with parquet.ParquetFile(path, buffer_size=limits.MB, pre_buffer=False) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > limits.MAX_UNPACKED_BYTES:
            limit = limits.MAX_UNPACKED_BYTES // limits.MB
            raise FusionError(f"it unpacks to more than the limit of {limit:,} MB")

        def rows() -> Iterator[Row]:
            batches = (b.columns for b in file.iter_batches(_PARQUET_BATCH, use_threads=False))
            cells = (
                r for batch in batches for r in zip(*(c.to_pylist() for c in batch), strict=True)
            )
            return (Row(f"row {number}", row) for number, row in enumerate(cells, 1))

        yield Table(path, file.schema_arrow.names, rows)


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
