"""Deep partial least squares correlation (Su, Zhang, Gao, Gao and Zhu 2021)."""

from dataclasses import dataclass

from torch import Tensor, nn

from fusion.methods.correlation.deep import DeepSpace
from fusion.methods.correlation.losses import RunningMean, redundancy, total_covariance


@dataclass(eq=False, kw_only=True)
class DPLSC(DeepSpace):
    """Train a network for each view so that their outputs covary most, then apply PLSC to them.

        maximise  the sum of the singular values of C12  -  decorrelation * mean |Cmm - I|²

    The second term bounds the outputs and keeps them apart. A `decorrelation` of 0 is the paper's
    form, in which a last sigmoid bounds them instead, and they all come to copy one signal.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(-1, 1, size=(300, 1))
    >>> DPLSC(n_components=1).fit([X[:200], X[:200] ** 2]).score([X[200:], X[200:] ** 2]) > 0.9
    True
    """

    decorrelation: float = 0.1

    _last_shrinkage = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.decorrelation >= 0:
            raise ValueError(f"decorrelation is 0 or more, not {self.decorrelation}.")

    def _front(self, samples: int, width: int) -> nn.Sequential:
        network = super()._front(samples, width)
        return network if self.decorrelation else network.append(nn.Sigmoid())

    def _loss(self, outputs: list[Tensor], running: RunningMean) -> Tensor:
        return self.decorrelation * redundancy(outputs) - total_covariance(outputs, running)
