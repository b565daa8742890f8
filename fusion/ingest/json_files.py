"""Telling the library's own records from other people's JSON, which is read as a table."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fusion.ingest import limits
from fusion.ingest.jsonl import RECORD_KEYS, json_lines, read_jsonl, read_record
from fusion.ingest.reading import Reading
from fusion.ingest.tables import Found, read_tables
from fusion.ingest.tables.cases import flatten, table_of_json
from fusion.ingest.tables.shapes import header_score
from fusion.ingest.text import open_text
from fusion.reports import FusionError

_SAMPLE = 50
_OWN_KEYS = {"facts", "inferred", "page_starts"}
_ENVELOPES = ("data", "results", "cases", "reports", "records", "rows", "items")


def read_json(path: Path, reading: Reading) -> Found:
    """A JSON or JSON Lines file, by its content: either is often saved under the other's suffix."""
    if _is_one_value_a_line(path):
        if _is_foreign([value for _, value in islice(json_lines(path), _SAMPLE)], reading):
            yield from read_tables([table_of_json(path, lambda: json_lines(path))], reading)
        else:
            yield from read_jsonl(path, reading)
        return

    records = _records_in(_parse(path))

    def placed() -> Iterator[tuple[str, Any]]:
        return ((f"record {number}", record) for number, record in enumerate(records, 1))

    if _is_foreign(records[:_SAMPLE], reading):
        yield from read_tables([table_of_json(path, placed)], reading)
    else:
        for place, record in placed():
            yield from read_record(record, f"{path}, {place}", path, reading)


def _is_one_value_a_line(path: Path) -> bool:
    with open_text(path) as file:
        lines = (line.strip() for line in file)
        top = [line[:1] + line[-1:] for line in islice(filter(None, lines), 2)]
    if not top:
        raise FusionError("the file is empty")
    if path.suffix.lower() == ".json":
        return top == ["{}", "{}"]
    is_whole_array = top[0].startswith("[") and top[1:] != ["{}"]
    return not is_whole_array and top[0] != "{{"


def _parse(path: Path) -> Any:
    limits.check_size(path, limits.MAX_JSON_BYTES)
    try:
        with open_text(path) as file:
            return json.load(file, strict=False)
    except json.JSONDecodeError as error:
        raise FusionError(f"not valid JSON: {error}") from error


def _records_in(value: Any) -> list[Any]:
    """An array, a reply that wraps one, or a single record."""
    if isinstance(value, dict):
        lists = {key.lower(): item for key, item in value.items() if isinstance(item, list)}
        wrapped = [lists[key] for key in _ENVELOPES if key in lists]
        if not wrapped and len(value) == 1:
            wrapped = list(lists.values())
        value = wrapped[0] if wrapped and "id" not in value else [value]
    if not isinstance(value, list) or not value:
        raise FusionError("it holds no records")
    return value


def _is_foreign(sample: list[Any], reading: Reading) -> bool:
    """Whether the records keep what matters under keys that the library's format lacks."""
    records = [record for record in sample if isinstance(record, dict)]
    keys = {key.strip().lower() for record in records for key in record}
    photos = [record["photos"] for record in records if isinstance(record.get("photos"), list)]
    if not records or keys & _OWN_KEYS or any(isinstance(one, dict) for one in chain(*photos)):
        return False
    if reading.columns or keys.isdisjoint(RECORD_KEYS):
        return True
    others = [
        {k: v for k, v in one.items() if k.strip().lower() not in RECORD_KEYS} for one in records
    ]
    return any(header_score(list(flatten(record)), {}) for record in others)
