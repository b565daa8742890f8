"""Where each job last ran, kept in a file: finding out afresh would take torch, and seconds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date
from pathlib import Path
from typing import Literal, TypeAlias
from uuid import uuid4

Job: TypeAlias = Literal["encoder", "training", "index"]
JOBS: tuple[Job, ...] = ("encoder", "training", "index")
NOT_RECORDED = "not recorded yet"
_FILE = "hardware.json"

_notes: ContextVar[dict[Job, str]] = ContextVar("notes")


def note(job: Job, where: str) -> None:
    """Tell the `recording` that this thread is in, if any."""
    _notes.get({})[job] = f"{date.today()}, {where}"


@contextmanager
def recording(folder: Path) -> Iterator[None]:
    """Keep what is noted in this block. The file is written only when that is news."""
    notes: dict[Job, str] = {}
    token = _notes.set(notes)
    try:
        yield
    finally:
        _notes.reset(token)
        if notes and not notes.items() <= (known := last_runs(folder)).items():
            _save(folder, known | notes)


def last_runs(folder: Path) -> dict[Job, str]:
    """The date and the place for every job."""
    try:
        saved = dict(json.loads((folder / _FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        saved = {}
    return {job: str(saved.get(job, NOT_RECORDED)) for job in JOBS}


def _save(folder: Path, runs: dict[Job, str]) -> None:
    draft = folder / f".{uuid4().hex}.draft"
    with suppress(OSError):  # a full or read-only disk only leaves the record older
        folder.mkdir(exist_ok=True)
        try:
            draft.write_text(json.dumps(runs))
            draft.replace(folder / _FILE)
        finally:
            draft.unlink(missing_ok=True)
