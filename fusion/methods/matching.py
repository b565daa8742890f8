"""Train a two-branch network on matching pairs."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fusion.methods.bi_rank import BiRankLoss
from fusion.methods.hardware import best_device, falls_back, fast_products, seeded
from fusion.methods.rrf import RRFNet
from fusion.methods.schedule import rise_and_fall


@dataclass(frozen=True)
class Recipe:
    """AdamW on random batches, with a learning rate that rises and then falls to zero."""

    steps: int = 300
    batch: int = 512
    rate: float = 1e-3
    decay: float = 0.05
    loss: Callable[[Tensor, Tensor, Tensor], Tensor] = BiRankLoss()  # noqa: RUF009 (frozen)
    seed: int = 0


def train(
    network: RRFNet,
    images: NDArray[np.floating],
    texts: NDArray[np.floating],
    groups: NDArray[Any],
    recipe: Recipe,
    progress: Callable[[int, float], object] | None = None,
) -> RRFNet:
    """Fit `network` in place, so that row i of `images` finds row i of `texts`.

    `groups` labels each pair, with numbers or strings: pairs of one group are not pushed apart.
    `progress` hears the number of steps done and the last loss. The network comes back on the
    CPU, ready to embed or save.

    >>> from fusion.methods.rrf import Layout
    >>> images = np.random.default_rng(0).normal(size=(40, 8))
    >>> texts = np.roll(images, 1, axis=1)
    >>> network = RRFNet(Layout.identity(8, 32), Layout.identity(8, 32))
    >>> _ = train(network, images, texts, np.arange(40), Recipe(steps=60, rate=0.01))
    >>> int((network.text.embed(texts) @ network.image.embed(images)[7]).argmax())
    7
    """
    if not len(images) == len(texts) == len(groups):
        raise ValueError(f"Got {len(images)} images, {len(texts)} texts and {len(groups)} groups.")
    labels, numbers = np.unique(groups, return_inverse=True)
    if len(labels) < 2:
        raise ValueError("Ranking needs pairs from at least two groups.")
    return _fit(network, deepcopy(network.state_dict()), images, texts, numbers, recipe, progress)


@falls_back
def _fit(
    network: RRFNet,
    start: dict[str, Tensor],
    images: NDArray[np.floating],
    texts: NDArray[np.floating],
    numbers: NDArray[np.intp],
    recipe: Recipe,
    progress: Callable[[int, float], object] | None,
) -> RRFNet:
    device = best_device()
    network.to_empty(device=device).load_state_dict(start)  # a failed GPU may give nothing back
    optimiser = torch.optim.AdamW(
        network.parameters(), recipe.rate, weight_decay=recipe.decay, fused=True
    )
    schedule = rise_and_fall(optimiser, recipe.steps)
    draw = np.random.default_rng(recipe.seed)
    with seeded(recipe.seed):
        for step in range(recipe.steps):
            rows = draw.choice(len(images), min(recipe.batch, len(images)), replace=False)
            batch = [torch.as_tensor(side[rows], device=device).float() for side in (images, texts)]
            network.train()  # `progress` may have embedded with it
            with fast_products(device):
                left, right = network(*batch)
            loss = recipe.loss(left, right, torch.as_tensor(numbers[rows], device=device))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            if progress:
                progress(step + 1, loss.item())
    return network.cpu().eval()
