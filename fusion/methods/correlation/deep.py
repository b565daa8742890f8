"""What Deep CCA and DPLSC share: a network for each view, and their training."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import ClassVar

import torch
from torch import Tensor, nn

from fusion.methods.correlation.losses import RunningMean
from fusion.methods.correlation.solver import Solution, canonical, principal_axes
from fusion.methods.correlation.space import OnEpoch, SharedSpace
from fusion.methods.correlation.views import through
from fusion.methods.hardware import fast_products
from fusion.methods.schedule import rise_and_fall

USUAL_EPOCHS = 20
FEWEST_STEPS = 200


@dataclass(eq=False, kw_only=True)
class DeepSpace(SharedSpace):
    """Multilayer perceptrons trained by AdamW, and then a linear step that orders the components.

    With `axes`, a wider view is first cut to that many principal axes, which is faster and resists
    noise. `epochs` is by default 20, or more if that makes fewer than 200 steps. `noise` is the
    deviation of the noise that training adds to the scaled inputs. `memory` is the weight of past
    batches in the running cross-covariance; at 0 each batch stands alone.
    """

    hidden: tuple[int, ...] = (256, 256, 256)
    axes: int | None = None
    epochs: int | None = None
    batch_size: int = 256
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    noise: float = 0.5
    memory: float = 0.98

    _last_shrinkage: ClassVar[float]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.batch_size <= self.n_components:
            raise ValueError(
                f"A batch of {self.batch_size} cannot show how {self.n_components} outputs covary: "
                "batch_size must exceed n_components, and is best several times as large."
            )
        if any(size is not None and size < 1 for size in (*self.hidden, self.axes, self.epochs)):
            raise ValueError(f"hidden, axes and epochs must be positive in {self}.")
        if not 0 <= self.memory < 1:
            raise ValueError(f"memory is at least 0 and below 1, not {self.memory}.")

    @abstractmethod
    def _loss(self, outputs: list[Tensor], running: RunningMean) -> Tensor: ...

    def _features(self, samples: int, width: int) -> int:
        return self.n_components

    def _front(self, samples: int, width: int) -> nn.Sequential:
        kept = min(width, self.axes or width)
        cut = nn.Linear(width, kept, bias=False) if kept < width else nn.Identity()
        return nn.Sequential(cut, *perceptron(kept, self.hidden, self.n_components))

    def _solve(self, views: list[Tensor], fronts: list[nn.Module], on_epoch: OnEpoch) -> Solution:
        inputs, networks = [], nn.ModuleList()
        for front, rows in zip(fronts, views, strict=True):
            cut, *layers = front.children()
            if isinstance(cut, nn.Linear):
                cut.weight.data.copy_(principal_axes(rows, cut.out_features).T)
            inputs.append(through(cut, rows))
            networks.append(nn.Sequential(*layers))
        self._train(networks, inputs, on_epoch)
        outputs = list(map(through, networks, inputs))
        return canonical(outputs, self.n_components, self._last_shrinkage)

    def _train(self, networks: nn.ModuleList, views: list[Tensor], on_epoch: OnEpoch) -> None:
        device, running = views[0].device, RunningMean(self.memory)
        batches = max(len(views[0]) // self.batch_size, 1)
        epochs = self.epochs or max(USUAL_EPOCHS, ceil(FEWEST_STEPS / batches))
        optimiser = torch.optim.AdamW(
            networks.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        schedule = rise_and_fall(optimiser, epochs * batches)
        for epoch in range(epochs):
            networks.train()
            for rows in torch.randperm(len(views[0])).to(device).tensor_split(batches):
                with fast_products(device):
                    pairs = zip(networks, views, strict=True)
                    outputs = [net(self._noisy(view[rows])).float() for net, view in pairs]
                if not all(values.isfinite().all() for values in outputs):
                    raise ValueError(f"Training diverged. Lower learning_rate in {self}.")
                optimiser.zero_grad()
                self._loss(outputs, running).backward()
                optimiser.step()
                schedule.step()
            on_epoch(epoch + 1, epochs)
        networks.zero_grad()

    def _noisy(self, rows: Tensor) -> Tensor:
        return rows.add_(torch.randn_like(rows), alpha=self.noise) if self.noise else rows


def perceptron(inputs: int, hidden: tuple[int, ...], outputs: int) -> nn.Sequential:
    widths, network = [inputs, *hidden], nn.Sequential()
    for before, after in pairwise(widths):
        network.extend([nn.Linear(before, after, bias=False), nn.BatchNorm1d(after), nn.ReLU()])
    return network.append(nn.Linear(widths[-1], outputs))
