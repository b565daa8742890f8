"""From the cells of one row to what the row says, in the library's vocabulary."""

import html
import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property

from fusion.ingest import limits
from fusion.ingest.tables.shapes import GATHERED_FIELDS, Layout
from fusion.ingest.tables.table import Row, Table, cell_text
from fusion.ingest.text import tidy
from fusion.reports import FusionError
from fusion.reports.dates import AmbiguousDateError, DateOrder, order_shown, read_date
from fusion.reports.facts import FACT_KEYS, normalise_fact
from fusion.reports.vocabulary import load

Values = dict[str, list[str]]
"""A row's non-empty fields. Only a gathered field has more than one value."""

ID_FIELDS = ("id", "number", "mkey", "event_id")
AIRCRAFT_FACTS = ("registration", "make", "model", "category", "damage")
_INJURY_COUNTS = {"fatal": "Fatal", "serious": "Serious", "minor": "Minor"}
_CLOSED_CASE = ("completed", "probable cause")
_NO_VALUE = frozenset({"", "nan", "null", "n/a", "na", "#n/a", "-"})
_ROUNDED = re.compile(r"\d\.\d+E\+\d+", re.IGNORECASE)
_THOUSANDS = re.compile(r"\d{1,3}(?:([,.\s])\d{3})+")
_SENTENCE = re.compile(r"[A-Za-z]+(?: [A-Za-z'’]+){3}")
_ENTITY = re.compile(r"&#?\w{1,32};?")
_COUNT = re.compile(r"\+?(\d[\d,. ]*)(?:[eE]\+?\d+)?")
_WHOLE = re.compile(r"\d+\.0")
_SERIAL_DAY = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class Cells:
    """Reads the rows of one table."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self.table = table
        self.layout = layout
        self.shape = layout.shape

    def read(self, row: Row) -> tuple[Values, list[tuple[str, str]]]:
        """The row's values, and the field and the reason for each that had to be left out."""
        values = self._raw(row)
        try:
            limits.check_record(sum(len(value) for found in values.values() for value in found))
        except FusionError as error:
            return {}, [("row", f"skipped: {error}")]
        single = {key: found[0] for key, found in values.items() if key not in GATHERED_FIELDS}
        if self.shape.ntsb:
            _read_as_ntsb(single, "defining" in self.layout.columns)
            if _SENTENCE.search(single.get("status", "")[:200]):  # Kaggle's copy has causes there
                values.setdefault("cause", [single["status"].replace("<br />", "\n").strip()])
        single["location"] = ", ".join(filter(None, map(single.get, ("location", "state"))))
        faults = []
        for field, value in single.items():
            try:
                single[field] = self._canonical(field, value)
            except FusionError as error:
                single[field] = ""
                faults.append((field, str(error)))
        single["injury"] = single.get("injury") or _injury_from_counts(single)
        gathered = {key: found for key, found in values.items() if key in GATHERED_FIELDS}
        return {key: [value] for key, value in single.items() if value} | gathered, faults

    def _raw(self, row: Row) -> Values:
        return {
            field: found
            for field in self.layout.columns
            if (found := list(self._field(row, field)))
        }

    def _field(self, row: Row, field: str) -> Iterator[str]:
        for position in self.layout.columns[field]:
            value = cell_text(row.cells[position]) if position < len(row.cells) else ""
            if len(value) < 5 and value.lower() in _NO_VALUE:
                continue
            if self.shape.ntsb and "&" in value:
                value = tidy(_ENTITY.sub(lambda entity: html.unescape(entity[0]), value))
            if value := self.shape.decode(field, value):
                yield value[:-2] if _WHOLE.fullmatch(value) and field != "model" else value

    def _canonical(self, field: str, value: str) -> str:
        if field == "date":
            return self._date(value)
        if field in FACT_KEYS:
            return normalise_fact(field, value)
        if field in ID_FIELDS:
            if _ROUNDED.fullmatch(value):
                raise FusionError(
                    f"a spreadsheet rounded the id to {value}: save that column as text"
                )
            if len(value) > limits.MAX_ID_CHARS:
                raise FusionError(f"the id is longer than {limits.MAX_ID_CHARS} characters")
            return (
                re.sub(r"\D", "", value) if _is_grouped(field, value) else " ".join(value.split())
            )
        return value

    def _date(self, value: str) -> str:
        if serial := _SERIAL_DAY.fullmatch(value):
            return (_SPREADSHEET_EPOCH + timedelta(int(serial[1]))).isoformat()
        try:
            return normalise_fact("date", value)
        except AmbiguousDateError:
            return read_date(value, self._date_order)

    @cached_property
    def _date_order(self) -> DateOrder | None:
        """What the column's own dates prove; failing that, the habit of a known export."""
        dates = (value for row in self.table.rows() for value in self._field(row, "date"))
        shown = {order for value in dates if (order := order_shown(value))}
        if not shown:
            return self.shape.date_order
        return shown.pop() if len(shown) == 1 else None


def _read_as_ntsb(row: dict[str, str], is_event_sequence: bool) -> None:
    # CAROL lists all aircraft in each cell. A comma in the make alone is part of a name.
    if any("," in row.get(key, "") for key in ("registration", "category", "damage")):
        row.update({key: row[key].partition(",")[0] for key in AIRCRAFT_FACTS if key in row})
    if country := row.get("country"):
        row["country"] = load("ntsb_countries", "fusion.ingest.tables").get(country, country)
    if row.get("state", "").upper() in ("OF", "FN", "OTHER FOREIGN"):
        del row["state"]
    if is_event_sequence and row.get("defining", "").lower() not in ("1", "-1", "t", "true", "y"):
        row.pop("phase", None)


def _is_grouped(field: str, value: str) -> bool:
    """Whether a spreadsheet set thousands apart. In a user's own id, 1.001 may be meant."""
    grouped = _THOUSANDS.fullmatch(value)
    return grouped is not None and (field != "id" or grouped[1] != ".")


def _injury_from_counts(row: dict[str, str]) -> str:
    """The worst injury that anybody had. Zeros alone prove nothing while a case is open."""
    anybody = {injury: _counts_anybody(row, field) for field, injury in _INJURY_COUNTS.items()}
    if worst := next(filter(anybody.get, anybody), ""):
        return worst
    all_zero = None not in anybody.values()
    closed = row.get("status", "").lower() in _CLOSED_CASE
    return "None" if _counts_anybody(row, "uninjured") or (all_zero and closed) else ""


def _counts_anybody(row: dict[str, str], field: str) -> bool | None:
    """In any of a spreadsheet's formats, such as 2.00 or 1,200. None if there is no count."""
    count = _COUNT.fullmatch(row.get(field, ""))
    return any(map(int, filter(str.isdecimal, count[1]))) if count else None
