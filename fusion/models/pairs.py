"""What HG-RRF learns from: photos, real and stood in for, beside their reports' summaries."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from fusion.methods.matching import Recipe, train
from fusion.methods.rrf import Layout, RRFNet
from fusion.models.fused import Fusion
from fusion.models.shelf import PROSE, Shelf
from fusion.models.space import Space
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.progress import Progress

RECIPE = Recipe(steps=60, batch=512, rate=1.5e-4)
"""Gentle: with a few hundred real pairs, a longer or faster run learns the reports by heart."""
_HIDDEN, _DROPOUT = 384, 0.3
_SIGNAL_IN_A_STAND_IN = 0.6
_DRAWS_FOR_EACH_PHOTO = 40
_CASES_AT_ONCE = 1000


def fit_rrf(cases: Sequence[Case], space: Space, progress: Progress) -> RRFNet:
    """In place of a photo, every report offers its most photo-like passage, blurred as photos vary.

    Real photos and their regions are drawn again and again, up to as often as the stand-ins.
    """
    random = np.random.default_rng(RECIPE.seed)
    summaries, scenes = _summaries_and_scenes(cases, space)
    groups = np.flatnonzero(scenes.any(axis=1))
    blur = random.standard_normal(scenes[groups].shape, np.float32)
    real, owners = _real_photos(cases, space, max(len(groups), RECIPE.batch), random)
    if len(real):
        variances, axes = torch.linalg.eigh(torch.cov(torch.from_numpy(real).T))
        blur = (torch.from_numpy(blur) @ (axes * variances.clamp(min=0).sqrt()).T).numpy()
    images = np.concatenate([unit(_SIGNAL_IN_A_STAND_IN * scenes[groups] + unit(blur)), real])
    groups = np.concatenate([groups, owners])
    layout = Layout.identity(summaries.shape[1], _HIDDEN, _DROPOUT)

    def report(step: int, _loss: float) -> None:
        progress("Training the dense embedding", step, RECIPE.steps)

    return train(RRFNet(layout, layout), images, summaries[groups], groups, RECIPE, report)


def whitened_text(cases: Sequence[Case], fusion: Fusion) -> Iterator[tuple[Shelf, Floats]]:
    """The cases without their photos, a shelf at a time, each with its whitened vectors."""
    for start in range(0, len(cases), _CASES_AT_ONCE):
        batch = cases[start : start + _CASES_AT_ONCE]
        shelf = Shelf([case.with_photos(None).encoding for case in batch])
        yield shelf, fusion.whiten(shelf)


def scenes_of(shelf: Shelf, white: Floats, space: Space) -> Floats:
    """The most photo-like passage of each report, as a unit vector, or zeros if it has no prose."""
    visual = shelf.scores(space.photo.mean[None])
    is_scene = visual[0] == shelf.best(visual, *PROSE)[0, shelf.owners]
    return unit(shelf.sums(white * is_scene[:, None], *PROSE))


def _summaries_and_scenes(cases: Sequence[Case], space: Space) -> tuple[Floats, Floats]:
    """Summaries leave out the photos that are to find them."""
    fusion, summaries, scenes = Fusion(space), [], []
    for shelf, white in whitened_text(cases, fusion):
        summaries.append(fusion.summarise(shelf, white))
        scenes.append(scenes_of(shelf, white, space))
    return np.concatenate(summaries), np.concatenate(scenes)


def _real_photos(
    cases: Sequence[Case], space: Space, most: int, random: np.random.Generator
) -> tuple[Floats, Integers]:
    """Draws, half of whole photos and half of regions, and the case of each."""
    albums = {n: case.encoding.photos for n, case in enumerate(cases) if case.report.photos}
    if not albums:
        return np.empty((0, len(space.photo.mean)), np.float32), np.empty(0, np.int64)
    views = np.concatenate(list(albums.values()))
    views[:, 1:] -= (views[:, 1:] - views[:, :1]).mean(axis=0)  # regions have a mean of their own
    sizes = np.array([len(album) for album in albums.values()])
    chances = np.repeat(sizes**-0.5, sizes)
    count = min(most, _DRAWS_FOR_EACH_PHOTO * len(views))
    photos = random.choice(len(views), count, p=chances / chances.sum())
    which = random.integers(views.shape[1], size=count) * random.integers(2, size=count)
    return space.as_text(views[photos, which]), np.repeat(list(albums), sizes)[photos]
