"""Photos and PDFs, kept as they came and named by their content."""

import hashlib
import re
import shutil
from pathlib import Path

from fusion.store.drafts import replacing

_PLAIN_SUFFIX = re.compile(r"\.[a-z0-9]{1,5}")
STORED_NAME = re.compile(rf"[0-9a-f]{{32}}({_PLAIN_SUFFIX.pattern})?")


def digest(path: Path) -> str:
    """What tells one file's content from another's."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stored_name(path: Path) -> str:
    """The name that a library keeps this file under."""
    suffix = path.suffix.lower()
    return digest(path) + (suffix if _PLAIN_SUFFIX.fullmatch(suffix) else "")


def copy(source: Path, target: Path) -> None:
    """Copy a file, unless it is there already. A copy that has gone bad is mended."""
    if not (target.exists() and digest(target) == digest(source)):
        with replacing(target) as draft:
            shutil.copyfile(source, draft)
