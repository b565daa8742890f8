"""A library's hypergraph: for each report and modality, one hyperedge of it and its neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fusion.methods.hypergraph.neighbours import NOBODY, Neighbours
from fusion.methods.hypergraph.operators import Hypergraph, Operator
from fusion.models.hypergraph.features import Features
from fusion.reports.arrays import Floats, Integers
from fusion.reports.modalities import MODALITIES, Modality
from fusion.store.index import VectorIndex

MOST_NEIGHBOURS = 12
EDGE_WEIGHTS: dict[Modality, float] = {"photo": 1.0, "text": 1.0, "facts": 0.25}
_ROW_WEIGHTS: dict[Modality, float] = {"photo": 1.0, "text": 1.0, "facts": 0.5}
_TABLE = Neighbours.__match_args__
ARRAYS = ("numbers", "kinds", *(f"{m}.{name}" for m in MODALITIES for name in _TABLE))
"""The names of a graph's `arrays`."""

Subject: TypeAlias = int | np.integer[Any] | Features
"""A node, or the features of one query."""


@dataclass(frozen=True)
class Graph:
    """Nodes are places, from zero. `numbers[node]` is what the caller knows that report by."""

    numbers: Integers
    kinds: Integers
    tables: Mapping[Modality, Neighbours]

    @classmethod
    def of(cls, features: Features, numbers: Integers | None = None) -> Self:
        """By exact search, whose time grows with the square of the number of reports."""
        tables = {
            m: Neighbours.of(features.rows[m], MOST_NEIGHBOURS, features.has(m)) for m in MODALITIES
        }
        return cls(np.arange(len(features)) if numbers is None else numbers, features.kinds, tables)

    def __len__(self) -> int:
        return len(self.numbers)

    def extended(self, features: Features, numbers: Integers) -> Self:
        """With more reports at the end. One whose number is already here replaces the old."""
        old = self.without(numbers)
        tables = {m: t.extended(features.rows[m], features.has(m)) for m, t in old.tables.items()}
        kinds = np.append(old.kinds, features.kinds)
        return type(self)(np.append(old.numbers, numbers), kinds, tables)

    def without(self, numbers: Integers) -> Self:
        """Without the reports of these numbers. Later nodes move up."""
        if not (gone := np.isin(self.numbers, numbers)).any():
            return self
        tables = {modality: table.without(gone) for modality, table in self.tables.items()}
        return type(self)(self.numbers[~gone], self.kinds[~gone], tables)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that `from_arrays` needs."""
        return {"numbers": self.numbers, "kinds": self.kinds} | {
            f"{modality}.{name}": np.ascontiguousarray(getattr(table, name))
            for modality, table in self.tables.items()
            for name in _TABLE
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The graph that gave these `arrays`."""
        tables = {m: Neighbours(*(arrays[f"{m}.{name}"] for name in _TABLE)) for m in MODALITIES}
        return cls(arrays["numbers"], arrays["kinds"], tables)

    @property
    def features(self) -> Features:
        """Of all nodes."""
        return Features({modality: t.rows for modality, t in self.tables.items()}, self.kinds)

    @cached_property
    def hypergraph(self) -> Hypergraph:
        """The modalities' hyperedges, concatenated."""
        parts = [Hypergraph.of_neighbours(self.tables[m].nodes) for m in MODALITIES]
        return Hypergraph.concatenated(parts, [EDGE_WEIGHTS[m] for m in MODALITIES])

    @cached_property
    def _indexes(self) -> dict[Modality, tuple[Integers, VectorIndex]]:
        """The nodes that have each modality, and their rows, for one query at a time."""
        return {
            m: (np.flatnonzero(t.present), VectorIndex(t.rows[t.present].astype(np.float16)))
            for m, t in self.tables.items()
        }

    def neighbours(
        self, subject: Subject, modality: Modality, k: int = MOST_NEIGHBOURS
    ) -> tuple[Integers, Floats]:
        """The other nodes of the subject's hyperedge, nearest first, and their cosines to it."""
        table = self.tables[modality]
        if isinstance(subject, Features):
            row, (present, index) = subject.rows[modality], self._indexes[modality]
            nodes = present[index.nearest(row, k if row.any() else 0)]
            return nodes, table.rows[nodes] @ row[0]
        nodes, distances = table.nodes[subject], table.distances[subject]
        real = nodes != NOBODY
        return nodes[real][:k], 1 - distances[real][:k] / 2

    def around(self, subject: Subject) -> Integers:
        """The neighbours (1, modalities, k) of one subject."""
        members = np.full((1, len(MODALITIES), MOST_NEIGHBOURS), NOBODY)
        for row, modality in zip(members[0], MODALITIES, strict=True):
            nodes, _ = self.neighbours(subject, modality)
            row[: len(nodes)] = nodes
        return members

    def members(self, nodes: Integers) -> Integers:
        """The neighbours (nodes, modalities, k) of nodes."""
        return np.stack([self.tables[m].nodes[nodes] for m in MODALITIES], axis=1)

    def search(self, queries: Features, skipped: Integers | None = None) -> Integers:
        """The neighbours (queries, modalities, k) of queries, each without its `skipped` node."""
        skipped = np.full(len(queries), NOBODY) if skipped is None else skipped
        found = [
            self.tables[m].search(queries.rows[m], queries.has(m), skipped)[0] for m in MODALITIES
        ]
        return np.stack(found, axis=1)

    def propagated(self, subjects: Features, members: Integers, operator: Operator) -> Floats:
        """One hop, over each subject's own hyperedges, so that nodes and queries are alike."""
        weights = np.array([EDGE_WEIGHTS[m] for m in MODALITIES], np.float32)
        itself, others = self.hypergraph.join(members, weights, operator)
        real = members != NOBODY
        starts = np.append(0, real.sum(axis=(1, 2)).cumsum())
        shares = sparse.csr_array((others[real], members[real], starts), (len(members), len(self)))
        rows = {
            m: itself[:, None] * subjects.rows[m] + shares @ t.rows for m, t in self.tables.items()
        }
        return side_by_side(Features(rows, subjects.kinds))


def side_by_side(features: Features) -> Floats:
    """The paper's X."""
    return np.hstack([_ROW_WEIGHTS[m] * features.rows[m] for m in MODALITIES])
