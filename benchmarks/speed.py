"""Searches and imports beside the stock recipe, taking turns in one run. Use a quiet machine."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.cases import archive_cases
from benchmarks.data import archive_sample, parser, photo_set
from benchmarks.libraries import library_of
from benchmarks.serving import served
from benchmarks.stock import Stock
from benchmarks.topics import TOPICS
from fusion import Library
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.pieces import facts_prompt
from fusion.encoders.runtime import best_runtime
from fusion.ingest.jsonl import to_record
from fusion.ingest.starter import starter
from fusion.models.shelf import PROSE
from fusion.models.trials import Case
from fusion.reports import Photo, Report
from fusion.reports.encoding import Kind

_QUERIES = 12
_CAMERA_SIZE = (4000, 3000)


def seconds(job: Callable[[], object]) -> float:
    """How long it takes."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def row(name: str, stock: float, ours: float) -> None:
    """Print one comparison."""
    print(
        f"| {name} | {1000 * stock:,.0f} ms | {1000 * ours:,.0f} ms | {stock / ours:.1f}x |",
        flush=True,
    )


def time_searches(
    cases: Sequence[Case], stock: Stock, photos: Iterator[Path], scratch: Path
) -> None:
    """Medians. Every query is new to the library, which remembers recent ones."""
    stock.index = None
    stock.add(np.concatenate([case.encoding.of(Kind.TITLE, Kind.FACTS, *PROSE) for case in cases]))

    def stock_photo(file: Path) -> None:
        stock.nearest(stock.photos([file]))

    def compare(
        name: str,
        inputs: Sequence[object],
        theirs: Callable[..., object],
        ours: Callable[..., object],
    ) -> None:
        times = [(seconds(partial(theirs, each)), seconds(partial(ours, each))) for each in inputs]
        row(f"{len(cases):,} reports: {name}", *map(median, zip(*times[1:], strict=True)))

    def fresh() -> list[Path]:
        return [next(photos) for _ in range(_QUERIES)]

    with library_of(cases) as filled:
        library = Library(filled.folder)
        library.warm_up()
        compare("photo", fresh(), stock_photo, library.search)
        compare(
            "photo with a filter",
            fresh(),
            stock_photo,
            partial(library.search, where={"category": "Helicopter"}),
        )
        compare(
            "12-megapixel JPEG",
            [_enlarged(f, scratch) for f in fresh()],
            stock_photo,
            library.search,
        )
        texts = [topic.queries["English"] for topic in TOPICS[:_QUERIES]]
        compare(
            "words",
            texts,
            lambda t: stock.nearest(stock.texts([t])),
            lambda t: library.search(text=t),
        )
        with served(filled.folder) as search:
            compare("photo, through the page's `/search`", fresh(), stock_photo, search)
        command = [sys.executable, "-m", "fusion", "search", "--library", filled.folder, "--photo"]
        script = [sys.executable, "-m", "benchmarks.stock", DEFAULT_ENCODER.folder()]
        run = partial(subprocess.run, check=True, capture_output=True)
        compare(
            "photo, a whole command",
            fresh()[:3],
            lambda f: run([*script, f]),
            lambda f: run([*command, f]),
        )


def time_import(name: str, reports: Sequence[Report], stock: Stock, scratch: Path) -> None:
    """Both have their model loaded. Stock is handed the pieces ready, and stores only vectors."""
    records = scratch / "reports.jsonl"
    records.write_text("\n".join(json.dumps(to_record(report)) for report in reports))
    library = Library(tempfile.mkdtemp(dir=scratch))
    library.warm_up()
    split = library.model.get().split
    prose = [text for report in reports for text in (report.title, report.cause, report.text)]
    texts = [text[start:end] for text in prose for start, end in split(text)]
    texts += map(facts_prompt, reports)
    files = [file for report in reports for file in report.files]

    def theirs() -> None:
        stock.index = None
        stock.add(stock.texts(texts))
        if files:
            stock.add(stock.photos(files))

    def ours() -> None:
        library.add(records)
        library.browse()  # brings the index up to date

    row(
        f"Import of {name}: {len(texts)} passages, {len(files)} photos",
        seconds(theirs),
        seconds(ours),
    )


def _enlarged(file: Path, scratch: Path) -> Path:
    """With a sensor's noise, so that it is as large and slow to decode as a camera's."""
    pixels = np.asarray(Image.open(file).convert("RGB").resize(_CAMERA_SIZE))
    noise = np.random.default_rng(0).integers(-6, 7, pixels.shape, np.int16)
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(
        scratch / file.name, quality=90
    )
    return scratch / file.name


def main() -> None:
    data = parser(__doc__).parse_args().data.resolve()
    reports, figures = photo_set(data)
    photos = iter(np.random.default_rng(0).permutation(np.array([f.file for f in figures])))
    stock = Stock(DEFAULT_ENCODER.folder())
    print(f"Runtime: {best_runtime()}\n\n| Job | Stock | AeroFusion | Faster |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        pictured = [
            replace(r, photos=tuple(Photo(next(photos)) for _ in range(12))) for r in reports[:2]
        ]
        time_import("two long reports", pictured, stock, scratch)
        time_import("50 NTSB cases", archive_sample(data)[:50], stock, scratch)
        time_searches([Case(*entry) for entry in starter()], stock, photos, scratch)
        time_searches(archive_cases(data), stock, photos, scratch)


if __name__ == "__main__":
    main()
