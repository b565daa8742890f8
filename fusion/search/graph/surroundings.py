"""A walk through the graph as reports with their predictions, and hyperedges with their names."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from fusion.models.hypergraph import Features, Operator
from fusion.models.hypergraph.features import KINDS
from fusion.reports import Report
from fusion.reports.modalities import Modality
from fusion.search.graph.keeper import Snapshot
from fusion.search.graph.naming import Namer, Shared
from fusion.search.graph.results import Hyperedge, Node
from fusion.search.graph.walk import walk
from fusion.store.store import Store

_QUERY = -1
"""Stands among nodes for a centre that is none."""


class Centre(NamedTuple):
    subject: int | Features
    """A node, or the features of a query or of a report that the graph's sample left out."""
    number: int = _QUERY


def surroundings(
    store: Store,
    namer: Namer,
    now: Snapshot,
    centre: Centre,
    k: int,
    hops: int,
    operator: Operator,
    fact: str,
) -> tuple[tuple[Node, ...], tuple[Hyperedge, ...]]:
    """The nodes, centre first, and the hyperedges that `walk` takes from it."""
    graph = now.graph

    def subject(node: int) -> int | Features:
        return centre.subject if node == _QUERY else node

    def number(node: int) -> int:
        return centre.number if node == _QUERY else int(graph.numbers[node])

    @cache
    def report(node: int) -> Report | None:
        return store.reports.get(number(node))

    def nearest(node: int, modality: Modality) -> list[int]:
        """A report that was removed a moment ago is passed over."""
        return list(filter(report, graph.neighbours(subject(node), modality, k)[0].tolist()))

    start = _QUERY if isinstance(centre.subject, Features) else centre.subject
    steps, first_hops = list(walk(start, nearest, hops)), {start: 0}
    for step in steps:
        first_hops |= {node: step.hop for node in step.nodes if node not in first_hops}
    nodes = {
        node: Node(
            report(node),
            hop,
            now.model.predict(graph, subject(node), operator).get(fact),
            number(node),
        )
        for node, hop in first_hops.items()
    }
    edges = []
    for modality, members, hop in steps:
        owner = subject(members[0])
        kind = owner.kinds[0] if isinstance(owner, Features) else graph.kinds[owner]
        shared = _shared(store, namer, modality, [nodes[member] for member in members])
        inferred = modality == "text" and KINDS[kind] == "photo"
        places = tuple(map(list(nodes).index, members))
        edges.append(Hyperedge(modality, places, hop, shared, inferred))
    return tuple(nodes.values()), tuple(edges)


def _shared(store: Store, namer: Namer, modality: Modality, members: Sequence[Node]) -> Shared:
    reports = [node.report for node in members if node.report]
    if modality == "photo":
        encodings = store.encodings.of([node.number for node in members if node.report])
        return namer.photos([encoding.photos for encoding in encodings])
    return namer.words(reports) if modality == "text" else namer.facts(reports)
