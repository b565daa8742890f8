"""Whether anything in the library is close to a query at all.

No fixed cut-off serves every photo, since some photos score high against any text. So a query's
best match is measured against its best match among everyday subjects.
"""

from dataclasses import dataclass

import numpy as np

from fusion.models.fused import Probe
from fusion.models.ranking import Comparison
from fusion.models.shelf import PROSE, Shelf
from fusion.reports.arrays import Floats, Mask
from fusion.reports.encoding import Kind

_SAME_SCENE = 0.9
"""A library photo with this cosine to the query's is close, whatever it shows."""


@dataclass(frozen=True)
class Closeness:
    """A query is close if `best - slope * everyday` passes the bar, both being plain cosines."""

    photo_slope: float = 1.0
    photo_bar: float = 0.0
    text_slope: float = 1.0
    text_bar: float = -0.05

    def judge(self, probe: Probe, comparison: Comparison, shelf: Shelf, everyday: Floats) -> Mask:
        """For each of the probe's photos or passages, whether anything on the shelf is close."""
        best, usual = best_cosines(probe, comparison, shelf, everyday)
        if probe.side == "text":
            return np.asarray(best - self.text_slope * usual > self.text_bar)
        twin = shelf.best(comparison.plain, Kind.PHOTO).max(axis=1) > _SAME_SCENE
        return np.asarray(twin | (best - self.photo_slope * usual > self.photo_bar))


def best_cosines(
    probe: Probe, comparison: Comparison, shelf: Shelf, everyday: Floats
) -> tuple[Floats, Floats]:
    """Each query's best cosine to any text on the shelf, and to any everyday subject."""
    best = shelf.best(comparison.plain, Kind.TITLE, Kind.FACTS, *PROSE).max(axis=1)
    return best, (probe.raw @ everyday.T).max(axis=1)
