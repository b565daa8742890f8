"""Check a caller's arrays, and carry one view from its own units into a shared space."""

from collections.abc import Sequence
from typing import Self, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

Rows: TypeAlias = NDArray[np.floating]
Views: TypeAlias = Sequence[ArrayLike]
"""One (samples, features) array for each view. Row i of each describes the same sample."""

_CHUNK = 2048


def checked(values: ArrayLike, view: int) -> Rows:
    """Finite rows of float32, or of float64 where that is needed to hold them."""
    rows = np.asarray(values)
    if rows.dtype.kind not in "biuf":
        raise ValueError(f"View {view} must be a dense array of real numbers, not of {rows.dtype}.")
    if rows.ndim != 2 or not rows.shape[1]:
        raise ValueError(f"View {view} must have the shape (samples, features), not {rows.shape}.")
    if (bad := np.flatnonzero(~np.isfinite(rows).all(axis=1))).size:
        raise ValueError(
            f"View {view} has NaN or infinity in {len(bad)} of its rows, first in row {bad[0]}. "
            "Fill them in, or drop those rows from every view."
        )
    return rows.astype(np.result_type(rows, np.float32), copy=False)


def paired(views: Views) -> list[Rows]:
    """Two or more views of the same samples."""
    if len(views) < 2 or getattr(views, "ndim", 3) != 3:
        raise ValueError("Give a list of at least two views, as in fit([X, Y]).")
    arrays = [checked(values, view) for view, values in enumerate(views)]
    lengths = [len(rows) for rows in arrays]
    if len(set(lengths)) > 1:
        raise ValueError(f"The views must have the same rows, but their lengths are {lengths}.")
    if lengths[0] < 2:
        raise ValueError(f"A correlation needs at least two rows, not {lengths[0]}.")
    return arrays


class Scaler(nn.Module):
    """Centres a view and removes its units, in the precision that it came in."""

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width, dtype=torch.float64))
        self.register_buffer("spread", torch.ones(width, dtype=torch.float64))

    @classmethod
    def of(cls, rows: Rows, each_column: bool) -> Self:
        """Variance one in each column, or else in the mean over the columns."""
        centre = rows.mean(axis=0, dtype=np.float64)
        chunks = (rows[start : start + _CHUNK] - centre for start in range(0, len(rows), _CHUNK))
        variances = sum(np.einsum("ij,ij->j", chunk, chunk) for chunk in chunks) / (len(rows) - 1)
        varies = (rows != rows[0]).any(axis=0)
        variances = np.where(varies, variances, 0)
        spread = np.sqrt(variances if each_column else variances.mean())
        scaler = cls(rows.shape[1])
        scaler.centre.copy_(torch.from_numpy(centre))
        scaler.spread.copy_(torch.from_numpy(np.where(varies, spread, np.inf)))
        return scaler

    def forward(self, rows: Rows) -> Tensor:
        """A column that was constant in training has an infinite spread, and is ignored."""
        scaled = rows - self.centre.numpy().astype(rows.dtype)
        scaled /= self.spread.numpy().astype(rows.dtype)
        return torch.from_numpy(np.ascontiguousarray(scaled, np.float32))


class ViewMap(nn.Module):
    """`(front(scaler(rows)) - mean) @ weights`. Methods differ in the front and the weights."""

    mean: Tensor
    weights: Tensor

    def __init__(self, scaler: Scaler, front: nn.Module, mean: Tensor, weights: Tensor) -> None:
        super().__init__()
        self.scaler, self.front = scaler, front
        self.register_buffer("mean", mean)
        self.register_buffer("weights", weights.contiguous())

    def forward(self, rows: Rows) -> Tensor:
        return (through(self.front, self.scaler(rows)) - self.mean) @ self.weights


@torch.no_grad()
def through(front: nn.Module, rows: Tensor) -> Tensor:
    """A chunk at a time, so that wide hidden layers never hold every row."""
    front.eval()
    return torch.cat([front(chunk) for chunk in rows.split(_CHUNK)])
