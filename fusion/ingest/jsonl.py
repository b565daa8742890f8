"""The library's own exchange format, one JSON record a line, in both directions."""

import base64
import json
import os
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from fusion.ingest import limits
from fusion.ingest.json_stream import TOO_DEEP
from fusion.ingest.reading import Reading, Records
from fusion.ingest.text import encodable, lines_of, open_text, tidy
from fusion.reports import FusionError, Photo, Problem, Report
from fusion.reports.facts import FACT_KEYS, normalise_fact

_TEXT_KEYS = ("title", "text", "cause", "url", "source")
RECORD_KEYS = (
    "id", "aliases", *_TEXT_KEYS, "photos", "facts", "inferred", "document", "page_starts",
)  # fmt: skip


def to_record(report: Report, relative_to: Path | None = None) -> dict[str, Any]:
    """The report as plain JSON values, with file paths relative to a folder if one is given."""
    optional = {
        "inferred": list(report.inferred),
        "document": _path_text(report.document, relative_to),
        "page_starts": list(report.page_starts),
    }
    return {
        "id": report.id,
        "aliases": list(report.aliases),
        **{key: getattr(report, key) for key in _TEXT_KEYS},
        "photos": [_photo_record(photo, relative_to) for photo in report.photos],
        "facts": {key: report.facts[key] for key in FACT_KEYS if key in report.facts},
        **{key: value for key, value in optional.items() if value},
    }


def _photo_record(photo: Photo, relative_to: Path | None) -> dict[str, Any]:
    record = {
        "file": _path_text(photo.file, relative_to),
        "page": photo.page,
        "caption": photo.caption,
        "source": photo.source,
        "vector": base64.b64encode(photo.vector).decode(),
        "encoder": photo.encoder,
    }
    return {key: value for key, value in record.items() if value}


def _path_text(path: Path | None, relative_to: Path | None) -> str:
    if path is None:
        return ""
    return Path(os.path.relpath(path, relative_to)).as_posix() if relative_to else str(path)


def json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """The place and value of each line that is not blank; a Problem stands for a broken one."""
    with open_text(path) as file:
        for number, line in enumerate(lines_of(file), 1):
            if line.strip():
                place = f"line {number}"
                try:
                    yield place, _parse_line(line)
                except FusionError as error:
                    yield place, Problem(f"{path}, {place}", str(error))


def _parse_line(line: str) -> Any:
    limits.check_record(len(line))
    try:
        return json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        raise FusionError(f"not valid JSON: {error.msg} (column {error.colno})") from error
    except (ValueError, RecursionError) as error:
        raise FusionError(TOO_DEEP) from error


def read_jsonl(
    path: Path, reading: Reading, values: Callable[[Path], Iterator[tuple[str, Any]]] = json_lines
) -> Records:
    """Every record of the file. What is wrong with one is named by its place."""
    for place, value in values(path):
        if isinstance(value, Problem):
            yield value
        else:
            yield from _read_record(value, f"{path}, {place}", path, reading)


def _read_record(value: Any, where: str, beside: Path, reading: Reading) -> Records:
    """The report of one parsed record, after a problem for each part of it that was left out."""
    try:
        record = _Record(value, beside, reading)
        report = record.report()
    except FusionError as error:
        yield Problem(where, str(error))
        return
    yield from (Problem(where, reason) for reason in record.left_out)
    yield report


