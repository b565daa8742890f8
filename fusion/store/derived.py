"""Arrays that are saved only to spare work, so that losing them is never an error."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion.store.drafts import replacing

_LEAST_CHANGES = 50
_SHARE_CHANGED = 0.005


def is_worth_saving(changes: int, size: int) -> bool:
    """Whether doing these changes again at the next start would cost more than saving all."""
    return changes >= max(_LEAST_CHANGES, _SHARE_CHANGED * size)


def load(path: Path, names: set[str]) -> dict[str, NDArray[Any]] | None:
    """The arrays, unless the file is missing, lacks one of the names or fails its checksums."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return None if arrays.zip.testzip() else {name: arrays[name] for name in names}
    except Exception:  # zipfile, each of its decompressors and numpy have their own errors
        return None


def save(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """The file, named KIND-VERSION.npz, takes the place of every other of its kind."""
    with suppress(OSError):  # a full or read-only disk only makes the next start slower
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        for outdated in set(path.parent.glob(f"{path.name.split('-')[0]}-*.npz")) - {path}:
            outdated.unlink()
