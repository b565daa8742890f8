"""Among 20,000 reports: what FAISS keeps of the full ranking, and how alike the matches are."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.cases import archive_cases, photo_cases
from benchmarks.data import parser
from benchmarks.folds import unseen_models
from benchmarks.libraries import library_of
from benchmarks.tables import print_rows, print_table
from fusion.models.ranking import score
from fusion.models.shelf import Shelf
from fusion.models.trials import photos_of
from fusion.reports import Report
from fusion.search.candidates import CANDIDATES
from fusion.search.query import Query
from fusion.search.scoring import Scoring

_FACTS = ("category", "make", "damage")
_TOP = 10
_PHOTOS_AT_ONCE = 32


def agreement(asked: Sequence[Report], found: Sequence[Sequence[Report]], key: str) -> float:
    """The share of the matches that state a fact and agree in it, averaged over its values."""
    shares = defaultdict(list)
    for report, matches in zip(asked, found, strict=True):
        stated = [match.facts[key] for match in matches if key in match.facts]
        if stated and (value := report.facts.get(key)):
            shares[value].append(stated.count(value) / len(stated))
    return float(np.mean([np.mean(each) for each in shares.values()]))


def main() -> None:
    data = parser(__doc__).parse_args().data
    cases, archive = photo_cases(data), archive_cases(data)
    reports, shelf = [case.report for case in archive], Shelf([case.encoding for case in archive])
    query = Query.parse(["photo"], "", {}, "", [], {}, "fused", _TOP)
    waiting = set(range(len(cases)))
    asked: list[Report] = []
    found: dict[str, list[list[Report]]] = defaultdict(list)
    kept: dict[int, list[float]] = defaultdict(list)
    models = unseen_models(data, cases)
    while waiting:
        unseen = max(models, key=lambda m: len(waiting & {*m.reports}))
        asking = [cases[n] for n in sorted(waiting & {*unseen.reports})]
        waiting -= {*unseen.reports}
        views, owners = photos_of(asking)
        asked += [asking[owner].report for owner in owners]
        with library_of(archive, unseen.model) as library, library.engine.view() as view:
            assert view.index
            model = view.index.model
            for batch in np.array_split(views, len(views) // _PHOTOS_AT_ONCE + 1):
                signals = model.compare(
                    model.fusion.probe_photos(batch), shelf, view.index.profiles
                ).signals
                tuned = np.argsort(-signals["plain passages"])[:, :_TOP]
                found["Tuned"] += [[reports[n] for n in row] for row in tuned]
                for photo, full in zip(batch, score(signals, model.weights["photo"]), strict=True):
                    probes = [model.fusion.probe_photos(photo[None])]
                    for count in (CANDIDATES // 2, 2 * CANDIDATES, CANDIDATES):
                        best = Scoring(view, query, probes, count).best()
                        kept[count].append(np.isin(np.argsort(-full)[:_TOP], best).mean())
                    found["Fused default"].append([reports[n] for n in best])

    shares = ([count, f"{np.mean(kept[count]):.1%}"] for count in sorted(kept))
    print_table(["Candidates", "Share of the full top ten kept"], shares)
    agreements = {
        name: [f"{agreement(asked, matches, key):.1%}" for key in _FACTS]
        for name, matches in {"Query-blind (at random)": [reports] * len(asked), **found}.items()
    }
    print_rows("Agreement of the top ten", _FACTS, agreements)


if __name__ == "__main__":
    main()
