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

_WIDTH, _HEAD, _ROW, _FOOT = 10.6, 0.62, 0.225, 0.36
_LEFT, _HEADING, _MATRIX, _COLUMN = 0.2, 1.2, 6.9, 0.24
"""`_MATRIX` is its right side: it takes from the headings what room it needs."""
_GIVES, _WEIGHT, _SHARE, _BAR = 7.15, 8.5, 9.2, 0.8
_SHAPES = {"photo": "o", "text": "s", "facts": "D"}


def rows(near: Neighbourhood) -> list[int]:
    """The places of the shown nodes from top to bottom: the centre, then by what they give it."""
    shown = near.shown_nodes
    return sorted(shown, key=lambda place: (place > 0, -shown[place].influence))


def panel(near: Neighbourhood) -> Panel:
    """A row for each report, with what it gives the centre and its own weight."""
    return Panel(_WIDTH, _height(near), partial(_paint, near))


def spots(near: Neighbourhood) -> Points:
    """(left, top, width, height) of each row, as shares of the panel."""
    height, count = _height(near), len(near.shown_nodes)
    return np.array([(0, (_HEAD + _ROW * row) / height, 1, _ROW / height) for row in range(count)])


def _height(near: Neighbourhood) -> float:
    return _HEAD + _ROW * len(near.shown_nodes) + _FOOT


def _paint(near: Neighbourhood, axes: Axes) -> None:
    level = {place: _HEAD + _ROW * (row + 0.5) for row, place in enumerate(rows(near))}
    nodes, ys = [near.nodes[place] for place in level], np.array(list(level.values()))
    start = _MATRIX - _COLUMN * len(near.shown_edges)
    _bars(axes, 0.1, np.full(len(ys[::2]), _WIDTH - 0.2), ys[::2], _ROW, "ground")
    for node, y in zip(nodes, ys, strict=True):
        bold = node is near.nodes[0]
        heading = fit(wording.label(node), start - _HEADING - 0.1, 8.5, bold=bold)
        write(axes, _LEFT, y, fit(node.id, _HEADING - _LEFT - 0.08, 8), 8, "muted")
        write(axes, _HEADING, y, heading, 8.5, weight="bold" if bold else "normal")
        for x, value, form in (
            (_GIVES + _BAR + 0.33, None if bold else node.influence, ".0%"),
            (_WEIGHT + 0.35, node.weight, ".2f"),
            (_WIDTH - _LEFT, node.own_share, ".0%"),
        ):
            write(axes, x, y, "–" if value is None else format(value, form), 8, "muted", ha="right")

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

    gives, own = np.array([(node.influence, node.own_share) for node in nodes], float).T
    known = ~np.isnan(own)
    _bars(axes, _GIVES, _BAR * gives / (gives.max() or 1), ys, 0.09, "muted")
    _bars(axes, _SHARE, np.full(known.sum(), _BAR), ys[known], 0.09, "rule")
    _bars(axes, _SHARE, _BAR * own[known], ys[known], 0.09, "ink")
    for x, side, title, aside in (
        (_LEFT, "left", "Report", ""),
        (_MATRIX, "right", "Hyperedges", ""),
        (_GIVES, "left", "Gives the centre", near.operator),
        (_WEIGHT, "left", "Weight", near.fact),
        (_SHARE, "left", "Own evidence", "against neighbours'"),
    ):
        write(axes, x, _HEAD - 0.36, title, 9, ha=side, weight="bold")
        write(axes, x, _HEAD - 0.14, aside, 8, "muted")
    _key(axes, near, _height(near) - _FOOT / 2)


def _key(axes: Axes, near: Neighbourhood, y: float) -> None:
    x = _LEFT + 0.05
    for modality in near.shown_modalities:
        axes.scatter(x, y, 30, c=LIGHT[modality], marker=_SHAPES[modality], lw=0)
        write(axes, x + 0.11, y, wording.MODALITIES[modality], 8.5)
        x += width_of(wording.MODALITIES[modality], 8.5) + 0.36
    write(axes, x, y, "A hollow mark is the one that its hyperedge was built round.", 8, "muted")


def _bars(axes: Axes, left: float, widths: Points, ys: Points, height: float, colour: str) -> None:
    corners = ((0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5))
    boxes = [
        [(left + across * width, y + down * height) for across, down in corners]
        for width, y in zip(widths, ys, strict=True)
    ]
    axes.add_collection(PolyCollection(boxes, fc=LIGHT[colour], lw=0), autolim=False)
