"""The public node-classification sets, each with ten splits."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fusion.methods.hypergraph.neighbours import Neighbours
from fusion.methods.hypergraph.operators import Hypergraph
from fusion.reports.arrays import Floats, Integers, unit

SPLITS = 10
_VIEWS = ("fou", "fac", "kar", "pix", "zer", "mor")


class Split(NamedTuple):
    train: Integers
    validation: Integers
    test: Integers


class NodeSet(NamedTuple):
    """A validation node is a test node in none of the splits, so settings can serve them all."""

    name: str
    graph: Hypergraph
    rows: Floats
    labels: Integers
    splits: list[Split]
    hidden: int
    """HGNN's hidden units."""


def node_sets(data: Path) -> Iterator[NodeSet]:
    """Rows have unit length."""
    folder = data / "benchmarks"
    file = np.load(folder / "planetoid_cora.npz")
    rows, (one, other) = unit(file["features"].astype(np.float32)), file["edges"].T
    links = sparse.coo_array((np.ones(len(one)), (one, other)), (len(rows), len(rows)))
    links = (links + links.T + sparse.eye_array(len(rows))).tocsr()
    graph = Hypergraph.of_edges(len(rows), links.indices, links.indptr)
    standard = Split(file["train_idx"], file["val_idx"], file["test_idx"])
    yield NodeSet("Cora", graph, rows, file["labels"], [standard] * SPLITS, 16)

    for name in ("cocitation_cora", "cocitation_citeseer", "coauthorship_cora"):
        file = np.load(folder / f"{name}.npz")
        rows = unit(file["features"].astype(np.float32))
        graph = Hypergraph.of_edges(len(rows), file["edge_nodes"], file["edge_ptr"])
        aside = np.random.default_rng(0).permutation(len(rows))[:500]
        splits = [
            Split(train, np.setdiff1d(aside, train), np.setdiff1d(test, aside))
            for train, test in zip(file["train_idx"], file["test_idx"], strict=True)
        ]
        yield NodeSet(name, graph, rows, file["labels"], splits, 16)

    file = np.load(folder / "ntu2012.npz")
    rows = unit(file["features"] - file["features"].mean(0))
    graph = Hypergraph.of_edges(len(rows), file["edge_nodes"], file["edge_ptr"])
    yield NodeSet("NTU2012", graph, rows, file["labels"], dealt(len(rows), 1006, 503), 128)

    file = np.load(folder / "mfeat.npz")
    views = [(file[v] - file[v].mean(0)) / file[v].std(0) for v in _VIEWS]
    graph = Hypergraph.concatenated(
        [Hypergraph.of_neighbours(Neighbours.of(view, 9).nodes) for view in views]
    )
    rows = unit(np.hstack([view / view.shape[1] ** 0.5 for view in views]))
    yield NodeSet("mfeat", graph, rows, file["labels"], dealt(len(rows), 100, 500), 64)


def dealt(size: int, labelled: int, validation: int) -> list[Split]:
    """Random splits that share their validation nodes."""
    random = np.random.default_rng(0)
    aside, others = np.split(random.permutation(size), [validation])
    orders = [random.permutation(others) for _ in range(SPLITS)]
    return [Split(order[:labelled], aside, order[labelled:]) for order in orders]
