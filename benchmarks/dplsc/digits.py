"""Noisy MNIST's two views, and the two measures by which a shared space is judged on them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from torch.nn.functional import affine_grid, grid_sample

from fusion.methods import CCA
from fusion.reports.arrays import Floats, Integers

TRAINING = 50_000
READING = 10_000
"""How many training rows the SVM and the measuring CCA learn from."""

Encoder: TypeAlias = Callable[[Floats, int], Floats]
"""From the rows of a view, and its number, to their points."""


@dataclass(frozen=True)
class Part:
    views: list[Floats]
    labels: Integers


@dataclass(frozen=True)
class Digits:
    train: Part
    validation: Part
    test: Part

    def accuracy(self, encode: Encoder, *parts: Part) -> list[float]:
        """The percentage of each part that a linear SVM gets right from view 1 alone."""
        svm = make_pipeline(StandardScaler(), LinearSVC(C=0.1, dual=False, tol=1e-3))
        svm.fit(encode(self.train.views[0][:READING], 0), self.train.labels[:READING])
        return [100 * svm.score(encode(part.views[0], 0), part.labels) for part in parts]

    def correlation(self, encode: Encoder, part: Part) -> float:
        """The sum of the correlations on `part`, along canonical axes found on training rows."""
        known = [encode(rows[:READING], view) for view, rows in enumerate(self.train.views)]
        held = [encode(rows, view) for view, rows in enumerate(part.views)]
        return float(CCA(held[0].shape[1], shrinkage=0).fit(known).correlations(held)[0, 1].sum())


def load(data: Path) -> Digits:
    """50,000, 10,000 and 10,000 pairs. A digit's partner comes from its own part."""
    file, random = np.load(data / "benchmarks" / "mnist.npz"), np.random.default_rng(0)
    images, labels = file["x_train"], file["y_train"]
    return Digits(
        two_views(images[:TRAINING], labels[:TRAINING], random),
        two_views(images[TRAINING:], labels[TRAINING:], random),
        two_views(file["x_test"], file["y_test"], random),
    )


def two_views(images: Integers, labels: Integers, random: np.random.Generator) -> Part:
    """Each digit turned by up to 45°, and a random one of its class under uniform noise."""
    pixels = (images.reshape(len(images), -1) / 255).astype(np.float32)
    partners = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        partners[rows] = random.permutation(rows)
    noisy = (pixels[partners] + random.random(pixels.shape, np.float32)).clip(0, 1)
    turned = _turned(pixels, random.uniform(-np.pi / 4, np.pi / 4, len(pixels)).astype(np.float32))
    return Part([turned, noisy], labels.astype(np.int64))


def _turned(pixels: Floats, angles: Floats) -> Floats:
    cos, sin, zero = np.cos(angles), np.sin(angles), np.zeros_like(angles)
    turns = torch.from_numpy(np.stack([cos, -sin, zero, sin, cos, zero], axis=1)).view(-1, 2, 3)
    images = torch.from_numpy(pixels).view(-1, 1, 28, 28)
    grid = affine_grid(turns, list(images.shape), align_corners=False)
    return grid_sample(images, grid, align_corners=False).flatten(1).numpy()
