"""The layered hypernetwork, which generates the words of one modality from those of another.

Kang Juan and Wang Chuanjian, "Cross-modal association learning based on high-order relations
between modalities" (in Chinese). docs/methods/lsn.md says which formulas are our own reading.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from fusion.methods.hypernetwork import EMPTY, Hypernetwork, draw

_QUERIES_AT_ONCE = 64


class LSN:
    """A hypernetwork for each of two modalities, under one whose hyperedges join theirs.

    Views are sparse (n, p) and (n, q) levels from 0 to 2. Each modality draws `draws` hyperedges of
    up to `orders` vertices from every sample, and for `rounds` rounds replaces the lightest share
    `replacement` of them. Each hyperedge of the first view is then joined to `combinations` of the
    second from the same sample, and the lightest share of those is dropped. For a query Q,

        score(i) = sum over e that meet Q of  level(i, e)^power * firing(e)
        firing(e) = weight(e) * |Q & e|^sharpness / (penalty * |Q - e| + 1)

    `sharpness` 0 is the paper's. A query may hold a word in part: sizes are sums of its values.

    >>> terms, visual = csr_array([[1, 0], [0, 1]]), csr_array([[1, 1, 0], [0, 0, 2]])
    >>> generated, _ = LSN().fit([terms, visual]).generate([None, csr_array([[0, 0, 1]])])
    >>> (generated > 0).tolist()
    [[False, True]]
    """

    layers: list[Hypernetwork]
    joint: Hypernetwork
    widths: tuple[int, int]

    def __init__(
        self,
        orders: tuple[int, int] = (3, 3),
        combinations: int = 2,
        replacement: float = 0.1,
        rounds: int = 3,
        penalty: float = 0.5,
        power: float = 2,
        sharpness: float = 0,
        seed: int = 0,
    ) -> None:
        if min(*orders, combinations) < 1 or not 0 <= replacement < 1:
            raise ValueError(
                f"Orders {orders} and combinations {combinations} must be at least 1, "
                f"and replacement {replacement} at least 0 and below 1."
            )
        self.orders = orders
        self.combinations = combinations
        self.replacement = replacement
        self.rounds = rounds
        self.penalty = penalty
        self.power = power
        self.sharpness = sharpness
        self.seed = seed

    def fit(self, views: Sequence[csr_array], draws: int | NDArray[np.int64] = 20) -> Self:
        """`draws` may differ by sample. A sample that lacks either modality gives no hyperedge."""
        first, second = _checked(views)
        paired = (np.diff(first.indptr) > 0) & (np.diff(second.indptr) > 0)
        counts = draws * paired
        sources = np.repeat(np.arange(len(counts)), counts)
        if not len(sources):
            raise ValueError("No sample has words in both views.")
        random = np.random.default_rng(self.seed)
        self.layers = [
            self._first_layer(view, sources, order, random)
            for view, order in zip((first, second), self.orders, strict=True)
        ]
        left = np.repeat(np.arange(len(sources)), self.combinations)
        right = (counts.cumsum() - counts)[sources[left]] + random.integers(counts[sources[left]])
        partners = self.layers[1].vertices[right]
        partners[partners != EMPTY] += 2 * first.shape[1]
        joined = np.hstack([self.layers[0].vertices[left], partners])
        joint = Hypernetwork.weighed(joined, hstack([first, second], format="csr"))
        kept = joint.without(joint.lightest(self.replacement, random))
        return self.restore(kept, (first.shape[1], second.shape[1]))

    def restore(self, joint: Hypernetwork, widths: tuple[int, int]) -> Self:
        """Answer from a second layer, which is all of a fit that needs saving."""
        self.joint, self.widths = joint, widths
        self._weights = joint.weights
        self._members = joint.levels(sum(widths))
        self._incidence = self._members.sign().T.tocsr()
        self._members.data **= self.power
        return self

    def generate(self, queries: Sequence[csr_array | None]) -> list[NDArray[np.float32]]:
        """The score of every word of each view, (m, p) and (m, q). A view may be None."""
        query = self._joined(queries)
        starts = range(0, query.shape[0], _QUERIES_AT_ONCE)
        parts = [self.gather(self._fire(query[at : at + _QUERIES_AT_ONCE])) for at in starts]
        return [np.concatenate(view) for view in zip(*parts, strict=True)]

    def gather(self, fired: csr_array) -> list[NDArray[np.float32]]:
        """What `generate` gives, from what `firing` gave."""
        return np.hsplit((fired @ self._members).toarray(), [self.widths[0]])

    def firing(self, queries: Sequence[csr_array | None]) -> csr_array:
        """How strongly each query sets off each hyperedge of `joint`, as sparse (m, edges)."""
        return self._fire(self._joined(queries))

    def _fire(self, query: csr_array) -> csr_array:
        fired = query @ self._incidence
        shared = fired.data
        missed = np.repeat(query.sum(axis=1), np.diff(fired.indptr)) - shared
        fit = shared**self.sharpness / (self.penalty * missed + 1)
        fired.data = self._weights[fired.indices] * fit
        return fired

    def _joined(self, queries: Sequence[csr_array | None]) -> csr_array:
        rows = next(query.shape[0] for query in queries if query is not None)
        views = [
            csr_array((rows, width), dtype=np.float32) if query is None else query
            for query, width in zip(queries, self.widths, strict=True)
        ]
        if (widths := tuple(view.shape[1] for view in views)) != self.widths:
            raise ValueError(f"The queries have widths {widths}, not the fitted {self.widths}.")
        joined = hstack(views, format="csr", dtype=np.float32)
        # Against wider indices, scipy would convert those of every hyperedge on every query.
        joined.indices, joined.indptr = joined.indices.astype("i4"), joined.indptr.astype("i4")
        return joined

    def _first_layer(
        self, view: csr_array, sources: NDArray[np.int64], order: int, random: np.random.Generator
    ) -> Hypernetwork:
        layer = Hypernetwork.weighed(draw(view, sources, order, random), view)
        for _ in range(self.rounds):
            light = layer.lightest(self.replacement, random)
            new = Hypernetwork.weighed(draw(view, sources[light], order, random), view)
            layer = layer.replacing(light, new)
        return layer


def _checked(views: Sequence[csr_array]) -> list[csr_array]:
    shapes = [view.shape for view in views]
    if len(shapes) != 2 or shapes[0][0] != shapes[1][0]:
        raise ValueError(f"LSN needs two views with the same rows, not shapes {shapes}.")
    copies = [csr_array(view, copy=True) for view in views]
    for view in copies:
        view.sum_duplicates()
        view.eliminate_zeros()
        if not np.isin(view.data, (1, 2)).all():
            raise ValueError("Levels are 0, 1 or 2: pass other values through three_levels.")
    return copies
