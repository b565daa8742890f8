"""Lose one or two of photo, text and facts: does the imputed vector pick out the true one?"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmarks import data
from benchmarks.cases import archive_cases, photo_cases
from benchmarks.emmr.fills import Fill, mean_fill, neighbour_fill, ridge_fill
from benchmarks.tables import print_cells
from fusion.methods.emmr import SOURCES
from fusion.models.imputer import Given, Imputer
from fusion.models.imputer.imputer import MIX, RECIPE
from fusion.models.imputer.triples import triples
from fusion.models.space import Space, product
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, Integers, Mask, unit
from fusion.reports.modalities import MODALITIES

FOLDS = 3
HELD_NARRATIVES = 500
LOSSES = [lost for count in (1, 2) for lost in combinations(range(3), count)]

Figures = dict[tuple[str, str], list[float]]
"""By row and column of a table, a figure for each fold."""


def baselines(imputer: Imputer, learned: Sequence[Case], seed: int) -> dict[str, Fill]:
    """From triples made as the imputer's are. What follows a colon is a setting."""
    samples = triples(learned, imputer.codes, imputer.damages, MIX, np.random.default_rng(seed))
    inputs, targets = (
        [np.asarray(rows, np.float32) for rows in part or ()]
        for part in (samples.modalities, samples.targets)
    )
    return {
        "mean fill": mean_fill(targets),
        **{f"neighbours: {k}": neighbour_fill(inputs, targets, k) for k in (20, 100)},
        **{f"ridge: {p}": ridge_fill(inputs, targets, p) for p in (0.01, 0.05, 0.2)},
    }


def queries(held: Sequence[Case]) -> tuple[list[Given], Integers]:
    """One for each photo, or one for a report that has none, and the report of each."""
    asked = [
        (Given.of(case)._replace(photo=photo), owner)
        for owner, case in enumerate(held)
        for photo in list(case.encoding.photos[:, 0]) or [None]
    ]
    return [given for given, _ in asked], np.array([owner for _, owner in asked])


def picking(imputed: Floats, true: Floats, owners: Integers, rivals: Mask) -> float:
    """The reciprocal rank of each row's true point among other reports', averaged by report."""
    cosines = product(unit(imputed), unit(true).T)
    others = (owners[:, None] != owners) & rivals
    own = cosines.diagonal()[:, None]
    ranks = 1 + ((cosines > own) & others).sum(1) + ((cosines == own) & others).sum(1) / 2
    return float(np.average(1 / ranks, weights=1 / np.bincount(owners)[owners]))


def pickings(
    imputer: Imputer, fills: Mapping[str, Fill], held: Sequence[Case]
) -> Iterator[tuple[str, str, float]]:
    """For each way to lose modalities and each that is lost, every method's figure."""
    batch, owners = queries(held)
    points, had = imputer.codes.encode(batch)
    first = np.diff(owners, prepend=-1) > 0
    for lost in LOSSES:
        kept = ~np.isin(range(3), lost)
        if not len(rows := np.flatnonzero(had[:, kept].all(1))):
            continue
        views, present = [view[rows] for view in points], np.tile(kept, (len(rows), 1))
        answers = {name: fill(views, present) for name, fill in fills.items()}
        imputed = imputer.network.predict(views, present).imputed
        answers |= {name: [view[:, s] for view in imputed] for s, name in enumerate(SOURCES)}
        given = " and ".join(np.array(MODALITIES)[kept])
        for m in lost:
            if (known := had[rows, m]).any():
                rivals = first[rows][known] | (MODALITIES[m] == "photo")
                for name, answer in answers.items():
                    figure = picking(answer[m][known], views[m][known], owners[rows][known], rivals)
                    yield f"{MODALITIES[m]} from {given}", name, figure


