"""Regularised linear canonical correlation analysis (Hotelling 1936; the ridge of Vinod 1976)."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from fusion.methods.correlation.solver import Shrinkage, Solution, canonical
from fusion.methods.correlation.space import OnEpoch, SharedSpace


@dataclass(eq=False)
class CCA(SharedSpace):
    """Find the directions along which views of the same samples agree most.

        maximise  tr(A' Cxy B)   subject to   A' Rx A = B' Ry B = I
        where     R = (1 - shrinkage) C + shrinkage * (mean variance) * I

    A `shrinkage` of 0 is classical CCA, whose `spectrum` holds the canonical correlations, and 1 is
    PLSC. It means the same in any units, and may differ by view. By default it is near 0 for a view
    with many more rows than columns, and grows as rows get scarce. With more than two views the
    objective is summed over their pairs (Kettenring 1971).

    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> Y = X[:, :2] @ [[2.0, 1.0], [0.0, 3.0]]
    >>> round(CCA(n_components=2).fit([X, Y]).score([X, Y]), 3)
    1.0
    """

    shrinkage: Shrinkage = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(0 <= amount <= 1 for amount in np.ravel(self.shrinkage or 0)):
            raise ValueError(f"Shrinkage lies between 0 and 1, not {self.shrinkage}.")

    def _solve(self, views: list[Tensor], fronts: list[nn.Module], on_epoch: OnEpoch) -> Solution:
        return canonical(views, self.n_components, self.shrinkage)
