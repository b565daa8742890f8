"""A copy of an index's vectors on the GPU, within the limits of FAISS there."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import faiss
import numpy as np

from fusion.devices import gpu
from fusion.reports.arrays import Floats, Halves, Integers

MOST_NEIGHBOURS = 2048
_SCRATCH_BYTES = 128 * 2**20
_NUMBERS_ADDED_AT_ONCE = 16 * 2**20
"""FAISS takes only float32. A piece and its conversion fit into the scratch memory."""
_TRIAL = """
import faiss, numpy
resources, settings = faiss.StandardGpuResources(), faiss.GpuIndexFlatConfig()
resources.noTempMemory()
settings.useFloat16 = True
index, rows = faiss.GpuIndexFlatIP(resources, 8, settings), numpy.eye(8, dtype="float32")
index.add(rows)
assert index.search(rows, 1)[1].ravel().tolist() == [*range(8)], "FAISS finds the wrong vectors"
"""
_TRIAL_SECONDS = 120

_lock = threading.Lock()
"""All indexes share resources that are not thread-safe, not even to search or to free memory."""
_retired: list[Any] = []
"""Indexes that the next holder of the lock frees."""


class GpuIndex:
    """Exact in half precision. It takes no filter: FAISS ignores ID selectors without a word."""

    _index: Any = None

    @classmethod
    def of(cls, vectors: Halves) -> Self | None:
        """Nothing if there is no GPU for it."""
        # In this order: with a broken driver, even counting the GPUs makes FAISS abort.
        if not (len(vectors) and gpu.serves("index") and faiss.get_num_gpus()):
            return None
        copy = cls()
        with _turn():
            with gpu.attempt("index"):
                copy._fill(vectors)
                return copy
            copy._retire()
        return None

    @property
    def serves(self) -> bool:
        """Whether it is still in use."""
        return gpu.serves("index")

    def search(self, queries: Floats, count: int) -> Integers | None:
        """The rows (queries, count), best first, or nothing if the processor must find them."""
        if count > MOST_NEIGHBOURS:
            return None
        with _turn():
            if self.serves:
                with gpu.attempt("index"):
                    return np.asarray(self._index.search(queries, count)[1])
            self._retire()
        return None

    def __del__(self) -> None:
        """This never waits: the garbage collector may call it in a thread that holds any lock."""
        self._retire()
        if _lock.acquire(blocking=False):
            _free_retired()
            _lock.release()

    def _retire(self) -> None:
        _retired.append(vars(self).pop("_index", None))  # no moment at which it has two owners

    def _fill(self, vectors: Halves) -> None:
        if fault := _trial():
            raise RuntimeError(fault)
        settings = faiss.GpuIndexFlatConfig()
        settings.useFloat16 = True
        self._index = faiss.GpuIndexFlatIP(_resources(), vectors.shape[1], settings)
        step = _NUMBERS_ADDED_AT_ONCE // vectors.shape[1]
        for start in range(0, len(vectors), step):
            self._index.add(vectors[start : start + step].astype(np.float32))


@contextmanager
def _turn() -> Iterator[None]:
    with _lock:
        _free_retired()
        yield
        _free_retired()


def _free_retired() -> None:
    if not gpu.is_lost():  # or FAISS would abort
        _retired.clear()


@cache
def _trial() -> str:
    """What keeps FAISS from this card, if anything.

    It has a process of its own: on a card that FAISS was not built for, it aborts, not raises.
    """
    command = [sys.executable, "-P", "-c", _TRIAL]
    try:
        run = subprocess.run(command, capture_output=True, timeout=_TRIAL_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return "FAISS did not finish a trial search"
    *_, said = f"FAISS crashed\n{run.stderr.decode(errors='replace')}".strip().splitlines()
    return said.rpartition("details: ")[2] if run.returncode else ""


@cache
def _resources() -> Any:
    resources = faiss.StandardGpuResources()
    resources.setTempMemory(_SCRATCH_BYTES)
    return resources
