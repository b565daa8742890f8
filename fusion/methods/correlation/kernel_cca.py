"""Kernel CCA (Hardoon et al. 2004) on Nyström features (Williams and Seeger 2001)."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn

from fusion.methods.correlation.cca import CCA
from fusion.methods.correlation.solver import Solution, canonical, inverse_root
from fusion.methods.correlation.space import OnEpoch
from fusion.methods.correlation.views import through


@dataclass(eq=False, kw_only=True)
class KernelCCA(CCA):
    """CCA in the feature space of a Gaussian kernel.

        k(x, y) = exp(-gamma * mean((x - y)²))   on scaled columns
        features(x) = k(x, L) k(L, L)^(-1/2)

    L is a random choice of `landmarks` rows, so time and memory grow only linearly with the
    samples. With no more samples than landmarks the method is exact. `shrinkage` is CCA's.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 1))
    >>> KernelCCA(n_components=1).fit([X[:200], X[:200] ** 2]).score([X[200:], X[200:] ** 2]) > 0.9
    True
    """

    landmarks: int = 1024
    gamma: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.landmarks < 1 or not self.gamma > 0:
            raise ValueError(f"landmarks and gamma must be positive in {self}.")

    def _features(self, samples: int, width: int) -> int:
        return min(self.landmarks, samples)

    def _front(self, samples: int, width: int) -> nn.Module:
        return _Kernel(self._features(samples, width), width, self.gamma)

    def _solve(self, views: list[Tensor], fronts: list[nn.Module], on_epoch: OnEpoch) -> Solution:
        chosen = torch.randperm(len(views[0]))[: self.landmarks]
        means, bases, features = [], [], []
        for kernel, rows in zip(cast(list[_Kernel], fronts), views, strict=True):
            kernel.landmarks.copy_(rows[chosen])
            likeness = through(kernel, rows)
            bases.append(inverse_root(likeness[chosen].double()).float())
            means.append(likeness.mean(dim=0))
            features.append(likeness.sub_(means[-1]) @ bases[-1])
        found = canonical(features, self.n_components, self.shrinkage)
        return Solution(means, list(map(torch.matmul, bases, found.weights)), found.spectrum)


class _Kernel(nn.Module):
    landmarks: Tensor

    def __init__(self, count: int, width: int, gamma: float) -> None:
        super().__init__()
        self.register_buffer("landmarks", torch.zeros(count, width))
        self.decay = gamma / width

    def forward(self, rows: Tensor) -> Tensor:
        return torch.cdist(rows, self.landmarks).square_().mul_(-self.decay).exp_()
