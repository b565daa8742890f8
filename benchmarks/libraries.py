"""Real libraries in temporary folders, filled without encoding again."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from benchmarks.cache import default_encoder
from fusion import Library
from fusion.encoders.loader import EncoderLoader
from fusion.models.model import Model
from fusion.models.trials import Case
from fusion.reports.arrays import Floats
from fusion.search.catalogue import Catalogue
from fusion.search.words import Words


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


def word_scores(cases: Iterable[Case], texts: Sequence[str]) -> Floats:
    """What exact words give (texts, cases)."""
    with library_of(cases) as library:
        reports = library.store.reports
        catalogue = Catalogue.of({}).following(reports)
        everywhere, _ = catalogue.passing([])
        found = {text: Words.of(text).scores(reports, catalogue, everywhere) for text in set(texts)}
    return np.array([found[text] for text in texts])
