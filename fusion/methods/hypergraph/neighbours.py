"""Each node's nearest neighbours in one modality, by FAISS, kept exact as nodes come and go."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import faiss
import numpy as np

from fusion.reports.arrays import Floats, Integers, Mask

NOBODY = -1
"""Fills the places for which there is no neighbour."""


@dataclass(frozen=True)
class Neighbours:
    """`nodes[i]` are the k nearest to node i, nearest first and without i itself.

    A node that is not `present` lacks the modality: it has no neighbours and is nobody's.

    >>> Neighbours.of(np.array([[0], [1], [5]], np.float32), k=1).nodes.ravel().tolist()
    [1, 0, 1]
    """

    rows: Floats
    present: Mask
    nodes: Integers
    distances: Floats
    """Squared Euclidean, and infinite beside NOBODY."""

    @classmethod
    def of(cls, rows: Floats, k: int, present: Mask | None = None) -> Self:
        """From rows (nodes, width), all present unless told otherwise."""
        empty = cls(rows[:0], np.empty(0, np.bool_), *_vacant(0, k))
        return empty.extended(rows, np.ones(len(rows), np.bool_) if present is None else present)

    def search(self, rows: Floats, present: Mask, skipped: Integers) -> tuple[Integers, Floats]:
        """The neighbours of other rows and their distances, each leaving out one `skipped` node."""
        k = self.nodes.shape[1]
        nodes, distances = _vacant(len(rows), k)
        found, apart = _nearest(rows[present], *self._candidates, k + 1)
        apart[found == skipped[present, None]] = np.inf
        nodes[present], distances[present] = _closest(found, apart, k)
        return nodes, distances

    def extended(self, rows: Floats, present: Mask) -> Self:
        """With more nodes at the end. Old nodes are compared with the new ones alone."""
        old, k = self.nodes.shape
        nodes, distances = _vacant(old + len(rows), k)
        added = old + np.flatnonzero(present)
        asking, old_rows = self._candidates
        found, apart = _nearest(old_rows, added, rows[present], k)
        nodes[asking], distances[asking] = _closest(
            np.hstack([self.nodes[asking], found]), np.hstack([self.distances[asking], apart]), k
        )
        rows, present = np.vstack([self.rows, rows]), np.append(self.present, present)
        return type(self)(rows, present, nodes, distances)._searching_again(added)

    def without(self, gone: Mask) -> Self:
        """The other nodes, renumbered in order. Only those that lost a neighbour search again."""
        bereft = np.append(gone, False)[self.nodes[~gone]].any(axis=1)
        renumbered = np.append(np.cumsum(~gone) - 1, NOBODY)[self.nodes[~gone]]
        kept = type(self)(self.rows[~gone], self.present[~gone], renumbered, self.distances[~gone])
        return kept._searching_again(np.flatnonzero(bereft))

    def _searching_again(self, asking: Integers) -> Self:
        found = self.search(self.rows[asking], self.present[asking], asking)
        self.nodes[asking], self.distances[asking] = found
        return self

    @cached_property
    def _candidates(self) -> tuple[Integers, Floats]:
        rows = self.rows if self.present.all() else self.rows[self.present]
        return np.flatnonzero(self.present), np.ascontiguousarray(rows)


def _vacant(count: int, k: int) -> tuple[Integers, Floats]:
    return np.full((count, k), NOBODY), np.full((count, k), np.inf, np.float32)


def _nearest(queries: Floats, nodes: Integers, rows: Floats, k: int) -> tuple[Integers, Floats]:
    if not len(queries) or not len(rows):
        return _vacant(len(queries), k)
    distances, places = faiss.knn(queries, rows, k)
    return nodes[places], np.where(places < 0, np.inf, distances)


def _closest(nodes: Integers, distances: Floats, k: int) -> tuple[Integers, Floats]:
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    distances = np.take_along_axis(distances, order, 1)
    return np.where(np.isinf(distances), NOBODY, np.take_along_axis(nodes, order, 1)), distances
