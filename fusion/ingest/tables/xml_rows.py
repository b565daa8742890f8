"""XML as a table: its rows are the elements that repeat nearest to the root."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from fusion.ingest import limits
from fusion.ingest.tables.cases import flatten
from fusion.ingest.tables.shapes import is_gathered
from fusion.ingest.tables.table import Table, table_of_records
from fusion.ingest.text import open_text
from fusion.reports import FusionError

_ELEMENTS_SAMPLED = 5000
_CHUNK = 1 << 16
# The NTSB's export is not well-formed: its attributes hold HTML breaks and bare ampersands.
_NTSB_ROW = re.compile(r'<ROW(?: +\w+="[^"]*")+')
_ATTRIBUTE = re.compile(r'"[^"]*"')
_HTML_BREAK = re.compile(r"<br ?/?>")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


class _Rows(NamedTuple):
    depth: int
    tag: str
    names: set[str]

    def include(self, element: Element) -> bool:
        """An <incident> among <accident>s is a row too, if it has most of their fields."""
        return element.tag == self.tag or len(_names(element) & self.names) > len(self.names) / 2


def read_xml(path: Path) -> Table:
    if not path.stat().st_size:
        raise FusionError("the file is empty")
    return table_of_records(path, partial(_records, path, _find_rows(path)))


def _find_rows(path: Path) -> _Rows:
    """Where nothing repeats, the one row is the element with the most fields."""
    counts: Counter[tuple[int, str]] = Counter()
    names: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    with suppress(FusionError):
        for depth, element in islice(_elements(path, limits.MAX_DEPTH), _ELEMENTS_SAMPLED):
            if own := _names(element):
                counts[depth, element.tag] += 1
                names[depth, element.tag] |= own
    if repeated := [kind for kind, count in counts.items() if count > 1]:
        kind = min(repeated, key=lambda kind: (kind[0], -counts[kind]))
    else:
        kind = max(names, key=lambda kind: len(names[kind]), default=(0, ""))
    return _Rows(*kind, names[kind])


def _names(element: Element) -> set[str]:
    return {*element.attrib, *(child.tag for child in element)}


def _records(path: Path, rows: _Rows) -> Iterator[tuple[str, dict[str, Any] | str]]:
    number = 0
    try:
        for depth, element in _elements(path, rows.depth):
            if depth == rows.depth and rows.include(element):
                number += 1
                yield f"record {number}", flatten(_fields(element))
    except FusionError as error:
        if not number:
            raise
        yield f"after record {number}", f"the rest was not read: {error}"


def _elements(path: Path, deepest: int) -> Iterator[tuple[int, Element]]:
    """Each element down to this depth, with its depth, as it ends. It is emptied afterwards."""
    parents: list[Element] = []
    held = 0
    for event, item in _events(path):
        if event == "fed":
            limits.check_record(held)
            held += item
        elif event == "start":
            parents.append(item)
            limits.check_depth(len(parents))
        else:
            parents.pop()
            if len(parents) <= deepest:
                yield len(parents), item
                item.clear()
                held = 0
            if 0 < len(parents) == deepest:
                del parents[-1][:]  # the parser's events keep those that are still to come


def _events(path: Path) -> Iterator[tuple[str, Any]]:
    """The parser's events, and the length of what it is fed. No external entity is ever fetched."""
    parser: Any = XMLPullParser(("start", "end"))
    try:
        with open_text(path) as file:
            for line in iter(partial(file.readline, _CHUNK), ""):
                yield "fed", len(line)
                parser.feed(_NTSB_ROW.sub(lambda row: _ATTRIBUTE.sub(_escaped, row[0]), line))
                yield from parser.read_events()
        parser.close()
        yield from parser.read_events()
    except ParseError as error:
        raise FusionError(f"not valid XML: {error}") from error


def _escaped(attribute: re.Match[str]) -> str:
    text = _HTML_BREAK.sub("&#10;", _BARE_AMPERSAND.sub("&amp;", attribute[0]))
    return text.replace("<", "&lt;")


def _fields(element: Element) -> dict[str, Any]:
    """Texts and photos may repeat, or list paragraphs or paths. Of others, the first counts."""
    fields: dict[str, Any] = dict(element.attrib)
    gathered: defaultdict[str, list[str]] = defaultdict(list)
    for child in element:
        name = child.tag.rpartition("}")[2]
        is_mixed = (child.text or "").strip()
        if is_gathered(name) and (is_mixed or len({part.tag for part in child}) == 1):
            parts = [child] if is_mixed else child
            gathered[name] += ["".join(part.itertext()) for part in parts]
        else:
            fields.setdefault(name, "".join(child.itertext()) if is_mixed else _fields(child) or "")
    return fields | gathered
