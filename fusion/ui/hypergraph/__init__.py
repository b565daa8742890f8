"""The Hypergraph tab."""

from fusion.ui.hypergraph.panel import build

__all__ = ["build"]
