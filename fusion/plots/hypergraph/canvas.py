"""Axes measured in inches, and lettering that keeps within its place."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

from fusion.plots.palette import LIGHT

_POINTS_TO_AN_INCH = 72
_NO_GLYPH = "□"


@dataclass(frozen=True)
class Panel:
    """A drawing of known size, which `paint` puts on axes in inches with y running down."""

    width: float
    height: float
    paint: Callable[[Axes], None]


def figure_of(*panels: Panel) -> Figure:
    """The panels side by side, each on its own axes."""
    width, height = sum(p.width for p in panels), max(p.height for p in panels)
    figure, left = Figure(figsize=(width, height), facecolor=LIGHT["paper"]), 0.0
    for panel in panels:
        axes = figure.add_axes((left / width, 0, panel.width / width, 1))
        axes.set_axis_off()
        axes.set(xlim=(0, panel.width), ylim=(height, 0), autoscale_on=False)
        panel.paint(axes)
        left += panel.width
    return figure


def write(
    axes: Axes, x: float, y: float, text: str, size: float, colour: str = "ink", **style: Any
) -> None:
    """Text as it is: a dollar sign starts no formula."""
    style = {"ha": "left", "va": "center", "zorder": 6, **style}
    axes.text(x, y, text, size=size, color=LIGHT[colour], parse_math=False, **style)


def width_of(text: str, size: float, bold: bool = False) -> float:
    """In inches. Kerning is left out, which errs on the wide side."""
    return sum(_advance(letter, bold) for letter in text) * size / _POINTS_TO_AN_INCH


def fit(text: str, width: float, size: float, lines: int = 1, bold: bool = False) -> str:
    """Wrapped to at most this many lines of this many inches, with an ellipsis if it was cut."""
    rest = "".join(letter if can_draw(letter) else _NO_GLYPH for letter in " ".join(text.split()))
    done: list[str] = []
    while rest:
        end, used = 0, 0.0
        while end < len(rest) and (used := used + width_of(rest[end], size, bold)) <= width:
            end += 1
        if end < len(rest) and len(done) == lines - 1:
            while end and width_of(rest[:end] + "…", size, bold) > width:
                end -= 1
            if (space := rest.rfind(" ", 0, end + 1)) > end / 2:
                end = space
            return "\n".join([*done, rest[:end].rstrip(" ,") + "…"])
        if end < len(rest):
            end = max(rest.rfind(" ", 0, end + 1), 0) or max(end, 1)
        done.append(rest[:end])
        rest = rest[end:].lstrip()
    return "\n".join(done)


def can_draw(letter: str) -> bool:
    """Whether the font has it. matplotlib's has no Chinese, for one."""
    return ord(letter) in _letters()


@cache
def _letters() -> frozenset[int]:
    regular, bold = (_font(bold).get_charmap() for bold in (False, True))
    return frozenset(regular) & frozenset(bold)


@lru_cache(maxsize=4096)
def _advance(letter: str, bold: bool) -> float:
    font = _font(bold)
    font.set_size(_POINTS_TO_AN_INCH, _POINTS_TO_AN_INCH)
    glyph = font.load_char(ord(letter), LoadFlags.NO_HINTING)
    return float(glyph.linearHoriAdvance / 2**16 / _POINTS_TO_AN_INCH)


def _font(bold: bool) -> Any:
    return get_font(findfont(FontProperties(weight="bold" if bold else "normal")))
