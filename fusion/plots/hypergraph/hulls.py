"""A neighbourhood as hulls round labelled reports."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Circle, FancyBboxPatch, Patch, PathPatch, Rectangle, Wedge
from PIL import Image, ImageOps

from fusion.encoders.photos import load_photo
from fusion.plots.hypergraph import wording
from fusion.plots.hypergraph.canvas import Panel, fit, width_of, write
from fusion.plots.hypergraph.layout import CELL, Layout, Points
from fusion.plots.hypergraph.outlines import outline
from fusion.plots.palette import LIGHT
from fusion.reports import FusionError
from fusion.search.graph.results import Hyperedge, Neighbourhood, Node

_WIDTH, _MARGIN, _KEY = 8.2, 0.14, 0.86
_LABEL_WIDTH, _LABEL_SIZE = 1.24, 8
_MARK_RISE, _SMALLEST, _LARGEST = 0.21, 0.055, 0.12
_THUMBNAIL, _THUMBNAIL_PIXELS = (0.56, 0.4), (168, 120)
_PADDINGS = {"photo": 0.02, "text": 0.052, "facts": 0.084}
_PADDING_TO_A_HOP = 0.016


def panel(near: Neighbourhood, layout: Layout, photo: Path | None = None) -> Panel:
    """`photo` stands for the query. A report with a photo file is shown by its first."""
    photos = {place: _photo_of(node, photo) for place, node in near.shown_nodes.items()}
    height = layout.size[1] + 2 * _MARGIN + _KEY
    return Panel(_WIDTH, height, partial(_paint, near, layout, photos))


def spots(layout: Layout) -> tuple[Points, Points]:
    """(left, top, width, height) of each node and of each name, as shares of the panel."""
    size = np.tile((_WIDTH, layout.size[1] + 2 * _MARGIN + _KEY), 2)
    extent = np.multiply(CELL, 0.86)
    nodes, names = (
        np.hstack([places + _origin(layout) - extent / 2, np.tile(extent, (len(places), 1))]) / size
        for places in (layout.nodes, layout.names)
    )
    return nodes, names


def _origin(layout: Layout) -> Points:
    return np.array([(_WIDTH - layout.size[0]) / 2, _MARGIN])


def _paint(
    near: Neighbourhood, layout: Layout, photos: Mapping[int, Path | None], axes: Axes
) -> None:
    nodes, names = layout.nodes + _origin(layout), layout.names + _origin(layout)
    for place, edge in near.shown_edges.items():
        members = np.vstack([nodes[list(edge.members)], names[place]])
        padding = _PADDINGS[edge.modality] + _PADDING_TO_A_HOP * (edge.hop - 1)
        hull = outline(members, layout.spines[place] + _origin(layout), padding)
        colour, first = LIGHT[edge.modality], edge.hop == 1
        fill = PathPatch(hull, fc=colour, lw=0, alpha=0.13 if first else 0.055)
        line = PathPatch(hull, fill=False, ec=colour, lw=1.7 if first else 0.8, zorder=2)
        line.set_linestyle((0, (4, 2)) if edge.inferred else "-")
        fill.set_gid(f"hull-{place}")
        line.set_gid(f"outline-{place}")
        axes.add_artist(fill)
        axes.add_artist(line)
        _name(axes, names[place], wording.letter(place), edge)

    shown, marks = near.shown_nodes, []
    strongest = max((node.influence for place, node in shown.items() if place), default=0) or 1
    for place, node in shown.items():
        x, y = nodes[place]
        share = min(node.influence / strongest, 1) if place else 1
        radius = _SMALLEST + (_LARGEST - _SMALLEST) * share
        picture = _thumbnail(photos[place])
        if picture:
            _show(axes, picture, x - 0.14, y - _MARK_RISE + 0.07)
        marks += _dial(x + (0.36 if picture else 0), y - _MARK_RISE, radius, node.weight or 0)
        _label(axes, x, y + (0.09 if picture else -0.04), node, 2 if picture else 3, not place)
    marks += _key(axes, near, layout.size[1] + 2 * _MARGIN)
    axes.add_collection(PatchCollection(marks, match_original=True, zorder=5), autolim=False)
    width, height = _LABEL_WIDTH + 0.06, 0.77
    corner = nodes[0] - (width / 2, height / 2)
    frame = FancyBboxPatch(tuple(corner), width, height, boxstyle="round,pad=0,rounding_size=0.16")
    frame.set(fc=LIGHT["paper"], ec=LIGHT["ink"], lw=1.3, zorder=3)
    axes.add_artist(frame)


def _name(axes: Axes, middle: Points, letter: str, edge: Hyperedge) -> None:
    x, y = middle
    tag, modality = f"{letter} · {wording.kind(edge)}", edge.modality
    lines = fit(wording.name(edge), _LABEL_WIDTH, 9, 3, bold=True)
    top = y - 0.17 - 0.075 * lines.count("\n")
    pill = {"boxstyle": "round,pad=0.3,rounding_size=0.7", "fc": LIGHT[modality], "lw": 0}
    write(axes, x, top, tag, 7.5, "paper", ha="center", weight="bold", bbox=pill)
    write(axes, x, top + 0.15, lines, 9, modality, ha="center", va="top", weight="bold")


def _label(axes: Axes, x: float, y: float, node: Node, lines: int, centre: bool) -> None:
    text = fit(wording.label(node), _LABEL_WIDTH - 0.04 * centre, _LABEL_SIZE, lines, centre)
    weight = "bold" if centre else "normal"
    write(axes, x, y, text, _LABEL_SIZE, ha="center", va="top", weight=weight, linespacing=1.1)


def _dial(x: float, y: float, radius: float, own: float) -> list[Patch]:
    """The dark sector is the underlying-feature weight."""
    ring = Circle((x, y), radius, fc=LIGHT["paper"], ec=LIGHT["muted"], lw=0.9)
    sector = Wedge((x, y), radius, -90, -90 + 360 * own, fc=LIGHT["muted"], lw=0)
    return [ring, sector]


def _key(axes: Axes, near: Neighbourhood, top: float) -> list[Patch]:
    axes.plot((0.2, _WIDTH - 0.2), (top, top), color=LIGHT["rule"], lw=0.8)
    x, y = 0.2, top + 0.2
    marks: list[Patch] = []
    for modality in near.shown_modalities:
        words = f"Alike in {wording.MODALITIES[modality].lower()}"
        colour, box = LIGHT[modality], ((x, y - 0.06), 0.24, 0.12)
        marks.append(Rectangle(*box, fc=(colour, 0.13), ec=colour, lw=1.5))
        write(axes, x + 0.31, y, words, 8.5)
        x += width_of(words, 8.5) + 0.55
    x, y = 0.2, y + 0.24
    marks += _dial(x + 0.09, y, 0.09, 0)
    write(axes, x + 0.25, y, "Larger pulls more on the centre", 8.5)
    if near.nodes[0].prediction:
        marks += _dial(x + 2.5, y, 0.09, 0.35)
        write(axes, x + 2.66, y, f"Own weight in predicting {near.fact}", 8.5)
    settings = (
        f"Each outline holds a report and its {near.k} nearest. Thin ones lie further from the "
        f"centre, up to hop {near.hops}. Propagation is {wording.OPERATORS[near.operator]}."
    )
    write(axes, 0.2, y + 0.24, settings, 8, "muted")
    return marks


def _photo_of(node: Node, asked: Path | None) -> Path | None:
    files = (photo.file for photo in node.report.photos) if node.report else [asked]
    return next(filter(None, files), None)


def _thumbnail(path: Path | None) -> Image.Image | None:
    """A file that has gone or is damaged leaves its report with a label alone."""
    try:
        picture = load_photo(path, max(_THUMBNAIL_PIXELS)) if path else None
    except FusionError:
        return None
    return picture and ImageOps.fit(picture, _THUMBNAIL_PIXELS)


def _show(axes: Axes, picture: Image.Image, x: float, y: float) -> None:
    across, down = np.divide(_THUMBNAIL, 2)
    extent = (x - across, x + across, y + down, y - down)
    axes.imshow(picture, extent=extent, aspect="auto", interpolation="none", zorder=4)
