"""R-HGNN and R-HGNN+ against HGNN and HGNN+ on the public sets, with the ablation and depth."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np

from benchmarks.data import parser
from benchmarks.hypergraph.sets import SPLITS, NodeSet, Split, node_sets
from benchmarks.tables import print_rows, spread
from fusion.methods.hypergraph.hgnn import hgnn
from fusion.methods.hypergraph.operators import OPERATORS, Operator
from fusion.methods.hypergraph.rhgnn import RHGNN
from fusion.reports.arrays import Floats

DEPTHS = (1, 2, 4, 8, 16)
PUBLISHED = {"Cora": 81.6, "cocitation_cora": 67.6, "cocitation_citeseer": 62.6}
VALIDATION, TEST = 0, 1
_REACHES = (0.3, 1.0, 3.0)
_DECAYS = (0.03, 0.3, 1.0)
_HGNN_DECAYS = (5e-5, 5e-4, 3e-3)


def accuracies(nodes: NodeSet, split: Split, logits: Floats) -> list[float]:
    """On validation and test nodes, in percent."""
    right = logits.argmax(1) == nodes.labels
    return [100 * right[split.validation].mean(), 100 * right[split.test].mean()]


def baseline(nodes: NodeSet, operator: Operator, decays: Sequence[float]) -> Floats:
    """Test accuracies, with the decay that is best on the first split's validation nodes."""

    @cache
    def run(seed: int, decay: float) -> list[float]:
        split = nodes.splits[seed]
        given = nodes.graph, operator, nodes.rows, split.train, nodes.labels[split.train]
        return accuracies(nodes, split, hgnn(*given, hidden=nodes.hidden, decay=decay, seed=seed))

    decay = max(decays, key=lambda decay: run(0, decay)[VALIDATION])
    return np.array([run(seed, decay)[TEST] for seed in range(SPLITS)])


def by_depth(nodes: NodeSet, layers: Mapping[int, Floats], reaches: Sequence[float]) -> Floats:
    """Accuracies (depths, splits, 2). Reach and decay are chosen as the baseline's decay is."""
    rows, labels = nodes.rows, nodes.labels

    def run(split: Split, depth: int, reach: float, decay: float) -> list[float]:
        blank, train = RHGNN.blank(rows.shape[1], labels.max() + 1, reach), split.train
        network = blank.fitted(rows[train], layers[depth][train], labels[train], decay)
        return accuracies(nodes, split, network.terms(rows, layers[depth]).logits)

    first, second, *_ = nodes.splits
    best = max(product(reaches, _DECAYS), key=lambda pair: run(first, 4, *pair)[VALIDATION])
    splits = [first] if first is second else nodes.splits  # Fitting draws no random numbers.
    return np.array([[run(split, depth, *best) for split in splits] for depth in DEPTHS])


def main() -> None:
    sets = list(node_sets(parser(__doc__).parse_args().data))
    reproduced = {}
    for nodes in sets[: len(PUBLISHED)]:
        summing_to_one = nodes._replace(rows=nodes.rows / nodes.rows.sum(1, keepdims=True))
        ours = baseline(summing_to_one, "spectral", [5e-4])
        reproduced[nodes.name] = [str(PUBLISHED[nodes.name]), spread(ours)]
    print_rows("HGNN", ["Published", "Ours"], reproduced)

    scores: dict[str, list[Floats]] = {}
    curves: dict[str, list[Floats]] = {}
    for nodes, operator in product(sets, OPERATORS):
        name = "HGNN" if operator == "spectral" else "HGNN+"
        scores.setdefault(name, []).append(baseline(nodes, operator, _HGNN_DECAYS))
        layers = {0: nodes.rows}
        for last, depth in zip((0, *DEPTHS), DEPTHS, strict=False):
            layers[depth] = nodes.graph.propagate(layers[last], operator, depth - last)
        for method, reaches in {f"R-{name}": _REACHES, f"R-{name}, a = 0": (0.0,)}.items():
            found = by_depth(nodes, layers, reaches)
            chosen = found[..., VALIDATION].mean(1).argmax()
            scores.setdefault(method, []).append(found[chosen, :, TEST])
            curves.setdefault(method, []).append(found[..., TEST].mean(1))
    cells = {
        method: [*map(spread, each), f"{np.mean([one.mean() for one in each]):.1f}"]
        for method, each in scores.items()
    }
    print_rows("Method", [*(nodes.name for nodes in sets), "Mean"], cells)
    print_rows("Depth", DEPTHS, {m: [f"{v:.1f}" for v in np.mean(c, 0)] for m, c in curves.items()})


if __name__ == "__main__":
    main()
