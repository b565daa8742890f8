"""Measure the layered hypernetwork: the paper's experiments, and its part of the product."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.parquet

from benchmarks import data, lsn_paper
from benchmarks.cache import CachedEncoder
from benchmarks.lsn_paper import Fold, middle_ranks
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.photos import load_photo
from fusion.models.keywords import DEFAULTS, Keywords, Settings
from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers, unit

FOLDS = 3
FLICKR = {"train": 1000, "dev": 600}
"""The first so many photos of each split are learned from and held out."""
PARTS = ("flickr8k", "photo_set", "product", "speed")


@dataclass(frozen=True)
class Inputs:
    """Reports as `Keywords` takes them."""

    texts: list[str]
    passages: list[Floats]
    photos: list[Floats]

    def __add__(self, other: "Inputs") -> "Inputs":
        return Inputs(*(vars(self)[name] + more for name, more in vars(other).items()))

    def only(self, rows: Sequence[int]) -> "Inputs":
        return Inputs(*([column[row] for row in rows] for column in vars(self).values()))

    def with_photos(self, rows: slice) -> "Inputs":
        return replace(self, photos=[album[rows] for album in self.photos])

    def fit(self, settings: Settings = DEFAULTS) -> Keywords:
        return Keywords.fit(self.texts, self.passages, self.photos, settings=settings)

    def embed(self, model: Keywords) -> Floats:
        return model.embed_report(self.texts, self.passages, self.photos)


def encoded(encoder: CachedEncoder, reports: list[Report], figures: list[data.Figure]) -> Inputs:
    """The text and the cause, without the title."""
    nothing = np.empty((0, 1, encoder.width), np.float32)
    passages, photos = [], []
    for report in reports:
        pieces = [t[a:b] for t in (report.text, report.cause) for a, b in encoder.split(t)]
        passages.append(encoder.encode_texts(pieces) if pieces else nothing[:, 0])
        album = [load_photo(figure.file) for figure in figures if figure.report == report.id]
        photos.append(encoder.encode_photos(album) if album else nothing)
    return Inputs([f"{report.text}\n{report.cause}" for report in reports], passages, photos)


def flickr_fold(encoder: CachedEncoder, folder: Path) -> Fold:
    texts, views = [], []
    for split, count in FLICKR.items():
        table = pyarrow.parquet.read_table(folder / "benchmarks" / f"flickr8k_{split}.parquet")
        texts += ["\n".join(captions) for captions in table["captions"].to_pylist()[:count]]
        views.append(encoder.encode_photos(data.flickr8k_photos(folder, split)[:count]))
    owners = np.arange(len(texts))
    learned = owners < FLICKR["train"]
    return Fold(texts, np.concatenate(views), owners, learned, owners[~learned], any_noun=True)


def report_folds(pictured: Inputs) -> Iterator[Fold]:
    reports = np.arange(len(pictured.texts))
    owners = np.repeat(reports, [len(album) for album in pictured.photos])
    views = np.concatenate([album for album in pictured.photos if len(album)])
    for fold in range(FOLDS):
        yield Fold(pictured.texts, views, owners, owners % FOLDS != fold, reports)


def product(pictured: Inputs, archive: Inputs) -> None:
    """A photo seeks its report, by a model fitted without that report's fold."""
    bare, alternate = pictured.with_photos(slice(0)), pictured.with_photos(slice(0, None, 2))
    results: dict[str, list[tuple[Floats, Integers]]] = defaultdict(list)
    for number, fold in enumerate(report_folds(pictured)):
        known = pictured.only([row for row in fold.candidates if row % FOLDS != number])
        views, owners = fold.views[~fold.learned], fold.owners[~fold.learned]
        models = {
            "LSN embedding": (archive + known).fit(),
            "without replacing hyperedges": (archive + known).fit(replace(DEFAULTS, rounds=0)),
            "without photos in training": (archive + known.with_photos(slice(0))).fit(),
            "without the narratives": known.fit(),
        }
        asked = {n: np.array([m.embed_photos(v[None]) for v in views]) for n, m in models.items()}
        for name, model in models.items():
            results[name].append((asked[name] @ bare.embed(model).T, owners))
        model, queries = models["LSN embedding"], asked["LSN embedding"]
        unread = replace(bare, passages=[vectors[:0] for vectors in bare.passages])
        results["by the report's own terms alone"].append((queries @ unread.embed(model).T, owners))
        plain = unit(np.array([vectors.mean(axis=0) for vectors in bare.passages]))
        results["Mean of the plain vectors"].append((views[:, 0] @ plain.T, owners))
        absent = (np.arange(len(owners)) - owners.searchsorted(owners)) % 2 == 1
        results["LSN embedding, every other photo in the library"].append(
            (queries[absent] @ alternate.embed(model).T, owners[absent])
        )
    cells = {}
    for name, folds in results.items():
        scores, owners = map(np.concatenate, zip(*folds, strict=True))
        reciprocal = np.reciprocal(middle_ranks(scores, owners))
        reports = np.unique(owners)
        by_report = np.array([reciprocal[owners == report].mean() for report in reports])
        cells[name, "MRR over photos"] = interval(reciprocal, owners, 3)
        cells[name, "MRR over reports"] = interval(by_report, reports, 3)
    print_table(f"A photo finds its report ({len(archive.texts):,} narratives)", cells)


