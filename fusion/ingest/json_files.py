"""Telling the library's own records from other people's JSON, which is read as a table."""

from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fusion.ingest.json_stream import json_records
from fusion.ingest.jsonl import RECORD_KEYS, json_lines, read_jsonl
from fusion.ingest.reading import Reading
from fusion.ingest.tables import Found, read_tables
from fusion.ingest.tables.cases import flatten, table_of_json
from fusion.ingest.tables.shapes import header_score
from fusion.ingest.text import lines_of, open_text
from fusion.reports import FusionError

_SAMPLE = 50
_OWN_KEYS = {"facts", "inferred", "page_starts"}


def read_json(path: Path, reading: Reading) -> Found:
    """A JSON or JSON Lines file, by its content: either is often saved under the other's suffix."""
    values = json_lines if _is_one_value_a_line(path) else json_records
    if _is_foreign([value for _, value in islice(values(path), _SAMPLE)], reading):
        yield from read_tables([table_of_json(path, partial(values, path))], reading)
    else:
        yield from read_jsonl(path, reading, values)


def _is_one_value_a_line(path: Path) -> bool:
    with open_text(path) as file:
        lines = (line.strip() for line in lines_of(file))
        top = [line[:1] + line[-1:] for line in islice(filter(None, lines), 2)]
    if not top:
        raise FusionError("the file is empty")
    if path.suffix.lower() == ".json":
        return top == ["{}", "{}"]
    is_whole_array = top[0].startswith("[") and top[1:] != ["{}"]
    return not is_whole_array and top[0] != "{{"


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
