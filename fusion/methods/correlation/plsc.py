"""Partial least squares correlation (Tucker 1958)."""

from dataclasses import dataclass

from torch import Tensor, nn

from fusion.methods.correlation.solver import Solution, canonical
from fusion.methods.correlation.space import OnEpoch, SharedSpace


@dataclass(eq=False)
class PLSC(SharedSpace):
    """Find the directions along which views covary most: CCA with all of the shrinkage.

        maximise  tr(U' Cxy V)   subject to   U' U = V' V = I

    Nothing is inverted, so it bears far more columns than rows. It favours directions of large
    variance, whether or not they correlate best.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> round(PLSC(n_components=2).fit([X, -X]).score([X, -X]), 3)
    1.0
    """

    def _solve(self, views: list[Tensor], fronts: list[nn.Module], on_epoch: OnEpoch) -> Solution:
        return canonical(views, self.n_components, shrinkage=1)
