"""What the deep methods optimise, as functions of the networks' outputs (batch, components)."""

from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor

from fusion.methods.correlation.solver import covariance


def total_covariance(outputs: Sequence[Tensor]) -> Tensor:
    """The sum of the singular values of `R = H1' H2 / (m - 1)`, averaged over pairs of views."""
    pairs = combinations(map(_centred, outputs), 2)
    return torch.stack([torch.linalg.svdvals(covariance(*pair)).sum() for pair in pairs]).mean()


def total_correlation(outputs: Sequence[Tensor], ridge: float) -> Tensor:
    """The sum of the canonical correlations: `total_covariance` after whitening each view."""
    return total_covariance([_whitened(_centred(view).double(), ridge) for view in outputs])


def redundancy(outputs: Sequence[Tensor]) -> Tensor:
    """The squared distance of each view's covariance from the identity, averaged over views."""
    own = torch.stack([covariance(view, view) for view in map(_centred, outputs)])
    return (own - torch.eye(own.shape[1], device=own.device)).square().sum() / len(outputs)


def _centred(view: Tensor) -> Tensor:
    return view - view.mean(dim=0)


def _whitened(view: Tensor, ridge: float) -> Tensor:
    """By Cholesky, whose gradient, unlike an eigendecomposition's, is finite at equal variances."""
    own = covariance(view, view) + ridge * torch.eye(view.shape[1], device=view.device)
    factor = torch.linalg.cholesky(own, upper=True)
    white: Tensor = torch.linalg.solve_triangular(factor, view, upper=True, left=False)
    return white
