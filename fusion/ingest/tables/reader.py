"""The engine: tables in, reports and problems out."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

from fusion.ingest.reading import Reading, Records
from fusion.ingest.tables.cells import ID_FIELDS, Cells, Values
from fusion.ingest.tables.occurrence import describes_something, first, identify, reports_of
from fusion.ingest.tables.shapes import Layout, Shape, layout_of
from fusion.ingest.tables.staging import Part, Staging
from fusion.ingest.tables.table import Table
from fusion.reports import FusionError, Problem, Report
from fusion.reports.vocabulary import fold
from fusion.reports.wording import counted

_PROBLEMS_OF_A_KIND = 10
_TOTALS = ("total", "totals", "grandtotal", "sum")
_PHOTO_BREAK = re.compile(r"[;|\n]|(?:(?<=\.\w{3})|(?<=\.\w{4})),")

_Fault: TypeAlias = tuple[str, Problem]
Found: TypeAlias = Iterator[Report | Problem | Part]
"""Records, among rows that must wait for those of other tables: see `assembled`."""


def read_tables(tables: Iterable[Table | Problem], reading: Reading) -> Found:
    """The tables of one file. A sheet of notes is passed over if another sheet is read."""
    refusals, any_read = [], False
    for table in tables:
        if isinstance(table, Problem):
            any_read = True
            yield table
            continue
        try:
            layout = layout_of(table.headers, reading.columns)
        except FusionError as error:
            refusals.append(Problem(table.where, str(error)))
            continue
        any_read = True
        parts = _abridged(_parts(table, layout, reading), table.where)
        if not layout.shape.joined:
            yield from assembled(parts)
        elif describes_something(layout.columns):  # not engines, crews...
            yield from parts
    if not any_read and not refusals:
        raise FusionError("it holds no rows")
    if not any_read:
        yield from refusals


def assembled(found: Found) -> Records:
    """The records as they come, and then the reports that the rows make."""
    shape = None
    with closing(Staging()) as staging:
        for item in found:
            if isinstance(item, Part):
                staging.add(item)
                shape = item.shape
            else:
                yield item
        if shape:
            yield from (report for rows in staging.groups() for report in reports_of(rows, shape))


def _parts(table: Table, layout: Layout, reading: Reading) -> Iterator[Part | _Fault]:
    cells, is_empty = Cells(table, layout), True
    for row in table.rows():
        values, faults = cells.read(row)
        is_empty = is_empty and not (values or row.fault or faults)
        if row.fault:
            faults.append(("row", row.fault))
        faults += _locate_photos(values, table.path, reading)
        if refusal := _refusal(values, layout.shape):
            faults.append(("row", refusal))
        elif values:
            yield Part(*identify(values, layout.shape), values, layout.shape)
        yield from ((kind, Problem(f"{table.where}, {row.place}", why)) for kind, why in faults)
    if is_empty and not layout.shape.joined:
        yield "row", Problem(table.where, "there are no rows under its headers")


def _locate_photos(values: Values, beside: Path, reading: Reading) -> list[tuple[str, str]]:
    """Turn the cells that name photos into the paths of files."""
    names = (n.strip() for cell in values.pop("photos", ()) for n in _PHOTO_BREAK.split(cell))
    faults = []
    for name in filter(None, names):
        try:
            path = reading.locate(name, beside)
            if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
                raise FusionError(f"the photo {name[:200]} is not a file next to the table")
            values.setdefault("photos", []).append(str(path))
        except FusionError as error:
            faults.append(("photo", str(error)))
    return faults


def _refusal(values: Values, shape: Shape) -> str:
    """Why a row that is not blank makes no report."""
    if any(fold(first(values, field)) in _TOTALS for field in ID_FIELDS):
        return "skipped: a row of totals"
    mode = first(values, "mode")
    if mode and fold(mode) != "aviation":
        return f"skipped: the case is not in aviation but in {mode[:40]}"
    if shape.joined and values:
        return "" if values.keys() & {"event_id", "number"} else "skipped: the row has no ev_id"
    if values and not (describes_something(values) or "photos" in values):
        name = first(values, "id") or first(values, "number") or "the row"
        return f"skipped: {name} has no text, photo or fact"
    return ""


def _abridged(items: Iterable[Part | _Fault], where: str) -> Found:
    """A fault that runs down a whole column is shown a few times and then counted.

    The last is shown too, since it may say that the rest of the file was not read.
    """
    counts: Counter[str] = Counter()
    last = {}
    for item in items:
        if isinstance(item, Part):
            yield item
            continue
        kind, problem = item
        counts[kind] += 1
        if counts[kind] <= _PROBLEMS_OF_A_KIND:
            yield problem
        else:
            last[kind] = problem
    for kind, problem in last.items():
        if more := counts[kind] - _PROBLEMS_OF_A_KIND - 1:
            yield Problem(where, f"{counted(more, 'more problem')} with the {kind}")
        yield problem
