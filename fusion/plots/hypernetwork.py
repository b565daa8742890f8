"""Which parts of a photo led, through which hyperedges, to which keywords."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from PIL import Image

from fusion.encoders.regions import VIEWS, Box
from fusion.models.associations import Associations, Sighting
from fusion.plots.palette import LIGHT

# The axes are in inches, with y running down.
_WIDTH, _HEAD, _ROW = 9.6, 0.7, 0.66
_PATCH_LEFT, _PATCH_RIGHT, _PATCH_HEIGHT = 2.5, 3.3, 0.56
_JOINT, _TERMS, _BAR = 5.4, 7.5, 1.6
_PATCH_PIXELS = (200, 140)
_LONGEST_LABEL = 30
_PLACES = ("whole photo", "top left", "top", "top right", "left", "centre", "right",
           "bottom left", "bottom", "bottom right")  # fmt: skip


def draw(associations: Associations, photos: Sequence[Image.Image]) -> Figure:
    """Visual words on the left, as patches of the query's `photos`, and keywords on the right."""
    merged = _by_name(associations)
    sightings, edges, keywords = merged.sightings, merged.hyperedges, merged.keywords
    height = _HEAD + _ROW * max(len(sightings), len(keywords), len(edges), 1)
    figure = Figure(figsize=(_WIDTH, height), facecolor=LIGHT["paper"])
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()

    # Hyperedges follow their keywords, and visual words their hyperedges, so that few lines cross.
    term_y = dict(zip((k.term for k in keywords), _rows(len(keywords), height), strict=True))
    ordered = sorted(edges, key=lambda edge: fmean([term_y[t] for t in edge.terms] or [height]))
    joints = list(zip(ordered, _rows(len(edges), height), strict=True))

    def level(seen: Sighting) -> float:
        return fmean([y for edge, y in joints if seen.word.number in edge.visual_words] or [height])

    word_y = {}
    for seen, y in zip(sorted(sightings, key=level), _rows(len(sightings), height), strict=True):
        word_y[seen.word.number] = y
        _patch(axes, _crop(photos[seen.photo], VIEWS[seen.view]), y)
        _label(axes, _PATCH_LEFT - 0.12, y - 0.09, seen.word.name, "ink", 10, "right")
        _label(axes, _PATCH_LEFT - 0.12, y + 0.11, _place(seen), "muted", 8, "right")
    for edge, y in joints:
        for word in edge.visual_words:
            _link(axes, (_PATCH_RIGHT, word_y[word]), (_JOINT, y), "photo", edge.strength)
        for term in edge.terms:
            _link(axes, (_JOINT, y), (_TERMS, term_y[term]), "text", edge.strength)
        size = 60 + 140 * edge.strength
        axes.scatter(_JOINT, y, size, LIGHT["paper"], edgecolors=LIGHT["ink"], lw=1.4, zorder=3)
    for keyword in keywords:
        y = term_y[keyword.term]
        axes.add_patch(
            Rectangle((_TERMS, y - 0.03), _BAR * keyword.strength, 0.06, fc=LIGHT["text"], lw=0)
        )
        _label(axes, _TERMS + 0.02, y - 0.16, keyword.term, "ink", 11, "left")

    for x, side, colour, heading, method in (
        (_PATCH_RIGHT, "right", "photo", "Seen in the photo", "visual words"),
        (_JOINT, "center", "ink", "Learned links", "joint hyperedges"),
        (_TERMS, "left", "text", "Keywords", "terms, by strength"),
    ):
        _label(axes, x, 0.2, heading, colour, 11, side)
        _label(axes, x, 0.42, method, "muted", 8.5, side)
    axes.set(xlim=(0, _WIDTH), ylim=(height, 0))
    return figure


def describe(associations: Associations) -> list[str]:
    """The plot in words: a sentence for each hyperedge, strongest first."""
    associations = _by_name(associations)
    seen = {s.word.number: f"“{s.word.name}” ({_place(s)})" for s in associations.sightings}
    return [
        f"{' with '.join(seen[word] for word in edge.visual_words)} led to {', '.join(edge.terms)}."
        for edge in associations.hyperedges
    ]


def _by_name(associations: Associations) -> Associations:
    """Visual words that share a name would look like repeats, so the strongest stands for all."""
    first: dict[str, Sighting] = {}
    number = {
        seen.word.number: first.setdefault(seen.word.name, seen).word.number
        for seen in associations.sightings
    }
    edges = tuple(
        replace(edge, visual_words=tuple(dict.fromkeys(number[w] for w in edge.visual_words)))
        for edge in associations.hyperedges
    )
    return replace(associations, sightings=tuple(first.values()), hyperedges=edges)


def _rows(count: int, height: float) -> list[float]:
    return [_HEAD + (height - _HEAD) * (row + 0.5) / count for row in range(count)]


def _crop(photo: Image.Image, box: Box) -> Image.Image:
    left, top, right, bottom = box
    width, height = photo.size
    pixels = (left * width, top * height, min(right, 1) * width, min(bottom, 1) * height)
    return photo.resize(_PATCH_PIXELS, box=pixels)


def _place(seen: Sighting) -> str:
    return _PLACES[seen.view] + (f", photo {seen.photo + 1}" if seen.photo else "")


def _patch(axes: Axes, picture: Image.Image, y: float) -> None:
    top = y - _PATCH_HEIGHT / 2
    extent = (_PATCH_LEFT, _PATCH_RIGHT, top + _PATCH_HEIGHT, top)
    axes.imshow(picture, extent=extent, aspect="auto", interpolation="none")
    size = (_PATCH_RIGHT - _PATCH_LEFT, _PATCH_HEIGHT)
    axes.add_patch(Rectangle((_PATCH_LEFT, top), *size, fill=False, ec=LIGHT["photo"], lw=1))


def _link(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], colour: str, strength: float
) -> None:
    middle = (start[0] + end[0]) / 2
    curve = Path(
        [start, (middle, start[1]), (middle, end[1]), end], [Path.MOVETO, *[Path.CURVE4] * 3]
    )
    width, alpha = 0.8 + 2.2 * strength, 0.4 + 0.45 * strength
    axes.add_patch(PathPatch(curve, fill=False, ec=LIGHT[colour], lw=width, alpha=alpha))


def _label(axes: Axes, x: float, y: float, text: str, colour: str, size: float, side: str) -> None:
    shown = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    axes.text(x, y, shown, color=LIGHT[colour], size=size, ha=side, va="center", parse_math=False)
