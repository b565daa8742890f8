"""Queries of each kind whose answers are known, made from reports and joined to the others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from fusion.methods.hypergraph.operators import Operator
from fusion.models.hypergraph.features import KINDS, Features, Projections, Source
from fusion.models.hypergraph.graph import Graph, side_by_side
from fusion.models.hypergraph.heads import UNKNOWN, Examples, label
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, Integers

_LIBRARY_SIZES = (300, 3000, 12_000)
"""Neighbours are less alike in a small library, and the same weights must serve every size."""


class Queries(NamedTuple):
    """Each joined to a library that lacks the report it was made from."""

    features: Features
    propagated: Mapping[Operator, Floats]
    owners: Integers
    facts: Sequence[Mapping[str, str]]
    """Of each report, not of each query."""

    @classmethod
    def of(
        cls, cases: Sequence[Case], projections: Projections, operators: Sequence[Operator]
    ) -> Self:
        """Reports are dealt into libraries of several sizes, and ask among their own."""
        random = np.random.default_rng(0)
        sources = list(map(Source.of, cases))
        batches, owners = [], []
        rows: dict[Operator, list[Floats]] = {operator: [] for operator in operators}
        for library in _libraries(sources, random):
            graph = Graph.of(projections([sources[place] for place in library], "report"))
            asked = [(n, q) for n, p in enumerate(library) for q in _parts(sources[p], random)]
            nodes = np.array([node for node, _ in asked], np.int64)
            queries = projections([query for _, query in asked], "text")
            everyone = np.arange(len(graph))
            members = np.concatenate([graph.members(everyone), graph.search(queries, nodes)])
            batches.append(Features.concatenated([graph.features, queries]))
            owners.append(library[np.append(everyone, nodes)])
            for operator in operators:
                rows[operator].append(graph.propagated(batches[-1], members, operator))
        propagated = {operator: np.concatenate(rows[operator]) for operator in operators}
        facts = [source.facts for source in sources]
        return cls(Features.concatenated(batches), propagated, np.concatenate(owners), facts)

    def examples(self, operator: Operator, kind: str, fact: str) -> Examples:
        """Those of one kind whose report has the fact coded."""
        labels = np.array([label(facts, fact) for facts in self.facts])[self.owners]
        rows = (self.features.kinds == KINDS.index(kind)) & (labels != UNKNOWN)
        own = side_by_side(self.features[rows])
        return Examples(own, self.propagated[operator][rows], labels[rows], self.owners[rows])


def _libraries(sources: Sequence[Source], random: np.random.Generator) -> list[Integers]:
    """A third of the reports for each size. Those with photos stay together, to be neighbours."""
    order = random.permutation(len(sources))
    order = order[np.argsort([not len(sources[place].photos) for place in order], kind="stable")]
    if len(order) < _LIBRARY_SIZES[1]:
        return [order]
    thirds = np.array_split(order, len(_LIBRARY_SIZES))
    return [
        library
        for third, size in zip(thirds, _LIBRARY_SIZES, strict=True)
        for library in np.array_split(third, -(-len(third) // size))
    ]


def _parts(source: Source, random: np.random.Generator) -> list[Source]:
    """What people ask with: some facts, a passage with or without them, and single photos."""
    none = source.photos[:0]
    some = {key: value for key, value in source.facts.items() if random.random() < 0.6}
    parts = [Source(none, none, some)]
    if len(source.passages):
        passage = source.passages[random.integers(len(source.passages), size=1)]
        parts.append(Source(none, passage, some if random.random() < 0.5 else {}))
    return parts + [Source(photo[None], none, {}) for photo in source.photos]
