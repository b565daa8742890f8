"""A line of a `--batch` file as the arguments of a search."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from fusion.reports import FusionError
from fusion.reports.facts import FACT_KEYS

_SHAPES: dict[str, tuple[Any, str]] = {
    "photos": (list | str, "a list of paths"),
    "text": (str, "text"),
    "facts": (dict, "an object"),
    "like": (str, "an id in quotes"),
    "where": (dict, "an object"),
    "without": (list | str, "a list of modalities"),
    "method": (str, "a name"),
    "top": (int, "a whole number"),
}


def batch_query(line: Any, folder: Path, common: dict[str, Any]) -> dict[str, Any]:
    """The line's keys, over the `common` ones of the command. Photos are relative to `folder`."""
    if not isinstance(line, dict):
        raise FusionError("a query must be a JSON object, on a line of its own")
    given = _stated(line)
    if (top := str(given.get("top")).removesuffix(".0")).isdecimal():  # pandas writes 3 as 3.0
        given["top"] = int(top[:18])
    for key, value in given.items():
        _check(key, value)
    query = common | {key: value for key, value in given.items() if key in _SHAPES}
    photos = query.get("photos", [])
    paths = filter(None, [photos] if isinstance(photos, str) else photos)
    return query | {
        "photos": [folder / path.replace("\\", "/") for path in paths],
        "where": common["where"] | _stated(given.get("where", {})),
    }


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    """Without null, or the NaN that pandas writes for it."""
    pairs = ((key.strip().lower(), value) for key, value in fields.items())
    return {key: value for key, value in pairs if value is not None and value == value}


def _check(key: str, value: Any) -> None:
    """A foreign key, such as the line's own id, is ignored unless it looks like a slip."""
    if key in _SHAPES:
        shape, described = _SHAPES[key]
        items = value if isinstance(value, list) else []
        fits = isinstance(value, shape) and not isinstance(value, bool)
        if not (fits and all(isinstance(item, str) for item in items)):
            raise FusionError(f'"{key}" must be {described}')
    elif key in FACT_KEYS:
        raise FusionError(f'"{key}" belongs inside "facts" or "where"')
    elif meant := get_close_matches(key[:40], _SHAPES, 1, 0.8):
        raise FusionError(f'is "{key}" meant to be "{meant[0]}"?')
