"""A neighbourhood as its incidence matrix, which unlike a hull never includes a non-member."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from fusion.plots.hypergraph import wording
from fusion.plots.hypergraph.canvas import Panel, fit, width_of, write
from fusion.plots.hypergraph.layout import Points
from fusion.plots.palette import LIGHT
from fusion.search.graph.results import Neighbourhood

_WIDTH, _HEAD, _ROW, _FOOT = 2.8, 0.62, 0.32, 0.66
_MARGIN, _COLUMN = 0.08, 0.17
_SCORES_WIDTH, _GIVES, _WEIGHT, _SHARE, _BAR = 4.7, 1.2, 2.55, 3.3, 0.8
_SHAPES = {"photo": "o", "text": "s", "facts": "D"}


def rows(near: Neighbourhood) -> list[int]:
    """The places of the shown nodes from top to bottom: the centre, then by what they give it."""
    shown = near.shown_nodes
    return sorted(shown, key=lambda place: (place > 0, -shown[place].influence))


def panel(near: Neighbourhood) -> Panel:
    """A row for each report and a column for each hyperedge, to stand beside the hulls."""
    return Panel(_WIDTH, _height(near), partial(_paint_matrix, near))


def scores(near: Neighbourhood) -> Panel:
    """The same rows, continued with what each report gives the centre and its own weight."""
    return Panel(_SCORES_WIDTH, _height(near), partial(_paint_scores, near))


def spots(near: Neighbourhood) -> Points:
    """(left, top, width, height) of each row, as shares of the panel."""
    height, count = _height(near), len(near.shown_nodes)
    return np.array([(0, (_HEAD + _ROW * row) / height, 1, _ROW / height) for row in range(count)])


def _height(near: Neighbourhood) -> float:
    return _HEAD + _ROW * len(near.shown_nodes) + _FOOT


def _ruled(axes: Axes, near: Neighbourhood, width: float) -> dict[int, float]:
    """Shade every other row, and give the level of each node's."""
    level = {place: _HEAD + _ROW * (row + 0.5) for row, place in enumerate(rows(near))}
    shaded = np.array(list(level.values()))[::2]
    _bars(axes, 0, np.full(len(shaded), width), shaded, _ROW, "ground")
    return level


def _paint_matrix(near: Neighbourhood, axes: Axes) -> None:
    level = _ruled(axes, near, _WIDTH)
    start = _WIDTH - _MARGIN - _COLUMN * len(near.shown_edges)
    for place, y in level.items():
        heading = fit(wording.label(near.nodes[place]), start - 2 * _MARGIN, 8, 2, not place)
        write(axes, _MARGIN, y, heading, 8, weight="normal" if place else "bold", linespacing=1.1)

    for column, (place, edge) in enumerate(near.shown_edges.items()):
        x, colour = start + _COLUMN * (column + 0.5), LIGHT[edge.modality]
        members = [level[member] for member in edge.members]
        stem = [[(x, min(members)), (x, max(members))]]
        axes.add_collection(LineCollection(stem, colors=colour, lw=0.7, zorder=2), autolim=False)
        faces = [LIGHT["paper"], *[colour] * (len(members) - 1)]
        shape = _SHAPES[edge.modality]
        style: dict[str, Any] = {"ec": colour, "lw": 1.4, "zorder": 3, "gid": f"column-{place}"}
        axes.scatter(
            [x] * len(members), members, 24 if shape == "D" else 34, c=faces, marker=shape, **style
        )
        letter = wording.letter(place)
        write(axes, x, _HEAD - 0.14, letter, 9, edge.modality, ha="center", weight="bold")
    _title(axes, _MARGIN, "Who is in which hyperedge", "incidence matrix")
    _key(axes, near, _height(near) - _FOOT + 0.2)


def _paint_scores(near: Neighbourhood, axes: Axes) -> None:
    level = _ruled(axes, near, _SCORES_WIDTH - _MARGIN)
    nodes, ys = [near.nodes[place] for place in level], np.array(list(level.values()))
    for node, y in zip(nodes, ys, strict=True):
        write(axes, _MARGIN, y, fit(node.id, _GIVES - 2 * _MARGIN, 8), 8, "muted")
        for x, value, form in (
            (_GIVES + _BAR + 0.33, None if node is near.nodes[0] else node.influence, ".0%"),
            (_WEIGHT + 0.35, node.weight, ".2f"),
            (_SHARE + _BAR + 0.4, node.own_share, ".0%"),
        ):
            write(axes, x, y, "–" if value is None else format(value, form), 8, "muted", ha="right")

    gives, own = np.array([(node.influence, node.own_share) for node in nodes], float).T
    known = ~np.isnan(own)
    _bars(axes, _GIVES, _BAR * gives / (gives.max() or 1), ys, 0.09, "muted")
    _bars(axes, _SHARE, np.full(known.sum(), _BAR), ys[known], 0.09, "rule")
    _bars(axes, _SHARE, _BAR * own[known], ys[known], 0.09, "ink")
    _title(axes, _MARGIN, "Report", "")
    _title(axes, _GIVES, "Gives the centre", near.operator)
    _title(axes, _WEIGHT, "Weight", near.fact)
    _title(axes, _SHARE, "Own evidence", "against neighbours'")


def _title(axes: Axes, x: float, title: str, aside: str) -> None:
    write(axes, x, _HEAD - 0.36, title, 9, weight="bold")
    write(axes, x, _HEAD - 0.14, aside, 8, "muted")


def _key(axes: Axes, near: Neighbourhood, y: float) -> None:
    x = _MARGIN + 0.05
    for modality in near.shown_modalities:
        axes.scatter(x, y, 30, c=LIGHT[modality], marker=_SHAPES[modality], lw=0)
        write(axes, x + 0.11, y, wording.MODALITIES[modality], 8.5)
        x += width_of(wording.MODALITIES[modality], 8.5) + 0.36
    write(axes, _MARGIN, y + 0.24, "A hyperedge is built round its hollow mark.", 8, "muted")


def _bars(axes: Axes, left: float, widths: Points, ys: Points, height: float, colour: str) -> None:
    corners = ((0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5))
    boxes = [
        [(left + across * width, y + down * height) for across, down in corners]
        for width, y in zip(widths, ys, strict=True)
    ]
    axes.add_collection(PolyCollection(boxes, fc=LIGHT[colour], lw=0), autolim=False)
