"""Macro-F1 for damage, injury and phase on 20,000 NTSB reports, of which some are labelled."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.cases import archive_cases
from benchmarks.data import parser
from benchmarks.hypergraph.sets import Split, dealt
from benchmarks.tables import print_rows, spread
from fusion.methods.hypergraph.rhgnn import RHGNN
from fusion.models.hypergraph import PREDICTED, SHIPPED, Graph, GraphModel
from fusion.models.hypergraph.graph import side_by_side
from fusion.models.hypergraph.heads import UNKNOWN, label
from fusion.reports.arrays import Floats, Integers

Method: TypeAlias = Callable[..., Integers]
"""From the labelled nodes, their labels and its settings to a label for every node."""

_TUNING_SPLITS = {0.01: 5, 0.1: 1, 0.8: 1}
"""For each share labelled, on how many splits' validation nodes the settings are chosen."""
_DECAYS = (1.0, 0.1, 10.0)


def majority(size: int, train: Integers, labels: Integers) -> Integers:
    return np.full(size, np.bincount(labels).argmax())


def logistic(rows: Floats, train: Integers, labels: Integers, decay: float) -> Integers:
    """Classes count equally here and in R-HGNN, as they do in the score."""
    model = LogisticRegression(C=1 / decay, class_weight="balanced", max_iter=300)
    return np.asarray(model.fit(rows[train], labels).predict(rows))


def rhgnn(
    layers: Mapping[int, Floats],
    train: Integers,
    labels: Integers,
    decay: float,
    reach: float,
    depth: int,
) -> Integers:
    counts = compute_sample_weight("balanced", labels).astype(np.float32)
    blank = RHGNN.blank(layers[0].shape[1], int(labels.max()) + 1, reach)
    network = blank.fitted(layers[0][train], layers[depth][train], labels, decay, counts)
    return np.asarray(network.terms(layers[0], layers[depth]).logits.argmax(1))


def macro_f1(
    method: Method,
    options: Mapping[str, Sequence[Any]],
    labels: Integers,
    splits: Sequence[Split],
    tuning: int,
) -> Floats:
    """On each split's test nodes. Settings start at their first option and are tuned in turn."""

    @cache
    def run(split: int, **settings: Any) -> list[float]:
        train, *judged = (nodes[labels[nodes] != UNKNOWN] for nodes in splits[split])
        given = method(train, labels[train], **settings)
        return [100 * f1_score(labels[nodes], given[nodes], average="macro") for nodes in judged]

    best = {name: values[0] for name, values in options.items()}
    for name, values in options.items():
        tried = [best | {name: value} for value in values]
        best = max(tried, key=lambda settings: sum(run(s, **settings)[0] for s in range(tuning)))
    return np.array([run(split, **best)[1] for split in range(len(splits))])


def main() -> None:
    cases = archive_cases(parser(__doc__).parse_args().data)
    graph = Graph.of(GraphModel.load(SHIPPED).features(cases))
    rows = side_by_side(graph.features)
    rows = np.ascontiguousarray(rows[:, rows.any(axis=0)])
    layers = {depth: graph.hypergraph.propagate(rows, "spectral", depth) for depth in (0, 1, 2, 4)}
    settings = {"decay": _DECAYS, "reach": (1.0, 4.0), "depth": (1, 2, 4)}
    methods: dict[str, tuple[Method, Mapping[str, Sequence[Any]]]] = {
        "Majority": (partial(majority, len(rows)), {}),
        "Logistic regression": (partial(logistic, rows), {"decay": _DECAYS}),
        "R-HGNN": (partial(rhgnn, layers), settings),
    }
    cells = {}
    for (share, tuning), fact in product(_TUNING_SPLITS.items(), PREDICTED):
        labels = np.array([label(case.report.facts, fact) for case in cases])
        splits = dealt(len(cases), round(share * len(cases)), len(cases) // 10)
        scores = [macro_f1(*method, labels, splits, tuning) for method in methods.values()]
        wins = f"{np.sum(scores[2] > scores[1])} of {len(splits)}"
        cells[f"{share:.0%}, {fact}"] = [*map(spread, scores), wins]
    print_rows("Labelled", [*methods, "Splits won"], cells)


if __name__ == "__main__":
    main()