class _Record:
    """A record being read. A bad id or text refuses it; any other fault costs only that part."""

    def __init__(self, value: Any, beside: Path, reading: Reading) -> None:
        self.fields = _object(value, "a record")
        self.beside = beside
        self.reading = reading
        self.left_out: list[str] = []

    def report(self) -> Report:
        self._check_keys()
        texts = {key: _text(self.fields.get(key), key) for key in _TEXT_KEYS}
        facts = self._facts()
        return Report(
            id=_identifier(self.fields.get("id"), "id"),
            aliases=tuple(_identifier(one, "alias") for one in self._list("aliases") if one != ""),
            title=texts["title"],
            text=texts["text"],
            cause=texts["cause"],
            url=texts["url"],
            source=texts["source"],
            photos=tuple(self._photos()),
            facts=facts,
            inferred=tuple(key for key in self._list("inferred") if key in tuple(facts)),
            document=self._document(),
            page_starts=self._page_starts(len(texts["text"])),
        )

    def _list(self, key: str) -> list[Any]:
        value = self.fields.get(key, [])
        return [one for one in (value if isinstance(value, list) else [value]) if one is not None]

    def _check_keys(self) -> None:
        """Foreign keys are ignored, unless one looks like a slip that would lose something."""
        absent = [key for key in RECORD_KEYS if key not in self.fields]
        for key in self.fields:
            if key in FACT_KEYS:
                self.left_out.append(f'"{key}" was left out: put it inside "facts"')
            elif key not in RECORD_KEYS and (meant := get_close_matches(key[:40], absent, 1, 0.8)):
                self.left_out.append(f'"{key}" was left out: is it meant to be "{meant[0]}"?')

    def _facts(self) -> dict[str, str]:
        facts = {}
        try:
            stated = _object(self.fields.get("facts") or {}, '"facts"')
        except FusionError as error:
            self.left_out.append(str(error))
            return {}
        for key, value in stated.items():
            try:
                if known := normalise_fact(key, tidy(_text(value, key))):
                    facts[key] = known
            except FusionError as error:
                self.left_out.append(str(error))
        return facts

    def _photos(self) -> Iterator[Photo]:
        for number, entry in enumerate(self._list("photos"), 1):
            try:
                yield self._photo({"file": entry} if isinstance(entry, str) else entry)
            except FusionError as error:
                self.left_out.append(f"photo {number}: {error}")

    def _photo(self, entry: Any) -> Photo:
        fields = _object(entry, "a photo that is not a path")
        file, vector, encoder, page = (
            _text(fields.get(key), key).strip() for key in ("file", "vector", "encoder", "page")
        )
        if not file and not (vector and encoder):
            raise FusionError('it needs a "file", or a "vector" and its "encoder"')
        if page and not (page.isdecimal() and len(page) < 7 and int(page) > 0):
            raise FusionError(f'"page" must be a whole number from 1, not {page[:20]!r}')
        return Photo(
            file=self.reading.locate(file, self.beside) if file else None,
            page=int(page) if page else None,
            caption=_text(fields.get("caption"), "caption"),
            source=_text(fields.get("source"), "source"),
            vector=_vector(vector),
            encoder=encoder,
        )

    def _document(self) -> Path | None:
        try:
            if not (name := _text(self.fields.get("document"), "document")):
                return None
            path = self.reading.locate(name, self.beside)
            if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
                return path
            self.left_out.append(f"the document {name} was not found")
        except FusionError as error:
            self.left_out.append(str(error))
        return None

    def _page_starts(self, length: int) -> tuple[int, ...]:
        starts = self._list("page_starts")
        is_offset = (type(start) is int and 0 <= start <= length for start in starts)
        if all(is_offset) and starts == sorted(starts):
            return tuple(starts)
        self.left_out.append('"page_starts" must be rising offsets into the text')
        return ()


def _object(value: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise FusionError(f"{what} must be a JSON object")
    return {tidy(key).lower(): item for key, item in value.items() if item is not None}


def _text(value: Any, key: str) -> str:
    match value:
        case str():
            return encodable(value)
        case None:
            return ""
        case float() if value != value:  # pandas writes NaN for a missing value
            return ""
        case int() | float() if not isinstance(value, bool):
            return str(value).removesuffix(".0")
    raise FusionError(f'"{key}" must be text')


def _identifier(value: Any, key: str) -> str:
    name = " ".join(tidy(_text(value, key)).split())
    if not name:
        raise FusionError(f'the record has an empty or missing "{key}"')
    if len(name) > limits.MAX_ID_CHARS:
        raise FusionError(f'"{key}" is longer than {limits.MAX_ID_CHARS} characters')
    return name


def _vector(text: str) -> bytes:
    try:
        vector = base64.b64decode(text, validate=True)
    except ValueError as error:
        raise FusionError('"vector" is not base64') from error
    if len(vector) % 2:
        raise FusionError('"vector" is not a whole number of float16 values')
    return vector
