"""The whole library as points, coloured by a fact."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fusion.plots.hypergraph.canvas import Panel, figure_of, fit, width_of, write
from fusion.plots.hypergraph.layout import Points
from fusion.plots.hypergraph.wording import short_label
from fusion.plots.palette import LIGHT
from fusion.reports.arrays import Integers
from fusion.search.graph.results import LibraryMap

_SIZE, _CORNER, _FIELD = (10.6, 6.2), (0.55, 0.3), (7.6, 5.6)
_KEY, _KEY_WIDTH = 8.6, 1.2
_STYLES = (
    ("#88ccee", "o"), ("#cc6677", "s"), ("#ddaa33", "^"), ("#6a5acd", "D"),
    ("#44aa99", "v"), ("#aa4499", "P"), ("#999933", "X"),
)  # fmt: skip
"""After Paul Tol's colours for colour-blind readers, and a shape besides. None is a modality's."""
_OTHER, _UNKNOWN = ("#8c939c", "h"), ("#b4bac2", ".")
_RING: dict[str, Any] = {"marker": "o", "ms": 10, "mfc": "none", "mec": LIGHT["ink"], "ls": ""}
_STAR: dict[str, Any] = {"marker": "*", "ms": 19, "mfc": LIGHT["ink"], "mec": LIGHT["paper"]}
_MOST_AS_SHAPES = 2000
"""More points than this become one picture inside an SVG, which a browser can still scroll."""
_DPI = 150
_SPOT = 0.2


def draw(library: LibraryMap, title: str) -> Figure:
    """`title` heads the legend."""
    figure = figure_of(Panel(*_SIZE, partial(_paint, library, title)))
    figure.set_dpi(_DPI)
    figure.axes[0].set_rasterization_zorder(2 if len(library.points) > _MOST_AS_SHAPES else None)
    return figure


def groups(library: LibraryMap) -> list[tuple[str, int]]:
    """The legend: each value that has a colour, then the rest, with the number of reports."""
    names = [*library.values[: len(_STYLES)], *[""] * (len(_STYLES) - len(library.values))]
    counts = np.bincount(_kinds(library), minlength=len(_STYLES) + 2).tolist()
    return list(zip([*names, "Any other", "Not known"], counts, strict=True))


def spots(library: LibraryMap) -> Points:
    """(left, top, width, height) of each marked node, as shares of the figure."""
    corners = _inches([place for _, place in library.marked]) - _SPOT / 2
    return np.asarray(np.hstack([corners, np.full(corners.shape, _SPOT)]) / np.tile(_SIZE, 2))


def point_at(left: float, top: float) -> tuple[float, float]:
    """The point of the map at these shares of the figure's width and height."""
    x, y = (np.multiply((left, top), _SIZE) - _CORNER) / _FIELD
    return x, y


def _kinds(library: LibraryMap) -> Integers:
    return np.where(library.codes < 0, len(_STYLES) + 1, np.minimum(library.codes, len(_STYLES)))


def _inches(points: ArrayLike) -> Points:
    return np.asarray(np.reshape(points, (-1, 2)) * _FIELD + _CORNER)


def _paint(library: LibraryMap, title: str, axes: Axes) -> None:
    points, kinds = _inches(library.points), _kinds(library)
    size = float(np.clip(78 / len(points) ** 0.43, 1.2, 7))
    styles = [*_STYLES, _OTHER, _UNKNOWN]
    write(axes, _KEY, 0.4, title, 10, weight="bold")
    y = 0.72
    for kind, ((name, count), (colour, shape)) in enumerate(
        zip(groups(library), styles, strict=True)
    ):
        if not count:
            continue
        # Rarer values lie on top, and points without a colour of their own beneath all.
        layer = 1 + kind / 10 if kind < len(_STYLES) else 0.5
        style: dict[str, Any] = {"marker": shape, "color": colour, "mew": 0, "ls": ""}
        axes.plot(*points[kinds == kind].T, ms=size, zorder=layer, gid=f"points-{kind}", **style)
        axes.plot(_KEY + 0.06, y, ms=7, **style)
        write(axes, _KEY + 0.2, y, fit(name, _KEY_WIDTH, 8.5), 8.5)
        write(axes, _SIZE[0] - 0.12, y, f"{count:,}", 8, "muted", ha="right")
        y += 0.24

    marked = _inches([place for _, place in library.marked])
    taken = [(x, y, _SPOT, _SPOT) for x, y in marked]
    if library.marked:
        centre = short_label(library.marked[0][0])
        axes.plot(*marked[1:].T, gid="nearest", **_RING)
        axes.plot(*marked[0], gid="star", zorder=7, **_STAR)
        for row, (name, style) in enumerate(((centre, _STAR), ("Its nearest reports", _RING))):
            axes.plot(_KEY + 0.06, y + 0.2 + 0.28 * row, **style)
            write(axes, _KEY + 0.24, y + 0.2 + 0.28 * row, name, 8.5)
    for region in library.regions:
        _name(axes, fit(region.name, 1.1, 8.5, 2), _inches(region.centre)[0], taken)


def _name(
    axes: Axes, name: str, middle: Points, taken: list[tuple[float, float, float, float]]
) -> None:
    """In the nearest free place above or below its middle, or not at all."""
    lines = name.splitlines()
    width, height = max(width_of(line, 8.5) for line in lines) + 0.1, 0.15 * len(lines) + 0.08
    x = max(middle[0], width / 2)
    for y in middle[1] + np.array([0, -0.25, 0.25, -0.5, 0.5]):
        clear = (2 * abs(x - a) > width + w or 2 * abs(y - b) > height + h for a, b, w, h in taken)
        if height / 2 < y < _SIZE[1] - height / 2 and all(clear):
            backing = {"boxstyle": "round,pad=0.2", "fc": LIGHT["paper"], "lw": 0, "alpha": 0.78}
            write(axes, x, y, name, 8.5, ha="center", bbox=backing)
            taken.append((x, y, width, height))
            return
