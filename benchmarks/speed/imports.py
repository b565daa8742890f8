"""Samples of an import. Stock is handed the same passages ready, and stores only vectors."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks.data import archive_sample, photo_set
from benchmarks.speed.clock import Table, race
from benchmarks.speed.inputs import Inputs
from fusion import Library
from fusion.encoders.pieces import facts_prompt
from fusion.reports import Photo, Report

_CASES, _PHOTOS = 100, 32


def measure(inputs: Inputs) -> None:
    """Both have their models loaded. Ours also reads, stores and indexes."""
    photos, (reports, _) = inputs.photos(), photo_set(inputs.data)
    long = [replace(r, photos=tuple(map(Photo, islice(photos, 12)))) for r in reports[:2]]
    pictures = [Report(p.stem, photos=(Photo(p),)) for p in islice(photos, _PHOTOS)]
    samples = {
        f"{_CASES} NTSB cases": archive_sample(inputs.data)[:_CASES],
        "Two long reports": long,
        f"{_PHOTOS} loose photos": pictures,
    }
    table = Table("Import")
    table.add("Time", (_race(name, sample, inputs) for name, sample in samples.items()))
    print(table, flush=True)


def _race(name: str, reports: Sequence[Report], inputs: Inputs) -> tuple[str, str]:
    library, stock = Library(tempfile.mkdtemp(dir=inputs.scratch)), inputs.stock
    library.warm_up()
    library.add(inputs.written([Report("WARM-UP")]))
    library.browse()
    prose = [text for report in reports for text in (report.title, report.cause, report.text)]
    texts = [text[start:end] for text in prose for start, end in library.model.get().split(text)]
    texts += dict.fromkeys(map(facts_prompt, reports))
    files = [file for report in reports for file in report.files]

    def theirs(_: object) -> None:
        stock.index = None
        stock.add(stock.texts(texts))
        if files:
            stock.add(stock.photos(files))

    def ours(records: Path) -> None:
        library.add(records)
        library.browse()  # brings the index up to date

    counts = f"{len(texts)} passages, {len(files)} photos"
    return f"{name} ({counts})", race(theirs, ours, [inputs.written(reports)])
