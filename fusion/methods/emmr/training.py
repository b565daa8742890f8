"""Train the teacher on complete samples, then the three networks on samples with holes."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from fusion.methods.emmr.layers import Layout, Teacher
from fusion.methods.emmr.network import EMMR, Outcome, as_sequences, check_shapes, side_by_side
from fusion.methods.hardware import best_device, falls_back, fast_products, seeded

UNLABELLED = -1
_TEMPERATURE = 0.1


@dataclass(frozen=True)
class Samples:
    """Complete samples, a row each."""

    modalities: Sequence[NDArray[np.floating]]
    labels: NDArray[np.int64]
    """Classes from 0, or `UNLABELLED`."""
    targets: Sequence[NDArray[np.floating]] | None = None
    """What to impute, where the modalities are only partial views of it."""


@dataclass(frozen=True)
class Recipe:
    """AdamW on random batches, with a learning rate that rises and then falls."""

    steps: int = 300
    teacher_steps: int = 100
    batch: int = 128
    rate: float = 3e-3
    decay: float = 0.05
    noise: float | tuple[float, ...] = 0.0
    """The deviation of Gaussian noise on the inputs: one for all modalities, or one for each."""
    divergence: float = 0.1
    """The weight of S(F, F_teacher) and of S(X', X)."""
    error: float = 1.0
    """The weight of the imputed features' squared error."""
    contrast: float = 0.0
    """The weight of their picking out the true ones from the batch."""
    ridge: float | None = 0.3
    """The penalty of the linear estimate that the networks correct. With None there is none."""
    seed: int = 0


@falls_back
def teach(layout: Layout, samples: Samples, recipe: Recipe) -> Teacher:
    """The teacher, frozen, on the CPU."""
    check_shapes(layout, samples.modalities, len(samples.labels))
    data = _Data(samples, recipe)
    with seeded(recipe.seed):
        teacher = Teacher(layout).to(data.device)

        def loss() -> Tensor:
            modalities, labels, _ = data.batch()
            with fast_products(data.device):
                logits = teacher(modalities)
            return _class_loss(logits[:, None], labels)

        _descend(teacher, loss, recipe.teacher_steps, recipe)
    return teacher.cpu().eval().requires_grad_(False)


@falls_back
def train(
    teacher: Teacher,
    samples: Samples,
    recipe: Recipe,
    progress: Callable[[int], object] | None = None,
) -> EMMR:
    """A model on the CPU, ready to predict or save. `progress` hears the number of steps done.

    >>> views = [np.random.default_rng(0).normal(size=(200, 4))] * 2
    >>> samples = Samples(views, (views[0][:, 0] > 0).astype(np.int64))
    >>> recipe = Recipe(steps=40, teacher_steps=20)
    >>> model = train(teach(Layout((4, 4), classes=2), samples, recipe), samples, recipe)
    >>> given = [np.array([[2.0, 0, 0, 0]]), np.full((1, 4), np.nan)]
    >>> int(model.predict(given, np.array([[True, False]])).probabilities.argmax())
    1
    """
    layout = teacher.common.layout
    check_shapes(layout, samples.modalities, len(samples.labels))
    data = _Data(samples, recipe)
    model = EMMR(layout, recipe.seed).to(data.device)
    model.common.load_state_dict(teacher.common.state_dict())
    if recipe.ridge is not None:
        model.start.fit(side_by_side(data.modalities), data.targets, recipe.ridge)
    guide = deepcopy(teacher.common).to(data.device)

    def loss() -> Tensor:
        modalities, labels, targets = data.batch()
        present = random_presence(len(labels), len(modalities)).to(data.device)
        with fast_products(data.device):
            outcome, taught = model(modalities, present), guide(modalities)
        imputed = outcome.imputed[:, :-1].split(list(layout.features), dim=2)
        pairs = zip(imputed, targets.split(list(layout.features), dim=1), ~present.T, strict=True)
        errors = [_feature_loss(guess[rows], true[rows], recipe) for guess, true, rows in pairs]
        return _paper_loss(outcome, taught, labels, recipe) + torch.stack(errors).mean()

    with seeded(recipe.seed):
        _descend(model, loss, recipe.steps, recipe, progress)
    return model.cpu().eval()


def random_presence(rows: int, count: int) -> Tensor:
    """(rows, count): any number of modalities from one to all, and each as often as another."""
    places = torch.rand(rows, count).argsort(1)
    return places < (torch.rand(rows, 1) * (count - 0.5)).ceil().clamp(min=1)


def divergence(one: Tensor, other: Tensor) -> Tensor:
    """`S = KL(p||q) + KL(q||p)` after a softmax over features, averaged over rows and time."""
    p, q = one.float().log_softmax(-1), other.float().log_softmax(-1)
    return ((p.exp() - q.exp()) * (p - q)).sum(-1).mean()


class _Data:
    def __init__(self, samples: Samples, recipe: Recipe) -> None:
        self.device = device = best_device()
        self.modalities = [as_sequences(values, device) for values in samples.modalities]
        targets = [as_sequences(values, device) for values in samples.targets or ()]
        self.targets = side_by_side(targets or self.modalities)
        self.labels = torch.tensor(samples.labels, device=device)
        self.noise = np.broadcast_to(recipe.noise, len(self.modalities)).tolist()
        self.size = recipe.batch

    def batch(self) -> tuple[list[Tensor], Tensor, Tensor]:
        rows = torch.randint(len(self.labels), (self.size,)).to(self.device)
        modalities = [values[rows] for values in self.modalities]
        for values, noise in zip(modalities, self.noise, strict=True):
            if noise:
                values += noise * torch.randn_like(values)
        return modalities, self.labels[rows], self.targets[rows]


def _descend(
    network: nn.Module,
    loss: Callable[[], Tensor],
    steps: int,
    recipe: Recipe,
    progress: Callable[[int], object] | None = None,
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=recipe.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.rate, steps, pct_start=0.15, anneal_strategy="linear"
    )
    network.train()
    for step in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()
        if progress:
            progress(step + 1)


def _paper_loss(outcome: Outcome, taught: Tensor, labels: Tensor, recipe: Recipe) -> Tensor:
    """Every head and every reconstruction is supervised. X' aims at X with nothing masked."""
    complete = outcome.joined.detach()
    members = [
        _class_loss(opinion.logits, labels)
        + recipe.divergence * divergence(opinion.code, taught)
        + recipe.divergence * divergence(opinion.reconstruction, complete)
        for opinion in outcome.opinions
    ]
    return torch.stack([*members, _class_loss(outcome.logits[:, None], labels)]).mean()


def _class_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean over heads (n, heads, classes). An unlabelled row counts as zero."""
    wanted = labels[:, None].expand(logits.shape[:2])
    return cross_entropy(
        logits.float().mT, wanted, ignore_index=UNLABELLED, reduction="none"
    ).mean()


def _feature_loss(imputed: Tensor, true: Tensor, recipe: Recipe) -> Tensor:
    """For the rows (n, networks, features) in which one modality is absent: there may be none."""
    losses = recipe.error * (imputed - true[:, None]).square().mean(2)
    if recipe.contrast:
        cosines = normalize(imputed, dim=2, eps=1e-3) @ normalize(true).T
        picked = (cosines / _TEMPERATURE).log_softmax(2).diagonal(dim1=0, dim2=2).T
        losses = losses - recipe.contrast * picked
    return losses.mean(1).sum() / max(len(true), 1)
