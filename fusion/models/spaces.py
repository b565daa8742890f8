"""DPLSC and CCA as spaces to search, each with a view of photos, of text and of facts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch

from fusion.methods.correlation import SharedSpace
from fusion.models.fused import Probe
from fusion.models.space import product
from fusion.reports.arrays import Floats, Halves, unit
from fusion.store.weights import load_weights, save_weights

SPACE_FILES = {"dplsc": "dplsc.safetensors", "cca": "cca.safetensors"}
"""By method: its name in a library's folder, and among the assets."""
VIEWS = ("photo", "text", "facts")
_EMPHASIS = 0.25
_MAPPED_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Agreement:
    """How two modalities agree on reports that the space was not fitted to."""

    pair: tuple[str, str]
    correlations: Floats
    """Pearson's r in each component."""
    reports: int
    fits: int = 1
    """If several, it is the mean over spaces that were each fitted without some of the reports."""


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """It reads what the index already holds, so no report's vectors are read or encoded again."""

    model: SharedSpace
    agreements: tuple[Agreement, ...] = ()
    """A pair that too few held-out reports have is missing."""

    def of_probe(self, probe: Probe) -> Floats:
        """A unit vector for each of a query's photos or passages."""
        return self._points(probe.white if probe.side == "photo" else probe.rrf, probe.side)

    def of_reports(self, fused: Floats | Halves) -> Floats:
        """A unit vector for each fused embedding, whose dense part is read as text."""
        dense = torch.from_numpy(fused)[:, : self.model.widths[VIEWS.index("text")]]
        parts = dense.split(_MAPPED_AT_ONCE)
        return np.concatenate([self._points(part.float().numpy(), "text") for part in parts])

    def cosines(self, probe: Probe, fused: Floats | Halves) -> Floats:
        """(queries, reports)."""
        return product(self.of_probe(probe), self.of_reports(fused).T)

    def save(self, path: Path) -> None:
        """Atomically, with the matrices in half precision."""
        state = self.model.state()
        arrays = {name: a.astype(np.float16) if a.ndim == 2 else a for name, a in state.items()}
        measured = [
            (one.pair, one.correlations.tolist(), one.reports, one.fits) for one in self.agreements
        ]
        save_weights(path, arrays, "agreements", measured)

    @classmethod
    def load(cls, path: Path) -> Self:
        """What `save` wrote."""
        state, measured = load_weights(path, "agreements")
        agreements = (Agreement(tuple(p), np.array(r, np.float32), *n) for p, r, *n in measured)
        return cls(SharedSpace.from_state(state), tuple(agreements))

    def _points(self, rows: Floats, view: str) -> Floats:
        return unit(product(self.model.transform_view(rows, VIEWS.index(view)), self._turn))

    @cached_property
    def _turn(self) -> Floats:
        """A component counts for more, the better the views agree in it.

        The rotation changes no cosine. It spreads the few strong components over every number,
        so that a large index, which first scans only the signs, misses less.
        """
        size = self.model.n_components
        rotation, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))
        emphasis = self.model.spectrum.clip(min=0) ** _EMPHASIS
        return np.asarray(emphasis[:, None] * rotation, np.float32)
