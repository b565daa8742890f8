"""A library as JSON Lines with its files, which `fusion add` reads back as the same library."""

import json
from pathlib import Path

from fusion.ingest.jsonl import to_record
from fusion.reports import FusionError
from fusion.reports.progress import Progress
from fusion.store import files
from fusion.store.store import Store

FILE_NAME = "reports.jsonl"


def export(store: Store, folder: Path, progress: Progress) -> int:
    """Write every report into a new or empty folder, and return how many."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise FusionError(f"{folder} is not empty: give a new folder.")
        with (
            store.database.reading(),
            files.replacing(folder / FILE_NAME) as draft,
            draft.open("w", encoding="utf-8", newline="\n") as lines,
        ):
            numbers = store.reports.numbers()
            for done, number in enumerate(numbers, 1):
                report = store.reports[number]
                for file in report.files:
                    files.copy(file, folder / file.relative_to(store.folder))
                lines.write(json.dumps(to_record(report, store.folder), ensure_ascii=False) + "\n")
                progress("Exporting reports", done, len(numbers))
    except OSError as error:
        raise FusionError(f"The export failed at {error.filename}: {error.strerror}.") from error
    return len(numbers)
