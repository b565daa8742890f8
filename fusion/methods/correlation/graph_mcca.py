"""Graph multiview CCA (Chen, Wang and Giannakis 2019)."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fusion.methods.correlation.cca import CCA
from fusion.methods.correlation.solver import Solution, covariance, inverse_root, leading, whiteners
from fusion.methods.correlation.space import OnEpoch
from fusion.methods.hypergraph.neighbours import Neighbours

GRAPH_AXES = 32
"""Neighbours are sought on this many principal axes of the views side by side."""


@dataclass(eq=False, kw_only=True)
class GraphMCCA(CCA):
    """Find one source S that every view predicts, and that is smooth on a graph of the samples.

        minimise  sum over views of |X_m U_m - S|²  +  smoothness * tr(S' L S)   with   S' S = I

    L is the Laplacian of the graph that joins each sample to its nearest `neighbours`. S is sought
    among the linear functions of the views, so the eigenproblem is as large as their columns and
    not their rows. A `smoothness` of 0 is Carroll's generalised CCA. `shrinkage` is CCA's.

    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> views = [X, X[:, ::-1], 2 * X]
    >>> round(GraphMCCA(n_components=2).fit(views).score(views), 3)
    1.0
    """

    smoothness: float = 0.1
    neighbours: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.neighbours < 1 or not self.smoothness >= 0:
            raise ValueError(f"neighbours must be positive, and smoothness not negative in {self}.")

    def _solve(self, views: list[Tensor], fronts: list[nn.Module], on_epoch: OnEpoch) -> Solution:
        joined, widths = torch.cat(views, dim=1), [view.shape[1] for view in views]
        total = covariance(joined, joined)
        principal = joined @ leading(total, GRAPH_AXES)[1].float()
        smoothed = laplacian(principal, self.neighbours) @ joined.cpu().numpy()
        roughness = covariance(joined, torch.from_numpy(smoothed).to(joined.device))

        white = torch.block_diag(*whiteners(views, self.shrinkage))
        sources = white @ inverse_root(white.T @ total @ white)
        sources = sources[:, sources.any(dim=0)]
        predicted = white.T @ total @ sources
        merit = predicted.T @ predicted - self.smoothness * sources.T @ roughness @ sources
        if len(merit) < self.n_components:
            raise ValueError(f"The views span {len(merit)} components, not {self.n_components}.")
        spectrum, axes = leading(merit, self.n_components)
        weights = (white @ predicted @ axes).float().split(widths)
        return Solution([view.mean(dim=0) for view in views], list(weights), spectrum.float())


def laplacian(points: Tensor, neighbours: int) -> sparse.csr_array:
    """`D - W` of the undirected graph of nearest neighbours, in which the mean degree is one."""
    count, k = len(points), min(neighbours, len(points) - 1)
    nearest = Neighbours.of(points.cpu().numpy(), k).nodes
    edges = (np.arange(count).repeat(k), nearest.ravel())
    joins = sparse.csr_array((np.full(count * k, 0.5 / k, np.float32), edges), (count, count))
    return sparse.csr_array(sparse.csgraph.laplacian(joins + joins.T))
