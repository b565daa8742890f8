"""Calls in Python. A search runs from the file to the answer, with imputation and predictions."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.speed.clock import race, seconds, spelled, typical
from benchmarks.speed.inputs import TEXTS, Inputs, some_ids
from fusion import Library
from fusion.reports import Report

_QUERIES = 15
_READ_AT_ONCE = 5000


def measure(folder: Path, inputs: Inputs) -> Iterator[tuple[str, str]]:
    """Stock searches every vector of the library, and applies no filter."""
    library, stock, photos = Library(folder), inputs.stock, inputs.photos()
    library.warm_up()
    stock.index, numbers = None, library.store.reports.numbers()
    for start in range(0, len(numbers), _READ_AT_ONCE):
        encodings = library.store.encodings.of(numbers[start : start + _READ_AT_ONCE])
        stock.add(np.concatenate([each.vectors for each in encodings], dtype=np.float32))

    def stock_photo(photo: Path) -> None:
        stock.nearest(stock.photos([photo]))

    def fresh() -> Iterator[Path]:
        return islice(photos, _QUERIES)

    def filtered(photo: Path) -> None:
        library.search(photo, where={"category": "Helicopter", "date": f"{next(years)}.."})

    years = iter(range(1990, 1990 + _QUERIES))
    yield "Photo", race(stock_photo, library.search, fresh())
    yield "12-megapixel JPEG", race(stock_photo, library.search, [*map(inputs.enlarged, fresh())])
    yield "Photo with two filters", race(stock_photo, filtered, fresh())
    words = race(lambda t: stock.nearest(stock.texts([t])), lambda t: library.search(text=t), TEXTS)
    yield "Words", words
    stock.index = None

    ids, makes = some_ids(library, _QUERIES), library.values("make")[:_QUERIES]
    yield "Facts", typical(lambda make: library.search(facts={"make": make}), makes)
    yield "More like this", typical(lambda id_: library.search(like=id_), ids)
    yield "Missing modality", typical(lambda p: library.explain_missing(p, TEXTS[0]), fresh())
    yield "Neighbourhood", typical(library.graph.neighbourhood, ids)
    yield "Map, the first time", spelled(seconds(library.graph.library_map))
    yield "Browse by words", typical(library.browse, TEXTS)

    def add_and_find(text: str) -> None:
        library.add(inputs.written([Report("ADDED", text=text)]))
        library.search(text=text)

    yield "Add one report, and search", typical(add_and_find, TEXTS[:5])
    library.remove("ADDED")
