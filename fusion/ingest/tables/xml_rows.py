"""XML as a table: its rows are the elements that repeat nearest to the root."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from fusion.ingest.tables.cases import flatten
from fusion.ingest.tables.table import Table, table_of_records
from fusion.ingest.text import open_text
from fusion.reports import FusionError

_ELEMENTS_SAMPLED = 5000
_CHUNK = 1 << 24
# The NTSB's export is not well-formed: its attributes hold HTML breaks and bare ampersands.
_ATTRIBUTE = re.compile(r'(?<=\w=")[^"]*(?=")')
_HTML_BREAK = re.compile(r"<br ?/?>")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


def read_xml(path: Path) -> Table:
    return table_of_records(path, partial(_records, path, *_row_element(path)))


def _row_element(path: Path) -> tuple[int, str]:
    """The depth and tag of the rows. Where nothing repeats, the one row has the most fields."""
    counts: Counter[tuple[int, str]] = Counter()
    widths = {}
    with suppress(ParseError):
        for parents, element in islice(_elements(path), _ELEMENTS_SAMPLED):
            if width := len(element) + len(element.attrib):
                counts[len(parents), element.tag] += 1
                widths[len(parents), element.tag] = width
    repeated = [kind for kind, count in counts.items() if count > 1]
    return min(repeated) if repeated else max(widths, key=widths.__getitem__, default=(0, ""))


def _records(path: Path, depth: int, tag: str) -> Iterator[tuple[str, dict[str, Any] | str]]:
    number = 0
    try:
        for parents, element in _elements(path):
            if len(parents) == depth and element.tag == tag:
                number += 1
                yield f"record {number}", flatten(_fields(element))
                for parent in parents[-1:]:
                    parent.remove(element)
    except ParseError as error:
        if not number:
            raise FusionError(f"not valid XML: {error}") from error
        yield f"after record {number}", f"the rest is not valid XML: {error}"


def _elements(path: Path) -> Iterator[tuple[list[Element], Element]]:
    """Each element as it ends, with those that enclose it. No external entity is ever fetched."""
    parser: Any = XMLPullParser(("start", "end"))
    parents: list[Element] = []
    with open_text(path) as file:
        for line in iter(partial(file.readline, _CHUNK), ""):
            parser.feed(_ATTRIBUTE.sub(_escaped, line))
            for event, element in parser.read_events():
                if event == "start":
                    parents.append(element)
                else:
                    parents.pop()
                    yield parents, element
    parser.close()


def _escaped(attribute: re.Match[str]) -> str:
    text = _HTML_BREAK.sub("&#10;", _BARE_AMPERSAND.sub("&amp;", attribute[0]))
    return text.replace("<", "&lt;")


def _fields(element: Element) -> dict[str, Any]:
    fields: dict[str, Any] = dict(element.attrib)
    for child in element:
        text = (child.text or "").strip()
        value = "".join(child.itertext()) if text else _fields(child) or ""
        fields.setdefault(child.tag.rpartition("}")[2], value)
    return fields
