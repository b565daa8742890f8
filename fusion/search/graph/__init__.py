"""A library's hypergraph: neighbourhoods, predicted facts, underlying-feature weights and a map."""

from fusion.search.graph.explorer import Explorer
from fusion.search.graph.results import LibraryMap, Neighbourhood, predicted_json

__all__ = ["Explorer", "LibraryMap", "Neighbourhood", "predicted_json"]
