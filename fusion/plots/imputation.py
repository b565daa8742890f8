"""How near the guesses came to a switched-off input, and what imputing did to the ranking."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from fusion.plots.palette import LIGHT
from fusion.search.lookalikes import Nearness

PLACES_DRAWN = 10
"""A report that ranks lower runs off to the foot of the slope chart."""
_HEAD, _ROW = 0.45, 0.31  # inches
_MARKERS = {"autoencoder": "^", "mmin": "s", "transformer": "v", "ensemble": "o", "mean": "X"}


def nearness_map(nearness: Nearness, modality: str, names: Mapping[str, str]) -> Figure:
    """What is real is filled, and what is imagined is hollow. `names` label the guesses."""
    figure = Figure(figsize=(4.2, 3.3), facecolor=LIGHT["paper"])
    axes = figure.add_axes((0.03, 0.33, 0.94, 0.65), facecolor=LIGHT["paper"])
    hue, muted = LIGHT[modality], LIGHT["muted"]
    if len(nearness.reports):
        across, up = nearness.reports.T
        axes.scatter(across, up, 9, muted, alpha=0.35, lw=0, label="Library reports")
    for source, (x, y) in nearness.places.items():
        size, width = (150, 2) if source == "ensemble" else (42, 1.1)
        edge = LIGHT["ink"] if source == "mean" else hue
        style = {"facecolors": "none", "edgecolors": edge, "lw": width, "label": names[source]}
        axes.scatter(x, y, size, marker=_MARKERS[source], **style)  # type: ignore[arg-type]
    axes.plot((nearness.places["ensemble"][0], 1), (nearness.places["ensemble"][1], 0),
              c=hue, lw=0.8, ls=":")  # fmt: skip
    axes.scatter(1, 0, 220, hue, marker="*", lw=0, label="Your real input")
    axes.set(yticks=[], xticks=[0, 0.25, 0.5, 0.75, 1])
    axes.margins(0.06, 0.15)
    axes.set_xlabel("Nearness to the real input", color=muted, size=9)
    axes.tick_params(colors=muted, labelsize=9, length=2)
    axes.spines[:].set_color(LIGHT["rule"])
    figure.legend(loc="lower center", ncols=3, frameon=False, fontsize=8.5, borderaxespad=0,
                  labelcolor=LIGHT["ink"], handletextpad=0.3, columnspacing=1)  # fmt: skip
    return figure


def slopes(columns: Sequence[str], places: Mapping[str, Sequence[int | None]]) -> Figure:
    """A line for each labelled report, through its place in each column. The last is imputed."""
    foot, last = PLACES_DRAWN + 1, len(columns) - 1
    rows = max((min(place or foot, foot) for own in places.values() for place in own), default=1)
    height = _HEAD + _ROW * rows
    figure = Figure(figsize=(3.8, height), facecolor=LIGHT["paper"])
    axes = figure.add_axes((0.13, 0, 0.86, 1 - _HEAD / height), facecolor=LIGHT["paper"])
    for label, own in places.items():
        levels = [min(place or foot, foot) for place in own]
        colour = LIGHT["muted"] if len(set(levels)) == 1 else LIGHT["ink"]
        axes.plot(range(last), levels[:last], c=colour, lw=1.1)
        axes.plot((last - 1, last), levels[-2:], c=colour, lw=1.1, ls=(0, (3, 2)))
        for x, level in enumerate(levels):
            if level < foot:
                ring = {"boxstyle": "circle,pad=0.25", "fc": LIGHT["paper"], "ec": colour}
                ring["ls"] = "--" if x == last else "-"
                axes.text(x, level, label, c=colour, size=8.5, ha="center", va="center", bbox=ring)
    axes.set_xticks(range(len(columns)), columns, color=LIGHT["ink"], size=9.5)
    axes.set_yticks(range(1, foot + 1), [*map(str, range(1, foot)), "lower"], size=9)
    axes.set(xlim=(-0.35, last + 0.35), ylim=(rows + 0.5, 0.5))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.tick_params("y", colors=LIGHT["muted"])
    axes.spines[:].set_visible(False)
    return figure
