"""Ridge regression from whichever modalities are present to the others."""

from collections.abc import Callable, Sequence
from typing import Self

import torch
from torch import Tensor, nn


class LinearStart(nn.Module):
    """The estimate that each network corrects. Two moment matrices serve every pattern of absence.

    Before `fit` it estimates zeros.
    """

    moments: Tensor
    cross: Tensor

    def __init__(self, features: Sequence[int]) -> None:
        super().__init__()
        self.features = list(features)
        self.register_buffer("moments", torch.eye(sum(features)))
        self.register_buffer("cross", torch.zeros(sum(features), sum(features)))
        self._solved: dict[tuple[bool, ...], tuple[Tensor, Tensor]] = {}

    def fit(self, inputs: Tensor, targets: Tensor, penalty: float) -> None:
        """From centred, complete rows (n, all features). The penalty is for one row."""
        self.moments = inputs.T @ inputs / len(inputs)
        self.moments.diagonal().add_(penalty)
        self.cross = inputs.T @ targets / len(inputs)
        self._solved.clear()

    def forward(self, inputs: Tensor, present: Tensor) -> Tensor:
        """Estimates (n, all features), from the modalities that `present` (n, modalities) marks."""
        estimates = torch.zeros_like(inputs)
        rows_of: dict[tuple[bool, ...], list[int]] = {}
        for row, pattern in enumerate(present.tolist()):
            rows_of.setdefault(tuple(pattern), []).append(row)
        for pattern, rows in rows_of.items():
            given, weights = self._solution(pattern)
            estimates[rows] = (inputs[rows].index_select(1, given) @ weights).float()
        return estimates

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Moving to another device leaves nothing behind on this one."""
        self._solved.clear()
        super()._apply(fn, recurse)
        return self

    @torch.inference_mode(False)  # what a prediction solves must serve training too
    def _solution(self, pattern: tuple[bool, ...]) -> tuple[Tensor, Tensor]:
        if pattern not in self._solved:
            columns = torch.tensor(pattern).repeat_interleave(torch.tensor(self.features))
            given = columns.nonzero()[:, 0].to(self.moments.device)
            weights = torch.linalg.solve(self.moments[given][:, given], self.cross[given])
            self._solved[pattern] = given, weights
        return self._solved[pattern]
