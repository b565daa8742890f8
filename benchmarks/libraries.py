"""Real libraries in temporary folders, filled without encoding again."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from benchmarks.cache import default_encoder
from fusion import Library
from fusion.encoders.loader import EncoderLoader
from fusion.models.model import Model
from fusion.models.trials import Case


def with_cached_encoder(library: Library) -> Library:
    """The same library, which now encodes nothing that an earlier benchmark has."""
    library.model = EncoderLoader(library.model.identity, default_encoder())
    return library


@contextmanager
def library_of(cases: Iterable[Case], model: Model | None = None) -> Iterator[Library]:
    """With these weights, or the shipped ones. Photos are there by their vectors alone."""
    with tempfile.TemporaryDirectory() as folder:
        library = with_cached_encoder(Library(folder))
        if model:
            model.save(library.store.weights)
        with library.store.database.writing():
            for report, encoding in cases:
                photos = tuple(replace(photo, file=None) for photo in report.photos)
                library.store.encodings.save(
                    library.store.reports.insert(replace(report, photos=photos)), encoding
                )
        yield library
