"""JSON records as rows. The NTSB's three nested shapes differ in little but their key names."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from fusion.ingest.tables.table import Table, table_of_records
from fusion.reports import Problem, vocabulary

_VEHICLES = ("cmvehicles", "vehicles", "aircrafts")
_VEHICLE_NUMBERS = ("cmvehiclenum", "vehiclenumber", "aircraftnumber")
_VEHICLE_DETAILS = ("vehicleids", "aircraftaccidents")
_EVENTS = ("cmevents", "events")
_DEFINING = ("cmisdefiningevent", "isdefiningevent")
_FINDINGS = ("cmfindings", "findings")
_FINDING_TEXTS = ("cmfindingtext", "findingtext", "findingdescription")
_CASE_DETAILS = ("narratives", "weatherconditions")
_PRIVATE = ("owner", "operator", "pilot", "crew", "reporter")

_fold = lru_cache(maxsize=4096)(vocabulary.fold)


def table_of_json(path: Path, values: Callable[[], Iterator[tuple[str, Any]]]) -> Table:
    """A table of parsed JSON values, each given with its place in the file."""

    def records() -> Iterator[tuple[str, Mapping[str, Any] | str]]:
        for place, value in values():
            if isinstance(value, dict):
                yield place, flatten(value)
            else:
                yield place, value.reason if isinstance(value, Problem) else "not a JSON object"

    return table_of_records(path, records)


def flatten(record: Mapping[str, Any]) -> dict[str, Any]:
    """One level of folded keys: the case's own, then its first aircraft's and defining event's."""
    case = _folded(record)
    vehicle = min(_objects(case, _VEHICLES), key=_vehicle_number, default={})
    events = _objects(vehicle, _EVENTS)
    defining = [event for event in events if _first(event, _DEFINING)] or events
    findings = [_first(finding, _FINDING_TEXTS) for finding in _objects(vehicle, _FINDINGS)]
    parts = [
        case,
        {"findings": findings} if findings else {},
        vehicle,
        *_objects(vehicle, _VEHICLE_DETAILS),
        *defining[:1],
        *sorted(_objects(case, _CASE_DETAILS), key=_vehicle_number),
        *(_nested(key, value) for key, value in case.items() if isinstance(value, dict)),
    ]
    flat: dict[str, Any] = {}
    for part in parts:
        for key, value in part.items():
            if flat.get(key) in (None, "", []) and not _is_nested(value):
                flat[key] = value
    return flat


def _nested(parent: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """{"aircraft": {"make": ...}} reads as "aircraft make"; an owner's city is not the place."""
    inner = {} if parent.startswith(_PRIVATE) else _folded(fields)
    bare = {key: value for key, value in inner.items() if key != "id"}
    return {**bare, **{parent + key: value for key, value in inner.items()}}


def _is_nested(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict | list) for item in items)


def _folded(record: Mapping[str, Any]) -> dict[str, Any]:
    return {_fold(key): value for key, value in record.items()}


def _objects(parent: Mapping[str, Any], keys: tuple[str, ...]) -> list[dict[str, Any]]:
    lists = (parent[key] for key in keys if isinstance(parent.get(key), list))
    return [_folded(item) for items in lists for item in items if isinstance(item, dict)]


def _first(record: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((record[key] for key in keys if record.get(key)), None)


def _vehicle_number(record: Mapping[str, Any]) -> int:
    number = _first(record, _VEHICLE_NUMBERS)
    return number if isinstance(number, int) else 1
