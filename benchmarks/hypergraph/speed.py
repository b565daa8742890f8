"""Processor time on one thread, against the `dhg` library, and memory at 70,000 reports.

`dhg` is no dependency of this project. Keep it apart, with the modules that it imports:

    pip install --no-deps --target /tmp/dhg dhg==0.9.7 optuna colorlog
    PYTHONPATH=/tmp/dhg OMP_NUM_THREADS=1 python -m benchmarks.hypergraph.speed
"""

import resource
import sys
from time import process_time

import numpy as np
import torch

from benchmarks.cases import archive_cases
from benchmarks.data import parser
from benchmarks.hypergraph.sets import dealt
from benchmarks.tables import print_rows, spread
from fusion.methods.hardware import seeded
from fusion.methods.hypergraph.hgnn import hgnn
from fusion.methods.hypergraph.neighbours import Neighbours
from fusion.methods.hypergraph.operators import Hypergraph
from fusion.methods.hypergraph.rhgnn import RHGNN
from fusion.models.hypergraph import SHIPPED, Features, Graph, GraphModel
from fusion.models.hypergraph.heads import label
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, Integers, unit

NODES, LABELLED, LARGE = 10_000, 1000, 70_000
_K, _HIDDEN, _EPOCHS, _DECAY = 10, 64, 200, 5e-4


def built(views: list[Floats]) -> Hypergraph:
    parts = [Hypergraph.of_neighbours(Neighbours.of(view, _K - 1).nodes) for view in views]
    return Hypergraph.concatenated(parts)


def our_hgnn(views: list[Floats], train: Integers, labels: Integers) -> Floats:
    graph, rows = built(views), np.hstack(views)
    return hgnn(
        graph, "spectral", rows, train, labels, hidden=_HIDDEN, decay=_DECAY, epochs=_EPOCHS
    )


def our_rhgnn(views: list[Floats], train: Integers, labels: Integers) -> Floats:
    rows = unit(np.hstack(views))
    propagated = built(views).propagate(rows, "spectral", 2)
    blank = RHGNN.blank(rows.shape[1], int(labels.max()) + 1, reach=1.0)
    return blank.fitted(rows[train], propagated[train], labels, 1.0).terms(rows, propagated).logits


def their_hgnn(views: list[Floats], train: Integers, labels: Integers) -> Floats:
    """As the library's own examples train it, but without their evaluation in every epoch."""
    import dhg

    rows = torch.from_numpy(np.hstack(views))
    graph = dhg.Hypergraph(len(rows))
    for place, view in enumerate(views):
        graph.add_hyperedges_from_feature_kNN(torch.from_numpy(view), _K, group_name=str(place))
    with seeded(0):
        network = dhg.models.HGNN(rows.shape[1], _HIDDEN, int(labels.max()) + 1)
        optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=_DECAY)
        for _ in range(_EPOCHS):
            optimiser.zero_grad()
            logits = network(rows, graph)[train]
            torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels)).backward()
            optimiser.step()
    return np.asarray(network.eval()(rows, graph).detach().numpy())


def race(model: GraphModel, cases: list[Case], splits: int) -> None:
    """From the text and facts rows to the phase of flight of every node."""
    import dhg  # noqa: F401 (so that importing is not timed)

    torch.optim.Adam([torch.zeros(1)])  # Nor is what torch imports for its first optimiser.
    cases = [case for case in cases if "phase" in case.report.facts][:NODES]
    rows = model.features(cases).rows
    labels = np.array([label(case.report.facts, "phase") for case in cases])
    cells = {}
    for name, method in {"dhg's HGNN": their_hgnn, "HGNN": our_hgnn, "R-HGNN": our_rhgnn}.items():
        seconds, accuracies = [], []
        for train, _, test in dealt(NODES, LABELLED, 0)[:splits]:
            start = process_time()
            logits = method([rows["text"], rows["facts"]], train, labels[train])
            seconds.append(process_time() - start)
            accuracies.append(100 * np.mean(logits.argmax(1)[test] == labels[test]))
        cells[name] = [spread(np.array(seconds)), spread(np.array(accuracies))]
    print_rows(f"{NODES:,} nodes", ["Seconds", "Accuracy"], cells)


def serve(model: GraphModel, features: Features, asking: list[Case]) -> list[str]:
    """Seconds to build, to add 100 and to remove 100; milliseconds a query; peak gigabytes."""
    marks = [process_time()]
    graph = Graph.of(features)
    model.predict(graph, 0)
    marks.append(process_time())
    graph.extended(features[:100], len(graph) + np.arange(100))
    marks.append(process_time())
    graph.without(np.arange(100))
    marks.append(process_time())
    for report, encoding in asking:
        model.predict(graph, model.query_features(None, encoding.passages, report.facts))
    query = 1000 * (process_time() - marks[-1]) / len(asking)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return [f"{figure:.2f}" for figure in (*np.diff(marks), query, peak / 1e9)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--splits", type=int, default=10, help="of the race, up to ten")
    chosen = arguments.parse_args()
    model, cases = GraphModel.load(SHIPPED), archive_cases(chosen.data)
    features = model.features(cases)
    # Exact search costs the same whatever the rows are, so repeated reports serve.
    libraries = features, features[np.arange(LARGE) % len(features)]
    cells = {f"{len(library):,}": serve(model, library, cases[:300]) for library in libraries}
    print_rows(
        "Reports", ["Build, s", "Add 100, s", "Remove 100, s", "Query, ms", "Peak, GB"], cells
    )
    race(model, cases, chosen.splits)


if __name__ == "__main__":
    main()
