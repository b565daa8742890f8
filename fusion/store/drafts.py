"""Work in progress lies in hidden folders, whose locks tell a living owner from a killed one."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias
from uuid import uuid4

from filelock import FileLock

from fusion.reports import FusionError

Settle: TypeAlias = Callable[[Path], None]
"""Is shown a draft before it is deleted. If it fails, the draft stays for the next `clear`."""

_DRAFT_OR_LOCK = re.compile(r"\.[0-9a-f]{32}\.(draft|lock)")


@contextmanager
def scratch(parent: Path, settle: Settle | None = None) -> Iterator[Path]:
    """A new folder, which goes when the block ends or, after a kill, at the next `clear`."""
    parent.mkdir(parents=True, exist_ok=True)
    draft = parent / f".{uuid4().hex}.draft"
    with _owning(draft, settle, patience=-1):
        draft.mkdir()
        yield draft


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the path's place only once it is whole and on the disk."""
    with scratch(path.parent) as folder:
        yield (draft := folder / path.name)
        _sync(draft, os.O_RDWR)
        draft.replace(path)
    with suppress(OSError):  # Windows and some network disks cannot sync a folder
        _sync(path.parent, os.O_RDONLY)


def clear(parent: Path, settle: Settle | None = None) -> None:
    """Delete the drafts whose owners are gone, as far as the folder can be written."""
    ours = (path for path in parent.glob(".*") if _DRAFT_OR_LOCK.fullmatch(path.name))
    for draft in {path.with_suffix(".draft") for path in ours}:
        with suppress(OSError), _owning(draft, settle, patience=0):  # a Timeout is an OSError
            pass


@contextmanager
def _owning(draft: Path, settle: Settle | None, patience: float) -> Iterator[None]:
    lock = FileLock(path := draft.with_suffix(".lock"), patience)
    lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError, FusionError):
            _delete(draft, settle)
        lock.release()
        with suppress(OSError):
            path.unlink()


def _delete(draft: Path, settle: Settle | None) -> None:
    if not draft.is_dir():
        return draft.unlink()
    if settle:
        settle(draft)
    return shutil.rmtree(draft)


def _sync(path: Path, access: int) -> None:
    descriptor = os.open(path, access)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
