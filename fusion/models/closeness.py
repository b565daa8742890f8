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
    """The margin that a query of each side must pass. Unfitted, it must beat the everyday."""

    photo: float = 0.0
    text: float = 0.0

    def judge(self, probe: Probe, comparison: Comparison, shelf: Shelf, everyday: Floats) -> Mask:
        """For each of the probe's photos or passages, whether anything on the shelf is close."""
        margin = margins(probe.raw, comparison.plain, shelf, everyday)
        if probe.side == "text":
            return margin > self.text
        twin = shelf.best(comparison.plain, Kind.PHOTO).max(axis=1) > _SAME_SCENE
        return np.asarray(twin | (margin > self.photo))


def margins(queries: Floats, cosines: Floats, shelf: Shelf, everyday: Floats) -> Floats:
    """Each query's best cosine to any text on the shelf, less its best to any everyday subject."""
    best = shelf.best(cosines, Kind.TITLE, Kind.FACTS, *PROSE).max(axis=1)
    return np.asarray(best - (queries @ everyday.T).max(axis=1))


def fit_bar(related: Floats, unrelated: Floats) -> float:
    """The margin at which related and unrelated queries are equally often misjudged."""
    bars = np.linspace(unrelated.min(), related.max(), 1000)[:, None]
    errors = np.maximum((related <= bars).mean(axis=1), (unrelated > bars).mean(axis=1))
    return float(np.median(bars[errors == errors.min()]))
