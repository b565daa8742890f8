"""The underlying-feature weights: their spread over the library, and what they change."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fusion.models.hypergraph import Prediction
from fusion.plots.hypergraph.canvas import Panel, figure_of, write
from fusion.plots.palette import LIGHT
from fusion.reports.arrays import Floats

_BINS = 40
_WIDTH, _ROW, _BESIDE_A_BAR = 10.6, 0.3, 1.7
_MOST_VALUES = 4


def spread(weights: Floats, own: float, name: str) -> Figure:
    """A histogram of the library's weights, with a line at `own`, the weight of `name`."""
    figure = Figure(figsize=(_WIDTH, 2.1), facecolor=LIGHT["paper"])
    axes = figure.add_axes((0.065, 0.22, 0.915, 0.66), facecolor="none")
    low, high = min(float(weights.min()), own), max(float(weights.max()), own)
    margin = max(0.04 * (high - low), 0.01)
    counts, edges = np.histogram(weights, _BINS, (max(low - margin, 0), high + margin))
    axes.stairs(counts, edges, fill=True, color=LIGHT["muted"], alpha=0.55)
    axes.axvline(own, color=LIGHT["ink"], lw=1.6)
    side = "left" if own < (low + high) / 2 else "right"
    above = axes.get_xaxis_transform()
    write(axes, own, 1.07, f"{name}: {own:.2f}", 9, ha=side, weight="bold", transform=above)
    axes.set_xlabel(
        "Own weight (underlying-feature weight, from 0 to 1)", size=9, color=LIGHT["ink"]
    )
    axes.set_ylabel("Reports", size=9, color=LIGHT["ink"])
    axes.set_xlim(edges[0], edges[-1])
    axes.locator_params(axis="y", integer=True, nbins=4)
    axes.tick_params(colors=LIGHT["muted"], labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(LIGHT["rule"])
    return figure


def predictions(facts: Mapping[str, Prediction]) -> Figure:
    """The likeliest values of each fact, with and without the node's own features."""
    width = _WIDTH / len(facts)
    figure = figure_of(
        *(
            Panel(width, 1.95, partial(_paint, *fact, width - _BESIDE_A_BAR))
            for fact in facts.items()
        )
    )
    key = [
        Patch(fc=LIGHT["ink"], lw=0, label="With its own weight"),
        Patch(fc=LIGHT["paper"], ec=LIGHT["muted"], label="Without it: from its neighbours alone"),
    ]
    style = {"frameon": False, "fontsize": 8.5, "labelcolor": LIGHT["ink"]}
    figure.legend(handles=key, loc="lower left", ncols=2, handleheight=0.5, **style)
    return figure


def _paint(title: str, prediction: Prediction, bar: float, axes: Axes) -> None:
    write(axes, 0.12, 0.18, title, 9.5, weight="bold")
    odds = prediction.probabilities
    for row, value in enumerate(sorted(odds, key=odds.__getitem__, reverse=True)[:_MOST_VALUES]):
        y, both, alone = 0.52 + _ROW * row, odds[value], prediction.without_underlying[value]
        write(axes, 0.12, y, value, 8.5, style="italic")
        axes.barh(y - 0.058, bar * both, 0.09, 1.1, fc=LIGHT["ink"], lw=0)
        axes.barh(y + 0.058, bar * alone, 0.08, 1.1, fc=LIGHT["paper"], ec=LIGHT["muted"], lw=0.8)
        write(axes, 1.16 + bar * both, y - 0.058, f"{both:.0%}", 7.5)
        write(axes, 1.16 + bar * alone, y + 0.066, f"{alone:.0%}", 7.5, "muted")
