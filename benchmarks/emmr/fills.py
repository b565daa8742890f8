"""The plain ways to fill an absent modality, which EMMR is measured against."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import torch
from torch.nn.functional import embedding_bag

from fusion.methods.emmr.linear import LinearStart
from fusion.reports.arrays import Floats, Mask

Fill: TypeAlias = Callable[[Sequence[Floats], Mask], list[Floats]]
"""From modalities (n, features) and which are present (n, modalities) to complete ones."""


def mean_fill(targets: Sequence[Floats]) -> Fill:
    means = np.hstack([target.mean(0) for target in targets])
    return lambda views, present: _patched(views, present, means[None])


def ridge_fill(inputs: Sequence[Floats], targets: Sequence[Floats], penalty: float) -> Fill:
    """One regression for each pattern of absence."""
    given, wanted = np.hstack(inputs), np.hstack(targets)
    centre, means = given.mean(0), wanted.mean(0)
    ridge = LinearStart([view.shape[1] for view in inputs])
    ridge.fit(torch.from_numpy(given - centre), torch.from_numpy(wanted - means), penalty)

    def fill(views: Sequence[Floats], present: Mask) -> list[Floats]:
        estimates = ridge(torch.from_numpy(np.hstack(views) - centre), torch.from_numpy(present))
        return _patched(views, present, estimates.numpy() + means)

    return fill


def neighbour_fill(inputs: Sequence[Floats], targets: Sequence[Floats], count: int) -> Fill:
    """The mean of the training rows that are nearest in the modalities that are present."""
    given, wanted = torch.from_numpy(np.hstack(inputs)), torch.from_numpy(np.hstack(targets))
    squares = torch.from_numpy(np.stack([np.square(view).sum(1) for view in inputs]))

    def fill(views: Sequence[Floats], present: Mask) -> list[Floats]:
        asked = np.hstack(_patched(views, present, np.zeros((1, given.shape[1]), np.float32)))
        nearness = 2 * torch.from_numpy(asked) @ given.T - torch.tensor(present).float() @ squares
        nearest = nearness.topk(min(count, len(given))).indices
        return _patched(views, present, embedding_bag(nearest, wanted).numpy())

    return fill


def _patched(views: Sequence[Floats], present: Mask, estimates: Floats) -> list[Floats]:
    parts = np.split(estimates, np.cumsum([view.shape[1] for view in views])[:-1], axis=1)
    return [np.where(present[:, [m]], view, parts[m]) for m, view in enumerate(views)]
