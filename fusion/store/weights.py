"""A fitted model as a safetensors file: its arrays, its settings in JSON, and a checksum."""

import hashlib
import json
import logging
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from fusion.reports import FusionError
from fusion.store.drafts import replacing

Arrays: TypeAlias = dict[str, NDArray[Any]]

_CHECKSUM = "checksum"
_log = logging.getLogger(__name__)


def save_weights(path: Path, arrays: Mapping[str, Any], label: str, settings: object) -> None:
    """Whole or not at all."""
    plain = {name: np.array(array, order="C") for name, array in arrays.items()}
    metadata = {label: json.dumps(settings)}
    with replacing(path) as draft:
        sealed = plain | {_CHECKSUM: _checksum(plain, metadata)}
        draft.write_bytes(safetensors.numpy.save(sealed, metadata))


def load_weights(path: Path, label: str) -> tuple[Arrays, Any]:
    """The arrays and settings that were saved."""
    arrays, metadata, _ = _read(path)
    if label not in metadata:
        raise FusionError(f"{path} is damaged, or holds another model: delete it, and train again.")
    return arrays, json.loads(metadata[label])


def is_sound(path: Path) -> bool:
    """Whether the file is there, just as it was saved. A damaged one is reported once."""
    try:
        status = path.stat()
    except OSError:
        return False
    return _verified(path, status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache
def _verified(path: Path, *_version: int) -> bool:
    arrays, metadata, checksum = _read(path)
    sound = checksum is not None and np.array_equal(checksum, _checksum(arrays, metadata))
    if not sound:
        _log.warning("%s is damaged or unreadable, and not used: delete it, and train again.", path)
    return sound


def _read(path: Path) -> tuple[Arrays, dict[str, str], NDArray[Any] | None]:
    """A file that cannot be read holds nothing."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return arrays, file.metadata() or {}, arrays.pop(_CHECKSUM, None)
    except (safetensors.SafetensorError, OSError, TypeError, ValueError):
        return {}, {}, None


def _checksum(arrays: Arrays, metadata: Mapping[str, str]) -> NDArray[np.uint8]:
    layout = {name: (array.dtype.name, array.shape) for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([layout, metadata], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)
