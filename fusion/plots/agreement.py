"""How well each pair of modalities agrees in each component of a shared space."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnchoredOffsetbox, HPacker, TextArea

from fusion.models.spaces import Agreement
from fusion.plots.palette import LIGHT

_STRIP, _FOOT = 1.05, 0.45  # inches
_LOWEST = -0.3


def draw(agreements: Sequence[Agreement], names: Mapping[str, str]) -> Figure:
    """A strip for each pair, filled in one modality's colour and edged in the other's."""
    height = _STRIP * len(agreements) + _FOOT
    figure = Figure(figsize=(4.2, height), facecolor=LIGHT["paper"])
    margins = {"left": 0.13, "right": 0.97, "top": 1 - 0.08 / height, "bottom": _FOOT / height}
    strips = figure.subplots(
        len(agreements), sharex=True, squeeze=False, gridspec_kw=margins | {"hspace": 0.18}
    )[:, 0]
    lowest = min(_LOWEST, *(agreement.correlations.min() - 0.05 for agreement in agreements))
    for axes, agreement in zip(strips, agreements, strict=True):
        values, (first, second) = agreement.correlations, agreement.pair
        edges = np.arange(len(values) + 1) + 0.5
        axes.stairs(values, edges, fill=True, color=LIGHT[first], alpha=0.45, lw=0)
        axes.stairs(values, edges, baseline=None, color=LIGHT[second], lw=1)
        axes.axhline(0, color=LIGHT["muted"], lw=0.6)
        words = {names[first]: first, "and": "muted", names[second].lower(): second}
        texts = [
            TextArea(w, textprops={"color": LIGHT[hue], "size": 10}) for w, hue in words.items()
        ]
        label = HPacker(children=[*texts], sep=3, pad=0, align="baseline")
        axes.add_artist(AnchoredOffsetbox("upper right", child=label, frameon=False, pad=0))
        axes.set(xlim=edges[[0, -1]], ylim=(lowest, 1), facecolor=LIGHT["paper"])
        axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.tick_params(colors=LIGHT["muted"], labelsize=9, length=0)
        axes.spines[:].set_visible(False)
        axes.grid(axis="y", color=LIGHT["rule"], lw=0.6)
        axes.set_axisbelow(True)
    strips[-1].xaxis.get_major_locator().set_params(integer=True, nbins=7)
    strips[-1].set_xlabel("Component", color=LIGHT["muted"], size=9)
    figure.supylabel("Correlation", color=LIGHT["muted"], size=9, x=0.005)
    return figure
