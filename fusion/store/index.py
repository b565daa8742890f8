"""Nearest vectors by inner product, through FAISS."""

import math
import os

import faiss
import numpy as np
import torch
from torch import Tensor

from fusion.devices import gpu
from fusion.devices.threads import on_a_core_each, one_openmp_thread
from fusion.reports.arrays import Floats, Halves, Integers, Mask, unit
from fusion.store.gpu_index import GpuIndex
from fusion.store.signs import BITS, SignIndex

MOST_EXACT = 3000
MOST_TO_A_CORE = 150_000
_NUMBERS_SHORTLISTED = 800_000
"""Narrow vectors have fewer signs to tell them apart, so more of them make the shortlist."""
_SHORTLISTED_FOR_EACH = 4
_SHARE_SHORTLISTED = 0.015
_GATHERED_AT_ONCE = 1024
_MARGIN = 50


class VectorIndex:
    """Exact where few vectors are allowed, or on the GPU. Otherwise their signs pick a shortlist.

    A GPU index ignores ID selectors without a word, so filtered searches stay on the processor.
    """

    def __init__(self, vectors: Halves) -> None:
        self._vectors = vectors
        is_large = len(vectors) > MOST_EXACT and vectors.shape[1] % BITS == 0
        cores = min(math.ceil(len(vectors) / MOST_TO_A_CORE), os.cpu_count() or 1)
        shards = cores if is_large else 0
        self._signs = [SignIndex(vectors[first::shards]) for first in range(shards)]
        """Rows are dealt out in turn, so that a run of like ones is spread over all."""
        self._gpu = GpuIndex.of(vectors)

    def __str__(self) -> str:
        """Where and how it searches."""
        kind = "a sign-bit scan with exact rescoring" if self._signs else "exact"
        if self._gpu and self._gpu.serves:
            return gpu.place("index", True, f"exact; with a filter, on the processor, {kind}")
        return gpu.place("index", False, kind)

    @one_openmp_thread()
    def nearest(self, queries: Floats, count: int, allowed: Mask | None = None) -> Integers:
        """The rows that are among the `count` best allowed ones for any query, best first."""
        size = len(self._vectors) if allowed is None else int(np.count_nonzero(allowed))
        allowed = None if size == len(self._vectors) else allowed
        if not (count := min(count, size)):
            return np.empty(0, np.int64)
        if self._gpu and allowed is None and (rows := self._gpu.search(queries, count)) is not None:
            return _best_first(rows)
        width = self._vectors.shape[1]
        shortlisted = _NUMBERS_SHORTLISTED // width + _SHORTLISTED_FOR_EACH * count
        shortlisted += int(_SHARE_SHORTLISTED * size)
        if not (self._signs and size > max(shortlisted, MOST_EXACT)):
            rows = _first(size, allowed)
        elif not len(rows := self._thinned(queries, shortlisted / size, count, allowed)):
            rows = _first(shortlisted, allowed)  # the scan gives nothing where all rows tie
        exact = faiss.IndexScalarQuantizer(
            width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        exact.add_sa_codes(self._vectors[rows].view(np.uint8))
        return rows[_best_first(exact.search(queries, count)[1])]

    def _thinned(self, queries: Floats, share: float, count: int, allowed: Mask | None) -> Integers:
        """The best of a shortlisted `share` in half precision, with a margin for its rounding."""
        vectors, asked = torch.from_numpy(self._vectors), torch.from_numpy(unit(queries)).half().T
        step = len(self._signs)

        def shortlist(first: int) -> tuple[Tensor, Tensor]:
            own = None if allowed is None else allowed[first::step]
            rows = first + step * torch.from_numpy(self._signs[first].nearest(queries, share, own))
            parts = rows.split(_GATHERED_AT_ONCE)
            return rows, torch.cat([vectors.index_select(0, part) @ asked for part in parts])

        rows, scores = map(torch.cat, zip(*on_a_core_each(shortlist, range(step)), strict=True))
        best = scores.float().topk(min(count + _MARGIN, len(rows)), dim=0, sorted=False).indices
        return np.asarray(rows[best.unique()].sort().values.numpy())


def _first(count: int, allowed: Mask | None) -> Integers:
    return np.arange(count) if allowed is None else np.flatnonzero(allowed)[:count]


def _best_first(found: Integers) -> Integers:
    return np.asarray(found.T[found.T >= 0], np.int64)
