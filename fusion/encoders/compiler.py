"""Numba, with a cache that only spares work: its own fails on a read-only or full disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compiled at its first call, and kept beside the source or else in the user's cache."""
    dispatcher: Any = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither folder can be written
        dispatcher._cache = _Cache(function)  # all that `cache=True` does
    return cast(Function, dispatcher)


class _Cache(FunctionCache):
    def load_overload(self, *arguments: Any) -> Any:
        with self._emptied_on_failure():
            return super().load_overload(*arguments)

    def save_overload(self, *arguments: Any) -> None:
        with self._emptied_on_failure():
            super().save_overload(*arguments)

    @contextmanager
    def _emptied_on_failure(self) -> Iterator[None]:
        """The index is written first, and must not be left naming an earlier release's code."""
        try:
            yield
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
