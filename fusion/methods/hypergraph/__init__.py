"""Hypergraph convolution with underlying-feature learning (Lu and Han 2023), and its baselines."""
