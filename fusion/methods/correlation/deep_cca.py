"""Deep canonical correlation analysis (Andrew, Arora, Bilmes and Livescu 2013)."""

from dataclasses import dataclass

from torch import Tensor

from fusion.methods.correlation.deep import DeepSpace
from fusion.methods.correlation.losses import RunningMean, total_correlation


@dataclass(eq=False, kw_only=True)
class DeepCCA(DeepSpace):
    """Train a network for each view so that their outputs correlate most, then apply CCA to them.

        maximise  the sum of the singular values of  C11^(-1/2) C12 C22^(-1/2)

    `ridge` is added to the diagonals of C11 and C22.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(-1, 1, size=(300, 1))
    >>> DeepCCA(n_components=1).fit([X[:200], X[:200] ** 2]).score([X[200:], X[200:] ** 2]) > 0.9
    True
    """

    ridge: float = 1e-3

    _last_shrinkage = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.ridge > 0:
            raise ValueError(f"ridge must be positive, not {self.ridge}.")

    def _loss(self, outputs: list[Tensor], running: RunningMean) -> Tensor:
        return -total_correlation(outputs, self.ridge, running)
