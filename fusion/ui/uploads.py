"""Visitors' files, from their arrival to their deletion.

Gradio would keep uploads for ever, under names that two visitors with the same photo share. Here
each has a folder with a random name, and belongs to the first visit or call that claims it.
"""

import asyncio
import json
import math
import os
import re
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fastapi import HTTPException, Request, UploadFile
from gradio_client.utils import is_file_obj

from fusion.reports import FusionError
from fusion.reports.wording import cause_of

_UNCLAIMED_SECONDS = 1800
_DEEPEST_NAME = 64
_LEAST_BYTES = 100_000  # what a file counts as, so that empty ones run out of room too
_NOT_UPLOADED = "Only uploaded files are read. With gradio_client, give handle_file(a local path)."


@dataclass
class _Upload:
    folder: Path
    size: int
    arrived: float
    owner: str | None = None


class Uploads:
    """A folder that only this user of the machine can open.

    `limit` is in bytes for one file, and `room` for all that are held at once.
    """

    def __init__(self, limit: int, room: float = math.inf) -> None:
        self.limit = limit
        self.room = room
        self.folder = Path(tempfile.mkdtemp(prefix="aerofusion-uploads-")).resolve()
        self._files: dict[str, _Upload] = {}
        self._lock = threading.Lock()

    def receive(self, files: list[UploadFile]) -> list[str]:
        """Answers as Gradio's own upload route does. A name may lead through a dropped folder."""
        return [self._save(file) for file in files]

    def claim(self, paths: Iterable[object], owner: str) -> list[Path]:
        """These uploads are now the owner's. Any other path is refused."""
        names = list(map(str, paths))
        with self._lock:
            if not all(n in self._files and self._files[n].owner in (None, owner) for n in names):
                raise FusionError(_NOT_UPLOADED)
            for name in names:
                self._files[name].owner = owner
        return list(map(Path, names))

    def name(self, path: Path) -> Path:
        """What the visitor called the file."""
        return Path(*path.relative_to(self.folder).parts[1:])

    def gather(self, paths: Iterable[Path]) -> Path:
        """Move uploads into one new folder, under their own names. The caller deletes it."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for number, path in enumerate(paths):
            target = folder / self.name(path)
            if target.exists() or any(map(Path.is_file, target.parents)):
                target = folder / f"again-{number}" / self.name(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.rename(target)
            self.delete([path])
        return folder

    def delete(self, paths: Iterable[Path | str]) -> None:
        """Paths that are not uploads, such as the examples', are left alone."""
        for path in paths:
            with self._lock:
                upload = self._files.pop(str(path), None)
            if upload:
                shutil.rmtree(upload.folder, ignore_errors=True)

    def release(self, owner: str | None, before: float = math.inf) -> None:
        """Delete all that the owner has, or as much as arrived before some moment."""
        with self._lock:
            owned = [p for p, u in self._files.items() if u.owner == owner and u.arrived < before]
        self.delete(owned)

    async def refuse_other_files(self, request: Request) -> None:
        """Gradio downloads any URL that is passed as a file, before a handler can object."""

        def check(value: dict[str, Any]) -> None:
            if is_file_obj(value) and value["path"] not in self._files:
                raise HTTPException(403, _NOT_UPLOADED)

        if request.method == "POST":
            try:  # The hook sees every object, even one inside another that passes for a file.
                json.loads(await request.body(), object_hook=check)
            except (ValueError, RecursionError) as error:
                raise HTTPException(400, "The request is not JSON.") from error

    @asynccontextmanager
    async def kept_tidy(self) -> AsyncIterator[None]:
        """Meanwhile, uploads that nobody claims are deleted. Afterwards everything is."""

        async def sweep() -> None:
            while True:
                await asyncio.sleep(_UNCLAIMED_SECONDS / 30)
                self.release(None, before=time.monotonic() - _UNCLAIMED_SECONDS)

        sweeping = asyncio.create_task(sweep())
        try:
            yield
        finally:
            sweeping.cancel()
            shutil.rmtree(self.folder, ignore_errors=True)

    def _save(self, file: UploadFile) -> str:
        folder = self.folder / secrets.token_hex(16)
        path, size = folder / _relative(file.filename or ""), max(file.size or 0, _LEAST_BYTES)
        with self._lock:
            if size + sum(upload.size for upload in self._files.values()) > self.room:
                raise HTTPException(507, "The server holds too many uploads. Try again later.")
            self._files[str(path)] = _Upload(folder, size, time.monotonic())
        try:
            path.parent.mkdir(parents=True)
            with path.open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
        except (OSError, ValueError) as error:
            self.delete([path])
            raise HTTPException(400, f"The file could not be saved: {cause_of(error)}.") from error
        return str(path)


def _relative(sent: str) -> Path:
    """The name that a table may know the file by. A form escapes quotes and line breaks."""
    name = re.sub("%22|%0D|%0A", lambda escape: unquote(escape[0]), sent)
    if os.name == "nt":
        name = re.sub(r'[<>:"|?*\x00-\x1f]', "_", name)
    parts = [part for part in re.split(r"[/\\]", name) if part.strip(". ")] or ["upload"]
    return Path(*parts[-_DEEPEST_NAME:])
