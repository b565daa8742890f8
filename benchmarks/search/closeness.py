"""How often "nothing close" is said of everyday photos, and of photos from accident reports."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.cache import default_encoder
from benchmarks.cases import photo_cases
from benchmarks.data import flickr8k_photos, parser
from benchmarks.libraries import library_of
from benchmarks.tables import print_table
from fusion.ingest.starter import starter
from fusion.models.closeness import fit_bar, margins
from fusion.models.model import Model
from fusion.models.shelf import Shelf
from fusion.models.trials import Case, folds, photos_of
from fusion.reports.arrays import Floats
from fusion.search.matches import answer
from fusion.search.query import Query
from fusion.search.scoring import Scoring
from fusion.search.senses import everyday_subjects

_EVERYDAY_PHOTOS_TO_FIT_ON = 400


def margins_among(cases: Sequence[Case], queries: Floats) -> Floats:
    """The margin of each query vector in a library of these cases."""
    shelf = Shelf([case.encoding for case in cases])
    everyday = default_encoder().encode_texts(everyday_subjects())
    return margins(queries, shelf.scores(queries), shelf, everyday)


def fit_photo_bar(data: Path, cases: Sequence[Case]) -> float:
    """From these cases' photos and Flickr8k's dev split, among long reports and among summaries."""
    related = np.ascontiguousarray(photos_of(cases)[0][:, 0])
    unrelated = _flickr8k(data, "dev", _EVERYDAY_PHOTOS_TO_FIT_ON)[:, 0].copy()
    libraries = (cases, [Case(*entry) for entry in starter()])
    return fit_bar(
        *(np.concatenate([margins_among(c, q) for c in libraries]) for q in (related, unrelated))
    )


def main() -> None:
    data = parser(__doc__).parse_args().data
    cases, summaries = photo_cases(data), [Case(*entry) for entry in starter()]
    in_starter = {name for case in summaries for name in (case.report.id, *case.report.aliases)}
    everyday = _flickr8k(data, "test", None)
    said: dict[tuple[str, str], list[bool]] = {}
    for number, fold in enumerate(parts := folds(cases, 5)):
        bar = fit_photo_bar(data, [case for place, case in enumerate(cases) if place not in fold])
        asking = [cases[place] for place in fold]
        foreign = [case for case in asking if case.report.id not in in_starter]
        libraries = {
            "photo_set": ([c.with_photos(None) for c in cases], asking),
            "starter": (summaries, foreign),
        }
        for name, (library, askers) in libraries.items():
            queries = {
                "Flickr8k test": everyday[number :: len(parts)],
                "photo_set": photos_of(askers)[0],
            }
            for kind, verdicts in _nothing_close(library, bar, queries).items():
                said.setdefault((name, kind), []).extend(verdicts)
    rows = ([*row, f"{len(each):,}", f"{np.mean(each):.1%}"] for row, each in said.items())
    print_table(["Library", "Photos", "Count", '"Nothing close"'], rows)


def _nothing_close(
    cases: Sequence[Case], bar: float, queries: dict[str, Floats]
) -> dict[str, list[bool]]:
    """Through a real search, with weights that have seen no photo."""
    model = Model.untrained(default_encoder().width)
    model = replace(model, closeness=replace(model.closeness, photo=bar))
    query = Query.parse(["photo"], "", {}, "", [], {}, "fused", 1)
    with library_of(cases, model) as library, library.engine.view() as view:

        def is_close(views: Floats) -> bool:
            scoring = Scoring(view, query, [model.fusion.probe_photos(views[None])])
            return answer(scoring, library.engine.senses.everyday, {}).close_match

        return {kind: [not is_close(views) for views in photos] for kind, photos in queries.items()}


def _flickr8k(data: Path, split: str, count: int | None) -> Floats:
    return default_encoder().encode_photos(flickr8k_photos(data, split)[:count])


if __name__ == "__main__":
    main()
