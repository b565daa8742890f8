"""The hypergraph in pictures: a neighbourhood, the underlying-feature weights and a map."""

from fusion.plots.hypergraph.files import export

__all__ = ["export"]
