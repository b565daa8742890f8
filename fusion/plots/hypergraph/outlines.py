"""The outline of a hyperedge: a level curve of the distance to its members and its spine."""

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path
from scipy.ndimage import gaussian_filter

from fusion.plots.hypergraph.layout import CELL, Points

_STEP = 0.035
_CORE = (0.45, 0.19)
"""Half the width and height of the rectangle that, grown by `_ROUNDING`, holds one label."""
_ROUNDING = 0.22
_BAND, _BRIDGE = 0.41, 0.09
"""Half the thickness of the spine between members, and where it reaches across other cells."""
_SMOOTHING = 0.075


def outline(members: Points, spine: Points, padding: float) -> Path:
    """Hulls that share members are told apart by their `padding`, in inches."""
    reached = np.vstack([members, spine.reshape(-1, 2)])
    low, high = reached.min(0) - CELL, reached.max(0) + CELL
    x, y = (np.arange(a, b, _STEP, dtype=np.float32) for a, b in zip(low, high, strict=True))
    depth = np.full((len(y), len(x)), np.inf, np.float32)
    for middle in members.tolist():
        across = np.maximum(abs(x - middle[0]) - _CORE[0], 0)
        down = np.maximum(abs(y - middle[1]) - _CORE[1], 0)[:, None]
        np.minimum(depth, np.sqrt(across**2 + down**2) - _ROUNDING, out=depth)
    own = set(map(tuple, members.tolist()))
    for start, end in spine.tolist():
        across, down = x - start[0], (y - start[1])[:, None]
        run, rise = end[0] - start[0], end[1] - start[1]
        along = np.clip((across * run + down * rise) / (run**2 + rise**2), 0, 1)
        distance = np.sqrt((across - along * run) ** 2 + (down - along * rise) ** 2)
        thickness = _BAND if own >= {tuple(start), tuple(end)} else _BRIDGE
        if rise:  # a thick slanting band would reach into the cells on either side
            thickness *= 0.75
        np.minimum(depth, distance - thickness, out=depth)
    smooth = gaussian_filter(depth, _SMOOTHING / _STEP)
    curves = map(np.asarray, contour_generator(x, y, smooth).lines(padding))
    # Gaps between members are filled in. A hole that could hold a report is kept.
    loops = [curve for curve in curves if np.ptp(curve, axis=0).min() > CELL[1] / 2]
    return Path.make_compound_path(*(Path(loop, closed=True) for loop in loops))
