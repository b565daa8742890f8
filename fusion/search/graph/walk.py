"""Which hyperedges a neighbourhood is made of, and how much each member gives its centre."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fusion.methods.hypergraph.operators import Hypergraph
from fusion.models.hypergraph.graph import EDGE_WEIGHTS
from fusion.reports.arrays import Floats
from fusion.reports.modalities import MODALITIES, Modality
from fusion.search.graph.results import Neighbourhood


class Step(NamedTuple):
    """One hyperedge, with its owner first."""

    modality: Modality
    nodes: Sequence[int]
    hop: int


def walk(
    centre: int, nearest: Callable[[int, Modality], Sequence[int]], hops: int
) -> Iterator[Step]:
    """The centre's hyperedges and, at each further hop, one more for each modality.

    Following every member would reach hundreds of reports in two hops. So a modality goes on from
    the nearest report that it newly reached or, if it reached none, that another modality did.
    """
    seen, owners = {centre}, {centre}
    reached: dict[Modality, list[int]] = {modality: [centre] for modality in MODALITIES}
    for hop in range(1, hops + 1):
        steps = []
        for modality in MODALITIES:
            candidates = [*reached[modality], *(node for last in reached.values() for node in last)]
            for owner in candidates:
                if (hop == 1 or owner not in owners) and (others := nearest(owner, modality)):
                    steps.append(Step(modality, [owner, *others], hop))
                    owners.add(owner)
                    break
        reached = {modality: [] for modality in MODALITIES}
        reached |= {s.modality: [node for node in s.nodes if node not in seen] for s in steps}
        seen.update(*reached.values())
        yield from steps


def influence(near: Neighbourhood) -> Floats:
    """The centre's row of A^hops on the shown hyperedges, as shares of all but its own entry."""
    edges, size = list(near.shown_edges.values()), len(near.nodes)
    members = np.array([member for edge in edges for member in edge.members], np.int64)
    starts = np.cumsum([0, *(len(edge.members) for edge in edges)])
    weights = np.array([EDGE_WEIGHTS[edge.modality] for edge in edges], np.float32)
    drawn = replace(Hypergraph.of_edges(size, members, starts), weights=weights)
    row = drawn.propagate(np.eye(size, dtype=np.float32), near.operator, near.hops)[0]
    row[0] = 0
    return np.asarray(row / (row.sum() or 1), np.float32)
