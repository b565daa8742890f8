"""Processor time to 97% on noisy MNIST: our deep methods against cca-zoo's Deep CCA.

All run in this process, with the same threads, layers and data. Judging is never timed.
"""

import logging
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from time import process_time
from typing import Any, TypeAlias

import torch
from cca_zoo.deep import DCCA, MultiviewDataset
from lightning.pytorch import Trainer
from torch.utils.data import DataLoader

from benchmarks.dplsc.digits import Digits, Encoder
from fusion.methods import DPLSC, DeepCCA
from fusion.methods.correlation.deep import perceptron
from fusion.methods.correlation.solver import principal_axes
from fusion.methods.correlation.views import Scaler, through
from fusion.methods.hardware import best_device, seeded
from fusion.methods.schedule import rise_and_fall
from fusion.reports.arrays import Floats

GOAL = 97.0
DIMENSIONS, HIDDEN, AXES, BATCH = 10, (256, 256, 256), 64, 256
ZOO_BATCH, ZOO_RATE = 1000, 3e-3
"""cca-zoo's best on validation. With batches of 256 it stalls near 92%."""
LENGTHS = (2, 3, 4, 5, 6, 8, 12)
"""A falling learning rate needs the length in advance, so each of these is a fit of its own."""
MOST_EPOCHS = 30


@dataclass(frozen=True)
class Lap:
    epochs: int
    seconds: float
    encode: Encoder


Runner: TypeAlias = Callable[[list[Floats], int], Iterator[Lap]]


def ours(method: type[DeepCCA | DPLSC], views: list[Floats], seed: int) -> Iterator[Lap]:
    """The whole of `fit` is timed: checks, scaling, principal axes and the last linear step."""
    settings: dict[str, Any] = {"hidden": HIDDEN, "axes": AXES, "batch_size": BATCH, "seed": seed}
    for epochs in LENGTHS:
        model = method(
            DIMENSIONS, scale=False, epochs=epochs, learning_rate=0.01, noise=0, **settings
        )
        start = process_time()
        model.fit(views)
        yield Lap(epochs, process_time() - start, model.transform_view)


def zoo_as_documented(views: list[Floats], seed: int) -> Iterator[Lap]:
    """On the pixels, with its own optimiser and data set, judged after every epoch."""
    seconds, (model, loader) = 0.0, _zoo(DCCA, views, seed, ZOO_RATE)
    optimiser = model.configure_optimizers()
    model.configure_optimizers = lambda: optimiser
    for epoch in range(1, MOST_EPOCHS + 1):
        start = process_time()
        _trainer(1).fit(model.train(), loader)
        seconds += process_time() - start
        yield Lap(epoch, seconds, partial(_encoded, model, lambda rows, _: torch.from_numpy(rows)))


def zoo_helped(views: list[Floats], seed: int) -> Iterator[Lap]:
    """Given our principal axes and our optimiser too, which it does not offer."""
    for epochs in LENGTHS:
        start = process_time()
        scalers = [Scaler.of(rows, each_column=False) for rows in views]
        scaled = [scaler(rows) for scaler, rows in zip(scalers, views, strict=True)]
        axes = [principal_axes(rows, AXES) for rows in scaled]
        inputs = [(rows @ kept).numpy() for rows, kept in zip(scaled, axes, strict=True)]
        model, loader = _zoo(_Scheduled, inputs, seed, 0.01)
        _trainer(epochs).fit(model, loader)
        prepare = partial(_projected, scalers, axes)
        yield Lap(epochs, process_time() - start, partial(_encoded, model, prepare))


RUNNERS: dict[str, Runner] = {
    "cca-zoo's Deep CCA": zoo_as_documented,
    "cca-zoo's, with our axes and optimiser": zoo_helped,
    "Deep CCA": partial(ours, DeepCCA),
    "DPLSC": partial(ours, DPLSC),
}


def finish(runner: Runner, digits: Digits, seed: int) -> tuple[Lap, list[float]]:
    """The first lap that reaches the goal on validation, or else the last, and its accuracies."""
    for lap in runner(digits.train.views, seed):
        if digits.accuracy(lap.encode, digits.validation)[0] >= GOAL:
            break
    return lap, digits.accuracy(lap.encode, digits.validation, digits.test)


def race(digits: Digits, seeds: int) -> dict[str, list[str]]:
    """Each runner's epochs, seconds, and validation and test accuracy, seed by seed."""
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="lightning")
    rows = {}
    for name, runner in RUNNERS.items():
        next(runner([view[: 2 * ZOO_BATCH] for view in digits.train.views], 0))  # late imports
        runs = [finish(runner, digits, seed) for seed in range(seeds)]
        cells = [
            [
                f"{lap.epochs}",
                f"{'' if held >= GOAL else 'over '}{lap.seconds:.1f}",
                f"{held:.1f}",
                f"{test:.1f}",
            ]
            for lap, (held, test) in runs
        ]
        rows[name] = [", ".join(column) for column in zip(*cells, strict=True)]
    return rows


class _Scheduled(DCCA):
    def configure_optimizers(self) -> Any:
        steps = int(self.trainer.estimated_stepping_batches)
        optimiser = torch.optim.AdamW(
            self.parameters(), self.learning_rate, weight_decay=0.1, fused=True
        )
        return [optimiser], [{"scheduler": rise_and_fall(optimiser, steps), "interval": "step"}]


def _zoo(kind: type[DCCA], views: list[Any], seed: int, rate: float) -> tuple[Any, DataLoader[Any]]:
    with seeded(seed):
        model = kind(DIMENSIONS, [perceptron(v.shape[1], HIDDEN, DIMENSIONS) for v in views], rate)
    order = torch.Generator().manual_seed(seed)
    return model, DataLoader(
        MultiviewDataset(views), ZOO_BATCH, shuffle=True, drop_last=True, generator=order
    )


def _trainer(epochs: int) -> Trainer:
    return Trainer(
        accelerator=best_device().type,
        devices=1,
        max_epochs=epochs,
        logger=False,
        enable_progress_bar=False,
        enable_checkpointing=False,
        enable_model_summary=False,
    )


def _projected(scalers: list[Scaler], axes: list[torch.Tensor], rows: Floats, view: int) -> Any:
    return scalers[view](rows) @ axes[view]


def _encoded(model: DCCA, prepare: Callable[[Floats, int], Any], rows: Floats, view: int) -> Floats:
    return through(model.encoders[view], prepare(rows, view)).numpy()
