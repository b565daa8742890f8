"""What the plots, their text alternatives and their exports call things."""

from string import ascii_uppercase

from fusion.plots.hypergraph.canvas import can_draw, fit
from fusion.search.graph.results import Hyperedge, Neighbourhood, Node

MODALITIES = {"photo": "Photos", "text": "Words", "facts": "Facts"}
OPERATORS = {"spectral": "spectral (R-HGNN)", "spatial": "spatial (R-HGNN+)"}


def letter(place: int) -> str:
    """What ties a hull to its column of the incidence view."""
    return ascii_uppercase[place]


def kind(edge: Hyperedge) -> str:
    """Its modality."""
    return "Words, inferred" if edge.inferred else MODALITIES[edge.modality]


def name(edge: Hyperedge) -> str:
    """What its reports share or, if they share nothing that can be named, why they are together."""
    return (
        ", ".join(thing for thing, _ in edge.shared)
        or f"similar {MODALITIES[edge.modality].lower()}"
    )


def label(node: Node) -> str:
    """Its heading or, if the font lacks most of those letters, its id."""
    heading = node.heading[:200]
    return heading if 2 * sum(map(can_draw, heading)) > len(heading) else node.id


def short_label(node: Node) -> str:
    """Its id, for a legend."""
    return fit(node.id or node.heading, 1.5, 8.5)


def memberships(near: Neighbourhood, place: int) -> list[str]:
    """The letters of the shown hyperedges that a node is in."""
    return [letter(at) for at, edge in near.shown_edges.items() if place in edge.members]


def describe(near: Neighbourhood, edge: Hyperedge) -> str:
    """One hyperedge in a sentence."""
    owner = near.nodes[edge.members[0]].id or "your search"
    count = sum(bool(near.nodes[member].report) for member in edge.members)
    shared = ", ".join(f"{thing} ({have} of {count})" for thing, have in edge.shared)
    common = "Their photos suggest" if edge.modality == "photo" else "In common"
    return (
        f"{kind(edge)}: {owner} and the {len(edge.members) - 1} nearest to it. "
        f"{common}: {shared or 'nothing that can be named'}."
    )
