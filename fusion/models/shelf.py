"""The vectors of many reports in one array, so that they are scored in one product."""

from collections.abc import Sequence

import numpy as np
import torch

from fusion.reports.arrays import Floats, Integers
from fusion.reports.encoding import PIECE, Encoding, Kind, wholes

PROSE: tuple[Kind, ...] = (Kind.CAUSE, Kind.TEXT, Kind.CAPTION)
ABSENT = -np.inf


class Shelf:
    """Row i of `vectors` is `pieces[i]` of report `owners[i]`."""

    def __init__(self, encodings: Sequence[Encoding]) -> None:
        self.size = len(encodings)
        self.pieces = np.frombuffer(b"".join(e.pieces.tobytes() for e in encodings), PIECE)
        self.vectors = torch.from_numpy(np.concatenate([e.vectors for e in encodings]))
        self.owners = np.repeat(np.arange(self.size), [len(e.pieces) for e in encodings])
        self._rows: dict[tuple[Kind, ...], Integers] = {}

    def rows_of(self, *kinds: Kind) -> Integers:
        """The rows of these kinds. A photo counts by its whole, not its regions."""
        if kinds not in self._rows:
            self._rows[kinds] = wholes(self.pieces, *kinds)
        return self._rows[kinds]

    def counts(self, *kinds: Kind) -> Integers:
        """How many of these kinds each report has."""
        return np.bincount(self.owners[self.rows_of(*kinds)], minlength=self.size)

    def scores(self, queries: Floats) -> Floats:
        """Inner products (queries, rows), in half precision: converting would take longer."""
        return np.asarray((self.vectors @ torch.from_numpy(queries).half().T).float().numpy().T)

    def sums(self, values: Floats, *kinds: Kind) -> Floats:
        """For each report, the sum of `values` (rows, width) over its rows of these kinds."""
        rows = self.rows_of(*kinds)
        total = torch.zeros(self.size, values.shape[1])
        total.index_add_(0, torch.from_numpy(self.owners[rows]), torch.from_numpy(values[rows]))
        return np.asarray(total.numpy())

    def best(self, scores: Floats, *kinds: Kind, count: int = 1) -> Floats:
        """The mean of each report's `count` best distinct scores (queries, reports), or ABSENT."""
        means = np.full((len(scores), self.size), ABSENT, np.float32)
        if not len(rows := self.rows_of(*kinds)):
            return means
        counts = self.counts(*kinds)
        owners, counts = counts.nonzero()[0], counts[counts > 0]
        starts, left = counts.cumsum() - counts, scores[:, rows]
        tops = [np.maximum.reduceat(left, starts, axis=1)]
        for _ in range(1, count):
            left[left == tops[-1].repeat(counts, axis=1)] = ABSENT
            tops.append(np.maximum.reduceat(left, starts, axis=1))
        means[:, owners] = np.mean(tops, axis=0, where=np.isfinite(tops)) if count > 1 else tops[0]
        return means
