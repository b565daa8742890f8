"""The records of a JSON file, one at a time, so that a file that breaks off gives those before.

The values are parsed by `json`. Streaming parsers refuse the NaN and the raw line breaks that
exports hold.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from fusion.ingest import limits
from fusion.ingest.text import open_text
from fusion.reports import FusionError, Problem

TOO_DEEP = "not valid JSON: too deeply nested, or an endless number"

_ENVELOPES = ("data", "results", "cases", "reports", "records", "rows", "items")
_CHUNK = 1 << 16
_LONGEST_TOKEN = 32
"""Nearer than this to the end of what has been read, a fault may only be a token cut in two."""
_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder(strict=False)


def json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """The place and value of each item of an array, or of a reply that wraps one, or of each
    object in a row of them. A Problem stands for the part that could not be read.
    """
    number = 0
    try:
        for number, record in enumerate(_records(path, _envelope(path)), 1):
            yield f"record {number}", record
    except FusionError as error:
        if not number:
            raise
        place = f"after record {number}"
        yield place, Problem(f"{path}, {place}", f"the rest was not read: {error}")
    if not number:
        raise FusionError("it holds no records")


def _records(path: Path, envelope: str | None) -> Iterator[Any]:
    with open_text(path) as file:
        cursor = _Cursor(file)
        while opening := cursor.peek():
            if opening == "[":
                yield from cursor.items()
            elif opening == "{" and envelope is not None:
                for key, items in cursor.members():
                    yield from items if items and key == envelope else ()
            else:
                yield cursor.value()


def _envelope(path: Path) -> str | None:
    """The key under which the file's first object wraps the records, unless it is one itself."""
    is_list: dict[str, bool] = {}
    with open_text(path) as file, suppress(FusionError):
        if (cursor := _Cursor(file)).peek() == "{":
            for key, items in cursor.members():
                is_list[key] = items is not None
    wanted = [*_ENVELOPES, *is_list] if len(is_list) == 1 else _ENVELOPES
    return None if "id" in is_list else next(filter(is_list.get, wanted), None)


class _Cursor:
    """A place in a JSON text, of which little more than one value is in memory."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._lines_before = 0

    def peek(self) -> str:
        """The next character that is not a separator, or "" at the end."""
        while not (token := _TOKEN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = token.start()
        return token[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not (self._may_go_on(error.pos, error.msg) and self._read_more()):
                    line = self._lines_before + error.lineno
                    raise FusionError(f"not valid JSON: {error.msg} (line {line})") from error
            except (ValueError, RecursionError) as error:
                raise FusionError(TOO_DEEP) from error
            else:
                limits.check_record(end - self._at)
                if isinstance(value, dict) or not (self._may_go_on(end) and self._read_more()):
                    self._at = end
                    return value

    def items(self) -> Iterator[Any]:
        """The values of the array that starts here."""
        return (self.value() for _ in self._until("]"))

    def members(self) -> Iterator[tuple[str, Iterator[Any] | None]]:
        """The keys of the object that starts here, in lower case, with any array's items."""
        for _ in self._until("}"):
            key = str(self.value()).lower()
            if self.peek() == "[":
                yield key, (items := self.items())
                for _ in items:  # those that were not taken
                    pass
            else:
                yield key, None
                self.value()

    def _until(self, closing: str) -> Iterator[None]:
        self._at += 1
        while (character := self.peek()) != closing:
            if not character:
                raise FusionError("the file is cut short")
            yield
        self._at += 1

    def _may_go_on(self, position: int, fault: str = "") -> bool:
        return position > len(self._text) - _LONGEST_TOKEN or fault.startswith("Unterminated")

    def _read_more(self) -> bool:
        """As much again as is waiting, so that a long value is parsed only a few times."""
        waiting = len(self._text) - self._at
        limits.check_record(waiting - _LONGEST_TOKEN)
        if more := self._file.read(max(_CHUNK, waiting)):
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
