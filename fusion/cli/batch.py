"""A line of a `--batch` file as the arguments of a search."""

from pathlib import Path
from typing import Any

from fusion.reports import FusionError

_SHAPES: dict[str, tuple[Any, str]] = {
    "photos": (list | str, "a list of paths"),
    "text": (str, "text"),
    "facts": (dict, "an object"),
    "like": (str, "an id"),
    "where": (dict, "an object"),
    "without": (list | str, "a list of modalities"),
    "method": (str, "a name"),
    "top": (int, "a whole number"),
}


def batch_query(line: Any, folder: Path) -> dict[str, Any]:
    """Other keys, such as the line's own id, are ignored. Photos are relative to `folder`."""
    if not isinstance(line, dict):
        raise FusionError("a query must be a JSON object")
    query = {k.lower(): v for k, v in line.items() if k.lower() in _SHAPES and v is not None}
    for key, value in query.items():
        shape, described = _SHAPES[key]
        items = value if isinstance(value, list) else []
        if not isinstance(value, shape) or not all(isinstance(item, str) for item in items):
            raise FusionError(f'"{key}" must be {described}')
    photos = query.get("photos", [])
    paths = [photos] if isinstance(photos, str) else photos
    return query | {"photos": [folder / path.replace("\\", "/") for path in paths]}