def statements(imputer: Imputer, held: Sequence[Case]) -> Iterator[tuple[str, str, float]]:
    """How often the likeliest damage or fact is right, and how sure the imputer said it was."""
    batch, owners = queries(held)
    usual = imputer.codes.facts.values(imputer.codes.facts.shares)
    for source in MODALITIES:
        answers = imputer.impute_all([Given(**{source: getattr(g, source)}) for g in batch])
        said = defaultdict(list)
        for answer, owner in zip(answers, owners, strict=True):
            for key, chances in {"damage": answer.damage, **answer.facts}.items():
                true = held[owner].report.facts.get(key)
                if true and chances and key not in ("model", "country"):
                    value = max(chances, key=chances.__getitem__)
                    commonest = next(iter(usual.get(key, ["Substantial"])))
                    flagged = any(guess.key for guess in answer.guesses.values())
                    said[key].append(
                        (owner, value == true, chances[value], commonest == true, flagged)
                    )
        for key, rows in said.items():
            reports, *columns = map(np.array, zip(*rows, strict=True))
            names = ("right", "stated", "commonest value right", "key modality missing")
            for name, column in zip(names, columns, strict=True):
                mean = np.average(column, weights=1 / np.bincount(reports)[reports])
                yield f"{key} from {source}", name, float(mean)


def refitted(learned: Sequence[Case]) -> Space:
    passages = np.concatenate([case.encoding.passages for case in learned[-6000:]])
    albums = [album for case in learned if len(album := case.encoding.photos)]
    return Space.plain(passages.shape[1]).refit(passages, albums)


def measure(archive: list[Case], pictured: list[Case], seeds: int) -> Imputer:
    """Print the tables, and give the last imputer."""
    tables: dict[str, Figures] = defaultdict(lambda: defaultdict(list))
    narratives, archive = archive[:HELD_NARRATIVES], archive[HELD_NARRATIVES:]
    for seed in range(seeds):
        order = np.random.default_rng(seed).permutation(len(pictured))
        dealt = sorted((pictured[i] for i in order), key=lambda case: not case.report.photos)
        for fold in range(FOLDS):
            learned = archive + [case for i, case in enumerate(dealt) if i % FOLDS != fold]
            imputer = Imputer.fit(learned, refitted(learned), recipe=replace(RECIPE, seed=seed))
            fills = baselines(imputer, learned, seed)
            for name, held in {"photo_set": dealt[fold::FOLDS], "narratives": narratives}.items():
                for row, column, figure in pickings(imputer, fills, held):
                    tables[f"MRR, {name}"][row, column].append(figure)
                for row, column, figure in statements(imputer, held):
                    tables[f"Values, {name}"][row, column].append(figure)
    for title, figures in tables.items():
        show(title, figures, seeds)
    return imputer


def show(title: str, figures: Figures, seeds: int) -> None:
    """A baseline appears with whichever setting does best in that row, which favours it."""
    table: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for (row, column), folds in sorted(figures.items(), key=lambda item: item[0][0]):
        method = column.partition(":")[0]
        table[row][method] = max(table[row].get(method, folds), folds, key=sum)
    cells: dict[tuple[str, str], str] = {}
    for row, methods in table.items():
        cells |= {(row, name): f"{np.mean(folds):.3f}" for name, folds in methods.items()}
        if "ridge" in methods:
            leads = np.subtract(methods["ensemble"], methods["ridge"]).reshape(seeds, -1).mean(1)
            cells[row, "lead over ridge (SD)"] = f"{leads.mean():+.3f} ({leads.std():.3f})"
    print_cells(title, cells)


def cost(imputer: Imputer, case: Case) -> None:
    whole = Given.of(case)
    print(f"\nState: {sum(array.nbytes for array in imputer.state().values()) / 1e6:.1f} MB")
    for source in MODALITIES:
        query, times = Given(**{source: getattr(whole, source)}), []
        for _ in range(100):
            start = time.perf_counter()
            imputer.impute(*query)
            times.append(time.perf_counter() - start)
        print(f"From {source} alone: median {1000 * np.median(times):.1f} ms")


def main() -> None:
    arguments = data.parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=5)
    options = arguments.parse_args()
    pictured = photo_cases(options.data)
    imputer = measure(archive_cases(options.data), pictured, options.seeds)
    cost(imputer, next(case for case in pictured if case.report.photos))


if __name__ == "__main__":
    main()
