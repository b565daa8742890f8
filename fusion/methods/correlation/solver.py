"""The linear step in which every method ends: whiten each view, and find where they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import torch
from torch import Tensor

Shrinkage: TypeAlias = float | tuple[float, ...] | None
"""From 0 to 1, for all views or for each. None picks `p² / (p² + n²)` for n rows of p features."""

_ENOUGH_ROWS = 10_000


@dataclass(frozen=True)
class Solution:
    """View m goes to `(features - means[m]) @ weights[m]`."""

    means: list[Tensor]
    weights: list[Tensor]
    spectrum: Tensor


def covariance(one: Tensor, other: Tensor) -> Tensor:
    """Of centred rows. The product is small, and goes on in double precision."""
    return (one.T @ other).double() / (len(one) - 1)


def inverse_root(matrix: Tensor, shrinkage: float = 0) -> Tensor:
    """W with W' R W = I, except that directions in which nothing varies map to zero.

    R = (1 - shrinkage) * matrix + shrinkage * (its mean eigenvalue) * I
    """
    variances, axes = torch.linalg.eigh(matrix)
    variances = (1 - shrinkage) * variances + shrinkage * variances.mean()
    root: Tensor = axes * torch.where(variances > 1e-6 * variances.max(), variances.rsqrt(), 0)
    return root


def whiteners(centred: Sequence[Tensor], shrinkage: Shrinkage) -> list[Tensor]:
    if shrinkage is None:
        amounts = [1 / (1 + (len(view) / view.shape[1]) ** 2) for view in centred]
    else:
        amounts = list(shrinkage) if isinstance(shrinkage, Sequence) else [shrinkage] * len(centred)
    if len(amounts) != len(centred):
        raise ValueError(f"Got {len(amounts)} amounts of shrinkage for {len(centred)} views.")
    pairs = zip(centred, amounts, strict=True)
    return [inverse_root(covariance(view, view), amount) for view, amount in pairs]


def canonical(features: Sequence[Tensor], count: int, shrinkage: Shrinkage) -> Solution:
    """The `count` directions with the largest summed agreement between pairs of views."""
    means = [view.mean(dim=0) for view in features]
    centred = [view - mean for view, mean in zip(features, means, strict=True)]
    white = whiteners(centred, shrinkage)
    agreements = {
        (i, j): white[i].T @ covariance(centred[i], centred[j]) @ white[j]
        for i, j in combinations(range(len(features)), 2)
    }
    if len(features) == 2:
        left, spectrum, right = torch.linalg.svd(agreements[0, 1], full_matrices=False)
        axes = [left[:, :count], right[:count].T]
    else:
        spectrum, axes = _joint_axes(agreements, [len(matrix) for matrix in white], count)
    weights = [(matrix @ found).float() for matrix, found in zip(white, axes, strict=True)]
    return Solution(means, weights, spectrum[:count].float())


def leading(symmetric: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The largest eigenvalues, largest first, and their eigenvectors as columns."""
    values, vectors = torch.linalg.eigh(symmetric)
    return values.flip(0)[:count], vectors.flip(1)[:, :count]


def principal_axes(centred: Tensor, count: int) -> Tensor:
    """As columns, found on evenly spread rows and scaled to give a mean variance of one."""
    sample = centred[:: max(len(centred) // _ENOUGH_ROWS, 1)]
    variances, axes = leading(covariance(sample, sample), count)
    return (axes / variances.mean().sqrt()).float()


def _joint_axes(
    agreements: dict[tuple[int, int], Tensor], widths: list[int], count: int
) -> tuple[Tensor, list[Tensor]]:
    """Kettenring's SUMCOR, relaxed to one eigenproblem. For two views it is the SVD, but slower."""
    upper = agreements[0, 1].new_zeros(sum(widths), sum(widths))
    for (i, j), agreement in agreements.items():
        upper.split(widths)[i].split(widths, dim=1)[j].copy_(agreement)
    values, vectors = leading(upper + upper.T, count)
    axes = [torch.nn.functional.normalize(part, dim=0) for part in vectors.split(widths)]
    return values / (len(widths) - 1), axes
