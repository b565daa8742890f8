"""torch, numpy and FAISS each have a pool of threads, which spin for a while after their work.

A search passes through all three within milliseconds, and took twice as long while the idle pools
held the cores. Its own products are too small to share out, so it leaves them to the encoder.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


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
    """For torch and FAISS. This limit is each thread's own."""
    with _pools(user_api="openmp").limit(limits=1):
        yield


def on_a_core_each(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Whole jobs side by side spare the waits of sharing out each operation."""

    def alone(item: Item) -> Result:
        torch.get_num_threads()  # sets a new thread's limit, which would otherwise undo ours
        with one_openmp_thread():
            return job(item)

    if len(items) == 1:
        return [job(items[0])]
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(alone, items))


@cache
def _pools(**kind: str) -> ThreadpoolController:
    """Only those of libraries that are loaded can be found."""
    import faiss  # noqa: F401

    return ThreadpoolController().select(**kind)
