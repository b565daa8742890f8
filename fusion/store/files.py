"""Photos and PDFs, kept as they came and named by their content."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PLAIN_SUFFIX = re.compile(r"\.[a-z0-9]{1,5}")


def digest(path: Path) -> str:
    """What tells one file's content from another's."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stored_name(path: Path) -> str:
    """The name that a library keeps this file under."""
    suffix = path.suffix.lower()
    return digest(path) + (suffix if _PLAIN_SUFFIX.fullmatch(suffix) else "")


def copy(source: Path, target: Path) -> None:
    """Copy a file, unless it is there already: equal names mean equal content."""
    if not target.exists():
        with replacing(target) as draft:
            shutil.copyfile(source, draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the path's place only once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
