"""Search and index alone, from the whole archive to a library ten times its size.

The larger one holds each report ten times. In nine of them, every vector's departure from the mean
is blended half and half with that of a random vector of the same kind, keeping its length. So the
copies are distinct, yet spread as real reports are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.speed.clock import Table, seconds, spelled, typical
from benchmarks.speed.inputs import LIBRARIES, SIZES, TEXTS, Inputs, library_of_size
from fusion import Library
from fusion.models.fused import Probe
from fusion.models.ranking import score
from fusion.models.shelf import Shelf
from fusion.reports.arrays import Floats, Halves, Integers
from fusion.reports.encoding import Encoding
from fusion.search.query import Query
from fusion.search.scoring import Scoring
from fusion.search.view import View

COPIES = 10
_PHOTOS, _TOP = 40, 10
_AT_ONCE = 2000
_HELICOPTERS = {"category": "Helicopter"}


def measure(inputs: Inputs) -> None:
    """The queries' vectors are known beforehand, so the encoder's time is left out."""
    archive, photos = library_of_size(inputs, SIZES[-1]), list(islice(inputs.photos(), _PHOTOS))
    table = Table("Without the encoder")
    for folder in (archive, multiplied(Library(archive))):
        library = Library(folder)
        table.add(f"{library.info().reports:,}", _measure(library, photos))
    print(table, flush=True)


def multiplied(source: Library) -> Path:
    """The folder of the larger library. Making it can be interrupted and resumed."""
    library, numbers = Library(LIBRARIES / "multiplied"), source.store.reports.numbers()
    for start in range(len(library.store.reports) // COPIES, len(numbers), _AT_ONCE):
        batch = numbers[start : start + _AT_ONCE]
        reports = [source.store.reports[number] for number in batch]
        encodings, random = source.store.encodings.of(batch), np.random.default_rng(start)
        shelf, ends = Shelf(encodings), np.cumsum([len(each.pieces) for each in encodings])
        with library.store.database.writing():
            for copy in range(COPIES):
                vectors = _blended(shelf, random) if copy else shelf.vectors.numpy()
                parts = zip(reports, encodings, np.split(vectors, ends[:-1]), strict=True)
                for report, encoding, own in parts:
                    renamed = replace(report, id=f"{report.id}-{copy}", aliases=())
                    pieces = encoding.pieces.copy()
                    pieces["digest"] ^= copy
                    number = library.store.reports.insert(renamed)
                    library.store.encodings.save(number, Encoding(pieces, own))
    library.graph.prepare()
    return library.folder


def _blended(shelf: Shelf, random: np.random.Generator) -> Halves:
    vectors = shelf.vectors.float()
    for kind in np.unique(shelf.pieces["kind"]):
        rows = shelf.rows_of(kind)
        mean = vectors[rows].mean(0)
        departures = vectors[rows] + vectors[random.permutation(rows)] - 2 * mean
        vectors[rows] = mean + departures / 2**0.5
    return np.asarray(torch.nn.functional.normalize(vectors).half().numpy())


def _measure(library: Library, photos: list[Path]) -> Iterator[tuple[str, str]]:
    views = library.engine.senses.photos(photos)
    passages = np.concatenate([library.engine.senses.text(text)[1] for text in TEXTS])
    yield "Opening the saved index and graph", spelled(seconds(library.graph.prepare))
    _read_through(library.store.database.path)
    yield "Photo", typical(library.search, photos)
    yield "Photo, helicopters only", typical(partial(library.search, where=_HELICOPTERS), photos)
    yield "Words", typical(lambda text: library.search(text=text), TEXTS)
    with library.engine.view() as view:
        assert view.index
        fusion = view.index.model.fusion
        sides = [fusion.probe_photos(views), fusion.probe_texts(TEXTS, passages)]
        for probe, exact in zip(sides, _exact_tops(view, sides), strict=True):
            yield f"Exact top ten kept, {probe.side} vectors", f"{_kept(view, probe, exact):.1%}"


def _read_through(path: Path) -> None:
    """Into the system's cache, so that both sizes are timed alike and the disk is not."""
    with path.open("rb") as file:
        while file.read(2**24):
            pass


def _exact_tops(view: View, probes: Sequence[Probe]) -> list[Integers]:
    """For each probe, the places (queries, ten) that scoring every report gives."""
    index = view.index
    assert index
    scores: list[list[Floats]] = [[] for _ in probes]
    for rows in np.array_split(np.arange(len(index.numbers)), len(index.numbers) // _AT_ONCE):
        shelf = Shelf(view.store.encodings.of(index.numbers[rows].tolist()))
        for probe, parts in zip(probes, scores, strict=True):
            signals = index.model.compare(probe, shelf, index.profiles[rows]).signals
            parts.append(score(signals, index.model.weights[probe.side]))
    return [np.argpartition(-np.hstack(parts), _TOP)[:, :_TOP] for parts in scores]


def _kept(view: View, probe: Probe, exact: Integers) -> float:
    query = Query.parse(["photo"], "", {}, "", [], {}, "fused", _TOP)
    rows = {name: value for name, value in vars(probe).items() if name != "side"}
    alone = (replace(probe, **{k: v[[n]] for k, v in rows.items()}) for n in range(len(exact)))
    found = [Scoring(view, query, [each]).best() for each in alone]
    return float(np.mean(list(map(np.isin, exact, found))))
