"""A hypernetwork: weighted combinations of attribute values that were seen together.

Samples are sparse rows of levels 0, 1 and 2. A vertex is an attribute at level 1 or 2, numbered
2 * attribute + level - 1, and a hyperedge is a row of vertices.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Vertices: TypeAlias = NDArray[np.int32]

EMPTY = -1
"""Fills the row of a hyperedge whose order is below the highest."""

_BLOCK = 1 << 16


def three_levels(values: csr_array) -> csr_array:
    """0 where a value is absent, 2 above the mean of its row's other-than-zero values, else 1."""
    levels = csr_array(values, dtype=np.float64, copy=True)
    levels.eliminate_zeros()
    sizes = np.diff(levels.indptr)
    means = np.repeat(levels.sum(axis=1) / np.maximum(sizes, 1), sizes)
    levels.data = 1 + (levels.data > means * (1 + 1e-6)).astype(np.uint8)
    return levels


def draw(
    samples: csr_array, sources: NDArray[np.int64], order: int, random: np.random.Generator
) -> Vertices:
    """A hyperedge from each of the rows `sources`. A vertex drawn twice lowers the order."""
    sizes = np.diff(samples.indptr)[sources, None]
    places = samples.indptr[sources, None] + random.integers(sizes, size=(len(sources), order))
    vertices = np.sort(_vertices(samples)[places], axis=1)
    vertices[:, 1:][vertices[:, 1:] == vertices[:, :-1]] = EMPTY
    return vertices


@dataclass(frozen=True)
class Hypernetwork:
    """Hyperedges (edges, highest order), and how many of the training samples match each.

    >>> samples = csr_array([[1, 2, 0], [1, 2, 1], [1, 1, 1]])
    >>> Hypernetwork.weighed(np.array([[0, 3], [0, EMPTY]]), samples).matches.tolist()
    [2, 3]
    """

    vertices: Vertices
    matches: NDArray[np.int32]

    @classmethod
    def weighed(cls, vertices: Vertices, samples: csr_array) -> Self:
        """Count the samples that hold every vertex of a hyperedge, 64 samples to an operation."""
        holders = _holders(samples)
        matches = np.empty(len(vertices), np.int32)
        step = max(1, _BLOCK // holders.shape[1])
        for start in range(0, len(vertices), step):
            first, *others = vertices[start : start + step].T
            common = holders[first]
            for column in others:
                common &= holders[column]
            matches[start : start + step] = np.bitwise_count(common).sum(axis=1, dtype=np.int32)
        return cls(vertices, matches)

    @property
    def weights(self) -> NDArray[np.float32]:
        """1 / (matches + order): what few samples share weighs most."""
        return np.asarray(1 / (self.matches + (self.vertices != EMPTY).sum(axis=1)), np.float32)

    def lightest(self, share: float, random: np.random.Generator) -> NDArray[np.int64]:
        """The numbers of that share of the hyperedges. Chance settles ties."""
        shuffled = random.permutation(len(self.vertices))
        ranked = shuffled[np.argsort(self.weights[shuffled], kind="stable")]
        return ranked[: int(share * len(ranked))]

    def replacing(self, edges: NDArray[np.int64], new: "Hypernetwork") -> Self:
        vertices, matches = self.vertices.copy(), self.matches.copy()
        vertices[edges], matches[edges] = new.vertices, new.matches
        return type(self)(vertices, matches)

    def without(self, edges: NDArray[np.int64]) -> Self:
        return type(self)(np.delete(self.vertices, edges, axis=0), np.delete(self.matches, edges))

    def levels(self, attributes: int) -> csr_array:
        """The hyperedges as rows of levels, as samples are."""
        present = self.vertices != EMPTY
        columns, upper = np.divmod(self.vertices[present], 2)
        starts = np.r_[0, present.sum(axis=1).cumsum()].astype(np.int32)
        shape = (len(self.vertices), attributes)
        return csr_array((upper.astype(np.float32) + 1, columns, starts), shape)


def _vertices(samples: csr_array) -> Vertices:
    return np.asarray(2 * samples.indices + samples.data - 1, np.int32)


def _holders(samples: csr_array) -> NDArray[np.uint64]:
    """For each vertex, a bit for each sample that holds it. The last row, `EMPTY`'s, has all."""
    count, attributes = samples.shape
    rows = np.repeat(np.arange(count), np.diff(samples.indptr))
    rows = np.r_[rows, np.arange(count)]
    vertices = np.r_[_vertices(samples), np.full(count, EMPTY)]
    bits = np.zeros((2 * attributes + 1, -(-count // 64)), np.uint64)
    np.bitwise_or.at(bits, (vertices, rows // 64), np.uint64(1) << (rows % 64).astype(np.uint64))
    return bits
