"""Gaussian and hybrid Gaussian-Laplacian mixtures with diagonal scales, fitted by EM.

Klein, Lev, Sadeh and Wolf, "Associating Neural Word Embeddings with Deep Image Representations
using Fisher Vectors", CVPR 2015.
"""

import math
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fusion.methods.hardware import best_device, falls_back

SCALE_FLOOR = 0.01
"""The smallest scale, as a share of the data's spread: a component on one point stays finite."""


class GMM:
    """A mixture of Gaussians: maximise  sum_i log sum_k t_k prod_d g(x_id; mu_kd, sigma_kd).

    `fit` takes (n, d) points and sets `prior` (k,), `location`, `scale` and `laplacian` (k, d),
    and `history`, the mean log-likelihood after each round. EM starts from random points and finds
    a local optimum, so `seed` matters.

    >>> points = np.random.default_rng(0).normal([[-5.0], [5.0]] * 200)
    >>> sorted(GMM(n_components=2).fit(points).location.flatten().round().tolist())
    [-5.0, 5.0]
    """

    prior: Tensor
    location: Tensor
    scale: Tensor
    laplacian: Tensor
    history: list[float]

    def __init__(self, n_components: int = 30, rounds: int = 10, seed: int = 0) -> None:
        self.n_components = n_components
        self.rounds = rounds
        self.seed = seed

    @falls_back
    def fit(self, points: NDArray[np.floating]) -> Self:
        if len(points) < self.n_components:
            raise ValueError(f"{len(points)} points cannot fit {self.n_components} components.")
        data = torch.tensor(points, dtype=torch.float32, device=best_device())
        spread = data.std(dim=0, correction=0)
        spread[spread == 0] = 1
        centres = np.random.default_rng(self.seed).choice(len(data), self.n_components, False)
        self.location = data[centres]
        self.scale = spread.expand_as(self.location)
        self.laplacian = torch.zeros_like(self.location, dtype=torch.bool)
        self.prior = data.new_full((self.n_components,), 1 / self.n_components)
        self.history = []
        joint = self.log_joint(data)
        for _ in range(self.rounds):
            weights = joint.softmax(dim=1).T.clamp_min(1e-12)  # no component is ever empty
            self.prior = weights.mean(dim=1)
            self._maximise(data, weights / weights.sum(dim=1, keepdim=True), SCALE_FLOOR * spread)
            joint = self.log_joint(data)
            self.history.append(joint.logsumexp(dim=1).mean().item())
        fitted = self.prior, self.location, self.scale, self.laplacian
        self.prior, self.location, self.scale, self.laplacian = (part.cpu() for part in fitted)
        return self

    def log_joint(self, points: Tensor) -> Tensor:
        """log t_k + log p(x_i | k), as (n, k)."""
        components = zip(self.location, self.scale, self.laplacian, strict=True)
        densities = [_log_density(points, *component).sum(dim=1) for component in components]
        return torch.stack(densities, dim=1) + self.prior.log()

    def _maximise(self, points: Tensor, weights: Tensor, floor: Tensor) -> None:
        """The M step, given one row of weights that sums to 1 for each component."""
        self.location = weights @ points
        variances = [
            weight @ (points - mean).square()
            for weight, mean in zip(weights, self.location, strict=True)
        ]
        self.scale = torch.stack(variances).sqrt().maximum(floor)


class HGLMM(GMM):
    """A mixture in which each dimension of each component is Gaussian or Laplacian.

    The density l(x; m, s)^b g(x; mu, sigma)^(1 - b) is best at b = 0 or 1, so every M step fits
    both and keeps the likelier.

    >>> draw = np.random.default_rng(0)
    >>> points = np.stack([draw.normal(size=2000), draw.laplace(size=2000)], axis=1)
    >>> HGLMM(n_components=1).fit(points).laplacian.tolist()
    [[False, True]]
    """

    def _maximise(self, points: Tensor, weights: Tensor, floor: Tensor) -> None:
        super()._maximise(points, weights, floor)
        ascending, order = points.T.contiguous().sort(dim=1)
        half = points.new_full((len(order), 1), 0.5)
        for k, weight in enumerate(weights):
            middle = torch.searchsorted(weight[order].cumsum(dim=1), half)
            median = ascending.gather(1, middle).squeeze(1)
            deviation = (weight @ (points - median).abs()).maximum(floor)
            laplacian = weight @ _log_laplacian(points, median, deviation)
            gaussian = weight @ _log_gaussian(points, self.location[k], self.scale[k])
            chosen = self.laplacian[k] = laplacian > gaussian
            self.location[k, chosen] = median[chosen]
            self.scale[k, chosen] = deviation[chosen]


def _log_density(points: Tensor, location: Tensor, scale: Tensor, laplacian: Tensor) -> Tensor:
    return torch.where(
        laplacian, _log_laplacian(points, location, scale), _log_gaussian(points, location, scale)
    )


def _log_gaussian(points: Tensor, mean: Tensor, sigma: Tensor) -> Tensor:
    return -0.5 * ((points - mean) / sigma).square() - (math.sqrt(2 * math.pi) * sigma).log()


def _log_laplacian(points: Tensor, median: Tensor, deviation: Tensor) -> Tensor:
    return -(points - median).abs() / deviation - (2 * deviation).log()
