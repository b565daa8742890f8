"""The reports whose vectors FAISS finds near enough to a query to be scored in full."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fusion.devices.record import note
from fusion.models.fused import Probe, Side
from fusion.models.ranking import foretold, fused_query
from fusion.reports.arrays import Floats, Integers, Mask
from fusion.search.index import Index
from fusion.search.methods import LIKENESS_OF_REPORTS, weights_of
from fusion.search.spaces import SpaceIndex

CANDIDATES = 200
_ENOUGH_FOR: Mapping[Side, int] = {"photo": 200_000, "text": 70_000}
"""Reports. Among more, the best lie closer together, and the candidates grow with the root."""
_FORETOLD_FOR_EACH = 4


def candidates_among(reports: int, probes: Sequence[Probe], usual: int) -> int:
    """How many to score in full."""
    crowding = [reports / _ENOUGH_FOR[probe.side] for probe in probes]
    return int(usual * max([1, *crowding]) ** 0.5)


@dataclass(frozen=True)
class VectorSearch:
    """A query's `probes`, and the fused embedding of any report to be `like`, before an index."""

    index: Index
    space: SpaceIndex | None
    method: str
    probes: Sequence[Probe]
    like: Floats | None

    def nearest(self, count: int, allowed: Mask, agreeing: Mask | None) -> Integers:
        """Rows of the index: by the whole query, also among the `agreeing`, and by any part."""
        searched = self.space.vectors if self.space else self.index.fused
        vector = self.space.query(self.probes, self.like) if self.space else self._fused()
        photos = sum(len(probe.raw) for probe in self.probes if probe.side == "photo")
        if photos and self.method == "fused":
            near = searched.nearest(vector, _FORETOLD_FOR_EACH * count, allowed)
            appeals = photos**0.5 * self.index.appeals[near]
            guesses = foretold(vector, self.index.profiles.fused[near], appeals)
            rows = [near[np.argsort(-guesses)[:count]]]
        else:
            rows = [searched.nearest(vector, count, allowed)]
        note("index", str(searched))
        if agreeing is not None:
            rows.append(searched.nearest(vector, count // 2, allowed & agreeing))
        for probe in [] if self.space else self.probes:
            each = max(1, count // (4 * len(probe.raw)))
            rows.append(self.index.sections.nearest(probe.white, each, allowed))
            rows.append(self.index.photos.nearest(probe.likeness, each, allowed))
        return np.concatenate(rows)

    def _fused(self) -> Floats:
        model = self.index.model
        vectors = [fused_query(p, weights_of(self.method, model, p.side)) for p in self.probes]
        vectors += [] if self.like is None else [LIKENESS_OF_REPORTS * self.like]
        return np.asarray(np.sum(vectors, axis=0))
