"""Nearest vectors by inner product, through FAISS."""

import logging
import threading
from functools import cache
from typing import Any

import faiss
import numpy as np

from fusion.reports.arrays import Floats, Halves, Integers, Mask
from fusion.store.signs import BITS, SignIndex

MOST_EXACT = 3000
_NUMBERS_SHORTLISTED = 800_000
"""Narrow vectors have fewer signs to tell them apart, so more of them make the shortlist."""
_SHORTLISTED_FOR_EACH = 4
GPU_MOST_NEIGHBOURS = 2048
_GPU_SCRATCH_BYTES = 128 * 2**20
_gpu_lock = threading.Lock()  # FAISS's GPU indexes are not thread-safe, not even to search
_log = logging.getLogger(__name__)


class VectorIndex:
    """Exact where few vectors are allowed, or on the GPU. Otherwise their signs pick a shortlist.

    A GPU index ignores ID selectors without a word, so filtered searches stay on the processor.
    """

    def __init__(self, vectors: Halves) -> None:
        self._vectors = vectors
        is_large = len(vectors) > MOST_EXACT and vectors.shape[1] % BITS == 0
        self._signs = SignIndex(vectors) if is_large else None
        self._gpu = _on_gpu(vectors) if len(vectors) and faiss.get_num_gpus() else None

    def nearest(self, queries: Floats, count: int, allowed: Mask | None = None) -> Integers:
        """The rows that are among the `count` best allowed ones for any query, best first."""
        size = len(self._vectors) if allowed is None else int(np.count_nonzero(allowed))
        allowed = None if size == len(self._vectors) else allowed
        if not (count := min(count, size)):
            return np.empty(0, np.int64)
        if self._gpu is not None and allowed is None and count <= GPU_MOST_NEIGHBOURS:
            with _gpu_lock:
                return _best_first(self._gpu.search(queries, count)[1])
        width = self._vectors.shape[1]
        shortlisted = _NUMBERS_SHORTLISTED // width + _SHORTLISTED_FOR_EACH * count
        if self._signs and size > max(shortlisted, MOST_EXACT):
            rows = self._signs.nearest(queries, shortlisted, allowed)
        else:
            rows = np.arange(size) if allowed is None else np.flatnonzero(allowed)
        exact = faiss.IndexScalarQuantizer(
            width, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        exact.add_sa_codes(self._vectors[rows].view(np.uint8))
        return rows[_best_first(exact.search(queries, count)[1])]


def _best_first(found: Integers) -> Integers:
    return np.asarray(found.T[found.T >= 0], np.int64)


def _on_gpu(vectors: Halves) -> Any:
    settings = faiss.GpuIndexFlatConfig()
    settings.useFloat16 = True
    try:
        with _gpu_lock:
            index = faiss.GpuIndexFlatIP(_gpu_resources(), vectors.shape[1], settings)
            index.add(vectors.astype(np.float32))
    except RuntimeError as error:
        _log.warning("The index stays on the processor: %s", str(error).splitlines()[0])
        return None
    return index


@cache
def _gpu_resources() -> Any:
    resources = faiss.StandardGpuResources()
    resources.setTempMemory(_GPU_SCRATCH_BYTES)
    return resources
