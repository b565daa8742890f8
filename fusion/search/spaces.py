"""A library's reports in the DPLSC or CCA space, indexed when a search first asks for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fusion.models.fused import Probe
from fusion.models.space import product
from fusion.models.spaces import SearchSpace
from fusion.reports.arrays import Floats, Halves, Integers
from fusion.search.index import Index
from fusion.store.index import VectorIndex


@dataclass(frozen=True, eq=False)
class SpaceIndex:
    """`points` and `vectors` have a row for each of `source`."""

    space: SearchSpace
    source: Index
    points: Halves
    vectors: VectorIndex

    @classmethod
    def current(cls, space: SearchSpace, source: Index, known: Self | None) -> Self:
        """Only the reports that the `known` one lacks are mapped."""
        points = np.empty((len(source.numbers), space.model.n_components), np.float16)
        kept = np.zeros(len(points), bool)
        if known and known.space is space and known.source.model is source.model:
            if known.source is source:
                return known
            kept[:] = known.source.holds(source.numbers, source.stamps)
            points[kept] = known.points[known.source.numbers.searchsorted(source.numbers[kept])]
        if not kept.all():
            points[~kept] = space.of_reports(source.profiles.fused[~kept])
        return cls(space, source, points, VectorIndex(points))

    def query(self, probes: Sequence[Probe], like: Floats | None) -> Floats:
        """One vector for all of a query's parts, which add up as their scores do."""
        parts = [self.space.of_probe(probe) for probe in probes]
        parts += [] if like is None else [self.space.of_reports(like)]
        scaled = np.concatenate([part / len(part) ** 0.5 for part in parts])
        return np.asarray(scaled.sum(axis=0, keepdims=True), np.float32)

    def cosines(self, queries: Floats, rows: Integers) -> Floats:
        """(queries, rows), of queries that are in the space already."""
        return product(queries, self.points[rows].astype(np.float32).T)
