"""What exploring the hypergraph gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fusion.models.hypergraph import Operator, Prediction
from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers
from fusion.reports.modalities import Modality


@dataclass(frozen=True)
class Node:
    """A report or, without one, the query."""

    report: Report | None = field(repr=False)
    hop: int
    prediction: Prediction | None = field(default=None, repr=False)
    """Of `Neighbourhood.fact`, with its underlying-feature weight. Untrained weights give none."""
    number: int = field(default=-1, repr=False)
    """What the store knows its report by."""
    influence: float = 0.0
    """Its share of what reaches the centre from others, along the hyperedges that are shown."""

    @property
    def id(self) -> str:
        """Empty for the query, as no report's is."""
        return self.report.id if self.report else ""

    @property
    def heading(self) -> str:
        """What to call it."""
        return self.report.heading if self.report else "Your search"

    @property
    def weight(self) -> float | None:
        """The underlying-feature weight, from 0 to 1."""
        return self.prediction.underlying_weight if self.prediction else None

    @property
    def own_share(self) -> float | None:
        """Of all that speaks for its predicted value, the part that is not from its neighbours."""
        if not self.prediction:
            return None
        own, others = max(self.prediction.own, 0), max(self.prediction.neighbours, 0)
        return own / (own + others) if own + others else None


@dataclass(frozen=True)
class Hyperedge:
    """A node and the reports nearest to it in one modality."""

    modality: Modality
    members: tuple[int, ...]
    """Places in `Neighbourhood.nodes`: its owner, and then the others, nearest first."""
    hop: int
    shared: tuple[tuple[str, int], ...] = ()
    """What its reports have in common, most telling first, each with how many of them have it."""
    inferred: bool = False
    """Whether its owner has no words, so that these reports' words were matched to its photos."""


@dataclass(frozen=True)
class Neighbourhood:
    """The centre is node 0. Modalities that are off stay in it, so that nothing else moves."""

    nodes: tuple[Node, ...]
    hyperedges: tuple[Hyperedge, ...]
    modalities: tuple[str, ...]
    """Those that are switched on."""
    k: int
    hops: int
    operator: Operator
    fact: str
    """The predicted fact that the nodes' weights are for."""

    @property
    def shown_edges(self) -> dict[int, Hyperedge]:
        """The hyperedges that are switched on, by place."""
        edges = enumerate(self.hyperedges)
        return {place: edge for place, edge in edges if edge.modality in self.modalities}

    @property
    def shown_modalities(self) -> list[Modality]:
        """Those that are switched on and have a hyperedge."""
        return list(dict.fromkeys(edge.modality for edge in self.shown_edges.values()))

    @property
    def shown_nodes(self) -> dict[int, Node]:
        """The centre and the members of those hyperedges, by place."""
        places = {0}.union(*(edge.members for edge in self.shown_edges.values()))
        return {place: self.nodes[place] for place in sorted(places)}


@dataclass(frozen=True)
class Region:
    """A part of the map, named for what its reports share."""

    name: str
    centre: tuple[float, float]


@dataclass(frozen=True)
class LibraryMap:
    """Every encoded report as a point in the unit square, with like ones near each other."""

    points: Floats
    fact: str
    values: tuple[str, ...]
    """The fact's values, commonest first. Dates are given by decade."""
    codes: Integers
    """Each point's place in `values`, or -1 if the fact is not known."""
    regions: tuple[Region, ...] = ()
    marked: tuple[tuple[Node, tuple[float, float]], ...] = ()
    """A neighbourhood's centre, and then its nearest reports, with where they lie."""


def predicted_json(predictions: Mapping[str, Prediction]) -> dict[str, dict[str, str | float]]:
    """As `Answer.predicted` holds them."""
    return {
        fact: {
            "value": prediction.value,
            "probability": round(prediction.probability, 4),
            "underlying_weight": round(prediction.underlying_weight, 4),
        }
        for fact, prediction in predictions.items()
    }
