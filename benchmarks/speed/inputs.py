"""The libraries and the queries that are timed."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.cache import CACHE
from benchmarks.data import ARCHIVE, archive_sample, photo_set
from benchmarks.libraries import with_cached_encoder
from benchmarks.stock import Stock
from benchmarks.topics import TOPICS
from fusion import Library
from fusion.ingest import starter
from fusion.ingest.jsonl import to_record
from fusion.reports import Report

SIZES = (336, 7000, 70_597)
"""The starter, a sample of the NTSB's archive, and all of it."""
TEXTS = [topic.queries["English"] for topic in TOPICS]
LIBRARIES = CACHE / "libraries"
_CAMERA_SIZE = (4000, 3000)


@dataclass(frozen=True)
class Inputs:
    """What every part of the measurement is given."""

    data: Path
    scratch: Path
    stock: Stock

    def photos(self) -> Iterator[Path]:
        """photo_set's, shuffled. Each may be timed only once, since a library remembers queries."""
        files = [figure.file for figure in photo_set(self.data)[1]]
        return (files[place] for place in np.random.default_rng(0).permutation(len(files)))

    def enlarged(self, photo: Path) -> Path:
        """With a sensor's noise, so that it is as large and slow to decode as a camera's."""
        pixels = np.asarray(Image.open(photo).convert("RGB").resize(_CAMERA_SIZE))
        noise = np.random.default_rng(0).integers(-6, 7, pixels.shape, np.int16)
        large = Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))
        large.save(path := self.scratch / photo.name, quality=90)
        return path

    def written(self, reports: Iterable[Report]) -> Path:
        """A file to import."""
        path = self.scratch / "reports.jsonl"
        path.write_text("\n".join(json.dumps(to_record(report)) for report in reports))
        return path


def library_of_size(inputs: Inputs, size: int) -> Path:
    """The folder of a library that was imported as a user's is, and has been opened before."""
    library = with_cached_encoder(Library(LIBRARIES / str(size)))
    if (info := library.info()).reports < size or info.pending:
        if size == SIZES[0]:
            with library.store.database.writing():
                starter.fill(library.store)
        elif size == SIZES[1]:
            library.add(inputs.written(archive_sample(inputs.data)[:size]))
        else:
            library.add(inputs.data / ARCHIVE)
    library.graph.prepare()
    return library.folder


def some_ids(library: Library, count: int) -> list[str]:
    """Of reports drawn at random."""
    numbers = np.random.default_rng(0).permutation(library.store.reports.numbers())[:count]
    return [library.store.reports[number].id for number in numbers.tolist()]
