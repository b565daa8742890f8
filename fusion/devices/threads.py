"""torch, numpy and FAISS each have a pool of threads, which spin for a while after their work.

A search passes through all three within milliseconds, and took twice as long while the idle pools
held the cores. Its own products are too small to share out, so it leaves them to the encoder.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """numpy's limit is the whole process's, so the last thread to leave gives it back."""

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(_pools(threading_layer="pthreads").limit(limits=1))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


one_numpy_thread = _SharedLimit()


@contextmanager
def one_openmp_thread() -> Iterator[None]:
    """For torch and FAISS, which must have been imported. This limit is each thread's own."""
    with _pools(user_api="openmp").limit(limits=1):
        yield


@cache
def _pools(**kind: str) -> ThreadpoolController:
    return ThreadpoolController().select(**kind)
