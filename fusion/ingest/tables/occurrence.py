"""Which occurrence a row belongs to, and the report that its rows make together."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from fusion.ingest.identity import with_digest
from fusion.ingest.ntsb import mkey_in, report_url, split_number
from fusion.ingest.tables.cells import AIRCRAFT_FACTS, Values
from fusion.ingest.tables.shapes import Shape
from fusion.reports import Photo, Report
from fusion.reports.facts import FACT_KEYS

_WORDS = ("title", "text", "cause", "findings")
_TELLING = ("date", "text")
_ROW_NUMBER = re.compile(r"#?\d{1,5}")
_ALIAS_BREAK = re.compile(r"[;,|\n]")


def first(row: Values, field: str) -> str:
    return row[field][0] if field in row else ""


def describes_something(fields: Container[str]) -> bool:
    return any(field in fields for field in (*_WORDS, *FACT_KEYS))


def identify(row: Values, shape: Shape) -> tuple[str, str]:
    """The key that the rows of one occurrence share, and this row's rank among its aircraft."""
    number, letter = split_number(first(row, "number"))
    event_id = first(row, "event_id")
    key = (event_id or number if shape.joined else number or event_id) or first(row, "mkey")
    if key:
        return key, first(row, "aircraft").zfill(3) if "aircraft" in row else letter
    own = first(row, "id")
    if own and not (_ROW_NUMBER.fullmatch(own) and describes_something(row)):
        return own, ""
    # Every table has a row 1, so it is told apart by what an edit is least likely to change.
    anchors = [first(row, "date"), first(row, "registration")] if own else []
    if not any(anchors):
        anchors = [first(row, field) for field in (*FACT_KEYS, *_WORDS)]
    if not any(anchors):
        anchors = row.get("photos", [])
    return with_digest(own or first(row, "date") or "row", *anchors), ""


def reports_of(rows: Sequence[Values], shape: Shape) -> Iterator[Report]:
    """Rows with one key are one report, unless they tell of different occurrences.

    Outside the NTSB's exports an id is sometimes used twice. A row whose date or text contradicts
    the first one's is then a report of its own, and its id gets a digest.
    """
    if shape.ntsb:
        yield _report(rows, shape)
        return
    usual = [next((row[key] for row in rows if key in row), []) for key in _TELLING]
    stories: dict[str, list[Values]] = {}
    for row in rows:
        story = [row.get(key, other) for key, other in zip(_TELLING, usual, strict=True)]
        stories.setdefault("" if story == usual else "\n".join(chain(*story)), []).append(row)
    for told, same in stories.items():
        report = _report(same, shape)
        yield replace(report, id=with_digest(report.id, told), aliases=()) if told else report


def _report(rows: Sequence[Values], shape: Shape) -> Report:
    """One report from rows that are in the order of their aircraft."""

    def every(field: str) -> list[str]:
        return _distinct(value for row in rows for value in row.get(field, ()))

    def one(field: str) -> str:
        return next((row[field][0] for row in rows if field in row), "")

    numbers = [number.upper() for number in every("number")]
    mkeys = _distinct([*every("mkey"), *map(mkey_in, every("event_id"))])
    report_id = split_number(numbers[0])[0] if numbers else identify(rows[0], shape)[0]
    listed = [alias.strip() for cell in every("aliases") for alias in _ALIAS_BREAK.split(cell)]
    aliases = _distinct([*mkeys, *every("event_id"), *numbers, *every("id"), *listed])

    facts = {key: one(key) for key in FACT_KEYS}
    if shape.ntsb:  # a gap in the first aircraft's row is not filled from the second aircraft
        aircraft = next((row for row in rows if row.keys() & set(AIRCRAFT_FACTS)), {})
        facts |= {key: first(aircraft, key) for key in AIRCRAFT_FACTS}

    findings = "; ".join(_distinct(line for cell in every("findings") for line in cell.split("\n")))
    paragraphs = every("text")
    if paragraphs and findings:  # alone, they would pass for a narrative and displace a real one
        paragraphs.append(f"Findings: {findings}")
    return Report(
        id=report_id,
        aliases=tuple(alias for alias in aliases if alias != report_id),
        title=one("title"),
        text="\n\n".join(paragraphs),
        cause="\n\n".join(every("cause")),
        url=one("url") or (report_url(mkeys[0]) if mkeys and mkeys[0].isdecimal() else ""),
        source=one("source") or shape.source,
        photos=tuple(dict.fromkeys(photo for row in rows for photo in _photos(row))),
        facts={key: value for key, value in facts.items() if value},
    )


def _photos(row: Values) -> list[Photo]:
    page = first(row, "page")[:6]
    number = int(page) if page.isdecimal() else 0
    return [Photo(Path(f), number or None, first(row, "caption")) for f in row.get("photos", ())]


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, values)))
