"""Nearest vectors by inner product, through FAISS."""

import logging
import threading
from functools import cache
from typing import Any

import faiss
import numpy as np

from fusion.reports.arrays import Floats, Halves, Integers, Mask

GPU_MOST_NEIGHBOURS = 2048
_GPU_SCRATCH_BYTES = 128 * 2**20
_gpu_lock = threading.Lock()  # FAISS's GPU indexes are not thread-safe, not even to search
_log = logging.getLogger(__name__)


class VectorIndex:
    """An exact half-precision index, with a copy on the GPU where there is one.

    A GPU index ignores ID selectors without a word, so filtered searches stay on the processor.
    """

    def __init__(self, vectors: Halves) -> None:
        self._cpu = faiss.IndexScalarQuantizer(
            vectors.shape[1], faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        self._cpu.add_sa_codes(np.ascontiguousarray(vectors).view(np.uint8))
        self._gpu = _on_gpu(vectors) if len(vectors) and faiss.get_num_gpus() else None

    def nearest(self, queries: Floats, count: int, allowed: Mask | None = None) -> Integers:
        """The rows that are among the `count` best allowed ones for any query, best first."""
        if not (count := min(count, self._cpu.ntotal)):
            return np.empty(0, np.int64)
        if allowed is not None and not allowed.all():
            bits = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
            only_allowed = faiss.SearchParameters()
            only_allowed.sel = selector
            _, rows = self._cpu.search(queries, count, params=only_allowed)
        elif self._gpu is not None and count <= GPU_MOST_NEIGHBOURS:
            with _gpu_lock:
                _, rows = self._gpu.search(queries, count)
        else:
            _, rows = self._cpu.search(queries, count)
        return np.asarray(rows.T[rows.T >= 0], np.int64)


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
