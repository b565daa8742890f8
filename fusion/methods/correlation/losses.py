"""What the deep methods optimise, as functions of the networks' outputs (batch, components)."""

from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor

from fusion.methods.correlation.solver import covariance


class RunningMean:
    """Gives the mean of recent batches' values, with the gradient of the latest.

    The gradient of a sum of singular values is `U V'`. In one batch a weak component's singular
    vectors are mostly chance, so it is pulled a new way at every step and may never grow.
    """

    def __init__(self, memory: float) -> None:
        self.memory = memory
        self.mean: Tensor | None = None

    def __call__(self, value: Tensor) -> Tensor:
        latest = value.detach()
        self.mean = latest if self.mean is None else latest.lerp(self.mean, self.memory)
        return self.mean + (value - latest)


def total_covariance(outputs: Sequence[Tensor], running: RunningMean | None = None) -> Tensor:
    """The sum of the singular values of `R = H1' H2 / (m - 1)`, averaged over pairs of views."""
    crossed = torch.stack([covariance(*pair) for pair in combinations(map(_centred, outputs), 2)])
    values: Tensor = torch.linalg.svdvals(running(crossed) if running else crossed)
    return values.sum(dim=1).mean()


def total_correlation(
    outputs: Sequence[Tensor], ridge: float, running: RunningMean | None = None
) -> Tensor:
    """The sum of the canonical correlations: `total_covariance` after whitening each view."""
    white = [_whitened(_centred(view).double(), ridge) for view in outputs]
    return total_covariance(white, running)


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
