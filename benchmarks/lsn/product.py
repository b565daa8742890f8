"""The hypernetwork in the product: how well its embedding ranks, and how fast it is."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.lsn.inputs import FOLDS, Inputs, report_folds
from benchmarks.tables import Estimate, print_cells
from fusion.models.keywords_fit import DEFAULTS
from fusion.models.measures import middle_ranks
from fusion.reports.arrays import Floats, Integers, unit


def ranking(pictured: Inputs, archive: Inputs) -> None:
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
        cells[name, "MRR over photos"] = Estimate.of(reciprocal, owners).give_or_take(3)
        cells[name, "MRR over reports"] = Estimate.of(by_report, reports).give_or_take(3)
    print_cells(f"A photo finds its report ({len(archive.texts):,} narratives)", cells)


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
    print_cells("Speed by the number of hyperedges", cells)


def _median_time(call: Callable[..., object], queries: Sequence[object]) -> str:
    marks = [time.process_time()]
    for query in queries:
        call(query)
        marks.append(time.process_time())
    return f"{1000 * np.median(np.diff(marks)):.1f} ms"
