"""Where downloads wait until their run is complete, so that an interrupted run resumes."""

import os
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from fusion.ingest.identity import with_digest

FRESH_SECONDS = 24 * 3600
"""Cases change as investigations go on, so an older download is not used."""


class Shelf:
    """The folder of one kind of run. A file gets its name only when it is whole and checked."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, label: str, suffix: str, *request: str) -> Path:
        """The place of the reply to a request."""
        name = with_digest(re.sub(r"[^A-Za-z0-9]", " ", label), label, *request)
        return self._folder / f"{name}{suffix}"

    def fill(self, path: Path, download: Callable[[], bytes]) -> None:
        """Download the file unless it is here."""
        if path.exists():
            return
        body = download()
        self._folder.mkdir(exist_ok=True)
        partial = path.with_suffix(".part")
        with partial.open("wb") as file:
            file.write(body)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)

    def note_failure(self, label: str) -> None:
        self._folder.mkdir(exist_ok=True)
        self.path(label, ".failed").touch()

    def has_failed(self, label: str) -> bool:
        return self.path(label, ".failed").exists()

    def drop_stale(self) -> None:
        for path in self._folder.glob("*"):
            if abs(time.time() - path.stat().st_mtime) > FRESH_SECONDS:
                path.unlink()

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
