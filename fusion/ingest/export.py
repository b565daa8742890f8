"""A library as JSON Lines with its files, which `fusion add` reads back as the same library."""

import json
import re
from pathlib import Path

from fusion.ingest.jsonl import to_record
from fusion.reports import FusionError
from fusion.reports.progress import Progress
from fusion.store import drafts, files
from fusion.store.store import Store

FILE_NAME = "reports.jsonl"
_LEFT_RAW_BY_JSON = re.compile(r"[\x7f-\x9f\u2028\u2029]")
"""A terminal obeys some of these, and many readers end a line at others."""


def export(store: Store, folder: Path, progress: Progress) -> int:
    """Write every report into a new or empty folder, and return how many."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise FusionError(f"{folder} is not empty: give a new folder.")
        with (
            store.database.reading(),
            drafts.replacing(folder / FILE_NAME) as draft,
            draft.open("w", encoding="utf-8", newline="\n") as lines,
        ):
            numbers = store.reports.numbers()
            for done, number in enumerate(numbers, 1):
                report = store.reports[number]
                for file in report.files:
                    files.copy(file, folder / file.relative_to(store.folder))
                line = json.dumps(to_record(report, store.folder), ensure_ascii=False)
                print(_LEFT_RAW_BY_JSON.sub(lambda one: f"\\u{ord(one[0]):04x}", line), file=lines)
                progress("Exporting reports", done, len(numbers))
    except OSError as error:
        raise FusionError(f"The export failed at {error.filename}: {error.strerror}.") from error
    return len(numbers)