def speed(pictured: Inputs, archive: Inputs) -> None:
    """In processor time, which other programs disturb less than they do the clock."""
    views, everything = next(report_folds(pictured)).views, archive + pictured
    cells = {}
    for settings in (DEFAULTS, replace(DEFAULTS, hyperedges=1_300_000)):
        start = time.process_time()
        model = everything.fit(settings)
        seconds = time.process_time() - start
        row = f"{len(model.network.joint.vertices):,}"
        cells[row, "Fit"] = f"{seconds:.0f} s"
        cells[row, "Saved"] = (
            f"{sum(array.nbytes for array in model.state().values()) / 1e6:.1f} MB"
        )
        for method in (model.of_photos, model.embed_photos):
            cells[row, f"`{method.__name__}`"] = _median_time(method, list(views[:, None]))
        sentences = [text[:200] for text in archive.texts[:300]]
        for reader in (model.visual_words_of, model.embed_text):
            cells[row, f"`{reader.__name__}`"] = _median_time(reader, sentences)
    print_table("Speed by the number of hyperedges", cells)


def _median_time(call: Callable[..., object], queries: Sequence[object]) -> str:
    marks = [time.process_time()]
    for query in queries:
        call(query)
        marks.append(time.process_time())
    return f"{1000 * np.median(np.diff(marks)):.1f} ms"


def interval(values: Floats, groups: Integers, digits: int) -> str:
    """The mean of the known values and half its 95% interval, by resampling whole groups."""
    known = ~np.isnan(values)
    _, members = np.unique(groups[known], return_inverse=True)
    sums, counts = np.bincount(members, values[known]), np.bincount(members)
    picks = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    low, high = np.percentile(sums[picks].sum(axis=1) / counts[picks].sum(axis=1), [2.5, 97.5])
    return f"{values[known].mean():.{digits}f} ± {(high - low) / 2:.{digits}f}"


def print_table(title: str, cells: Mapping[tuple[str, str], str]) -> None:
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    lines = [[title, *columns], ["---"] * (len(columns) + 1)]
    lines += [[row, *(cells[row, column] for column in columns)] for row in rows]
    print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def print_paper(name: str, folds: Sequence[Fold]) -> None:
    tables, owners = lsn_paper.run(folds)
    for title, table in tables.items():
        digits = 1 if title.endswith("%") else 3
        cells = {at: interval(np.concatenate(parts), owners, digits) for at, parts in table.items()}
        print_table(f"{name}: {title}", cells)


def main() -> None:
    parser = data.parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--narratives", type=int, default=data.SAMPLE_SIZE, metavar="N")
    arguments = parser.parse_args()
    encoder = CachedEncoder(DEFAULT_ENCODER.folder())
    if "flickr8k" in arguments.parts:
        print_paper("Flickr8k", [flickr_fold(encoder, arguments.data)])
    pictured = encoded(encoder, *data.photo_set(arguments.data))
    if "photo_set" in arguments.parts:
        print_paper("photo_set", list(report_folds(pictured)))
    if measures := [part for part in (product, speed) if part.__name__ in arguments.parts]:
        archive = encoded(encoder, data.archive_sample(arguments.data)[: arguments.narratives], [])
        for measure in measures:
            measure(pictured, archive)


if __name__ == "__main__":
    main()
