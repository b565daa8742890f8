"""Propagation over a hypergraph, from nodes to hyperedges and back: no N x N matrix is formed.

spectral:  A = Dv^-1/2 H W De^-1 H' Dv^-1/2
spatial:   A = Dv^-1   H W De^-1 H'
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

from fusion.methods.hypergraph.neighbours import NOBODY
from fusion.reports.arrays import Floats, Integers

Operator: TypeAlias = Literal["spectral", "spatial"]
OPERATORS: tuple[Operator, ...] = ("spectral", "spatial")
_POWERS: dict[Operator, tuple[float, float]] = {"spectral": (-0.5, -0.5), "spatial": (-1.0, 0.0)}
"""Of a node's degree, when it receives and when it sends."""


@dataclass(frozen=True)
class Hypergraph:
    """The incidence matrix H (nodes, hyperedges) and the diagonal of W.

    >>> graph = Hypergraph.of_edges(3, members=np.array([0, 1]), starts=np.array([0, 2]))
    >>> graph.propagate(np.array([[2.0], [4.0], [9.0]]), "spatial").ravel().tolist()
    [3.0, 3.0, 9.0]
    """

    incidence: sparse.csr_array
    weights: Floats

    @classmethod
    def of_edges(cls, size: int, members: Integers, starts: Integers) -> Self:
        """Hyperedge j is `members[starts[j]:starts[j + 1]]`, with weight one."""
        ones = np.ones(len(members), np.float32)
        incidence = sparse.csc_array((ones, members, starts), (size, len(starts) - 1))
        return cls(incidence.tocsr(), np.ones(len(starts) - 1, np.float32))

    @classmethod
    def of_neighbours(cls, neighbours: Integers) -> Self:
        """One hyperedge for each node that has neighbours (nodes, k): itself and them."""
        members = np.column_stack([np.arange(len(neighbours)), neighbours])
        members = members[neighbours[:, 0] != NOBODY]
        real = members != NOBODY
        return cls.of_edges(len(neighbours), members[real], np.append(0, real.sum(1).cumsum()))

    @classmethod
    def concatenated(cls, parts: Sequence[Self], weights: Sequence[float] | None = None) -> Self:
        """The hyperedges of several modalities side by side, each modality with its weight."""
        scaled = [p.weights * w for p, w in zip(parts, weights or [1] * len(parts), strict=True)]
        return cls(sparse.hstack([p.incidence for p in parts], "csr"), np.concatenate(scaled))

    @cached_property
    def degrees(self) -> Floats:
        """The diagonal of Dv."""
        return np.asarray(self.incidence @ self.weights)

    def factors(self, operator: Operator) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Two sparse matrices whose product is A. A node in no hyperedge keeps its own row."""
        alone = np.flatnonzero(self.degrees == 0)
        loops = self.of_edges(len(self.degrees), alone, np.arange(len(alone) + 1))
        whole = self.concatenated([self, loops])
        receiving, sending = (whole.degrees[:, None] ** power for power in _POWERS[operator])
        shares = whole.weights / whole.incidence.sum(axis=0)
        return (whole.incidence * receiving * shares).tocsr(), (whole.incidence * sending).T.tocsr()

    def propagate(self, rows: Floats, operator: Operator, hops: int = 1) -> Floats:
        """A^hops X."""
        to_nodes, to_edges = self.factors(operator)
        for _ in range(hops):
            rows = to_nodes @ (to_edges @ rows)
        return rows

    def join(
        self, neighbours: Integers, weights: Floats, operator: Operator
    ) -> tuple[Floats, Floats]:
        """The rows of A for newcomers, each in a hyperedge of its own for every modality.

        `neighbours` is (newcomers, modalities, k), and `weights` has one for each modality. Gives
        the entry for the newcomer itself, and those for its neighbours in their shape. Newcomers
        do not see one another, and the hypergraph stays as it is.
        """
        real = neighbours != NOBODY
        edges = weights * real.any(axis=2)
        degree = edges.sum(axis=1)
        shares = edges / (1 + real.sum(axis=2, dtype=np.float32))
        receiving, sending = _POWERS[operator]
        degrees = np.ones(neighbours.shape, np.float32)
        joins = (neighbours[..., None, None] == neighbours[:, None, None]).any(axis=4)
        gained = (joins * edges[:, None, None]).sum(axis=3)
        degrees[real] = self.degrees[neighbours[real]] + gained[real]
        safe = np.where(degree > 0, degree, 1)
        others = real * (shares * safe[:, None] ** receiving)[..., None] * degrees**sending
        return np.where(degree > 0, shares.sum(axis=1) / safe, 1), others
