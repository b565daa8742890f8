"""What stands where on a page: in points from the top left, with the page's text upright."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from PIL import Image

CAPTION = re.compile(
    r"(?:fig(?:ure|ura)?|photo(?:graph)?|foto|pic(?:ture)?|image|plate|abb(?:ildung)?|bild)"
    r"\s*+(?:[.#-]?\s*(?:no\.?\s*)?[a-z]?-?\d|[.:–-])",
    re.IGNORECASE,
)
"""How a labelled caption starts."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def shared_width(self, other: "Box") -> float:
        return min(self.right, other.right) - max(self.left, other.left)


@dataclass(frozen=True)
class Line:
    text: str
    box: Box
    size: float
    """The height of its type."""


@dataclass(frozen=True)
class Page:
    number: int
    box: Box
    lines: list[Line]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


@dataclass
class Picture:
    """A placed image. It is decoded only if its place and size do not already rule it out."""

    box: Box
    size: tuple[int, int]
    decode: Callable[[], Image.Image]

    @cached_property
    def image(self) -> Image.Image:
        return self.decode()


def join_rows(pieces: Iterable[Line]) -> list[Line]:
    """Put together the lines that footnote marks and table cells have broken up."""
    rows: list[list[Line]] = []
    for piece in pieces:
        if rows and _follows(rows[-1][-1].box, piece.box):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [
        Line(
            " ".join(piece.text for piece in row),
            Box.around(piece.box for piece in row),
            max(row, key=lambda piece: len(piece.text)).size,
        )
        for row in rows
    ]


def _follows(first: Box, second: Box) -> bool:
    level = abs(first.middle - second.middle) < max(first.height, second.height) / 2
    return level and second.left > first.right - second.height
