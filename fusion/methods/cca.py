"""Regularised linear canonical correlation analysis (Hotelling 1936; the ridge of Vinod 1976)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fusion.methods.hardware import best_device

Views = Sequence[NDArray[np.floating]]


class CCA:
    """Find the directions along which two views of the same samples agree most.

        maximise  tr(A' Cxy B)   subject to   A' Rx A = B' Ry B = I
        where     R = (1 - shrinkage) C + shrinkage * (mean variance) * I

    A `shrinkage` of 0 is classical CCA and 1 gives the directions of PLS; it means the same in any
    units, and may be a pair, one for each view. Views are (n, p) and (n, q). `fit` sets `means`,
    `weights` (p or q, n_components) and `spectrum`: the objective's terms, largest first, which
    without shrinkage are the canonical correlations.

    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> Y = X[:, :2] @ [[2.0, 1.0], [0.0, 3.0]]
    >>> left, right = CCA(n_components=2).fit([X, Y]).transform([X, Y])
    >>> float(np.corrcoef(left[:, 0], right[:, 0])[0, 1].round(3))
    1.0
    """

    means: list[Tensor]
    weights: list[Tensor]
    spectrum: NDArray[np.float32]

    def __init__(
        self, n_components: int = 2, shrinkage: float | tuple[float, float] = 1e-3
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage if isinstance(shrinkage, tuple) else (shrinkage, shrinkage)
        if not all(0 <= amount <= 1 for amount in self.shrinkage):
            raise ValueError(f"Shrinkage lies between 0 and 1, not {shrinkage}.")

    def fit(self, views: Views) -> Self:
        shapes = [view.shape for view in views]
        if len(views) != 2 or len(views[0]) != len(views[1]):
            raise ValueError(f"CCA needs two views with the same rows, not shapes {shapes}.")
        most = min(len(views[0]) - 1, *(width for _, width in shapes))
        if not 1 <= self.n_components <= most:
            raise ValueError(f"Shapes {shapes} allow {most} components, not {self.n_components}.")
        x, y = (_tensor(view) for view in views)
        self.means = [x.mean(dim=0), y.mean(dim=0)]
        x, y = x - self.means[0], y - self.means[1]
        white_x, white_y = _whitener(x, self.shrinkage[0]), _whitener(y, self.shrinkage[1])
        agreement = white_x.T @ (x.T @ y / (len(x) - 1)) @ white_y
        left, spectrum, right = torch.linalg.svd(agreement, full_matrices=False)
        kept = slice(self.n_components)
        self.weights = [white_x @ left[:, kept], white_y @ right[kept].T]
        self.spectrum = spectrum[kept].cpu().numpy()
        return self

    def transform(self, views: Views) -> list[NDArray[np.float32]]:
        """Project both views to (rows, n_components). Their rows need not be pairs."""
        return [
            ((_tensor(view) - mean) @ weights).cpu().numpy()
            for view, mean, weights in zip(views, self.means, self.weights, strict=True)
        ]


def _tensor(view: NDArray[np.floating]) -> Tensor:
    return torch.tensor(view, dtype=torch.float32, device=best_device())


def _whitener(centred: Tensor, shrinkage: float) -> Tensor:
    """W with W' R W = I, except that directions in which nothing varies map to zero."""
    variances, axes = torch.linalg.eigh(centred.T @ centred / (len(centred) - 1))
    variances = (1 - shrinkage) * variances + shrinkage * variances.mean()
    real = variances > 1e-6 * variances.max()
    whitener: Tensor = axes * torch.where(real, variances.rsqrt(), 0)
    return whitener
