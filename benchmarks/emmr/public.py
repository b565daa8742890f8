"""Classify MOSI and mfeat with modalities missing: EMMR beside four ways to fill the holes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks import data
from benchmarks.emmr.fills import Fill, mean_fill, neighbour_fill, ridge_fill
from benchmarks.tables import print_rows
from fusion.methods.emmr import EMMR, SOURCES, Layout, Recipe, Samples, teach, train
from fusion.methods.emmr.layers import Teacher
from fusion.reports.arrays import Floats, Integers, Mask

RATES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
VALIDATION_DRAWS = 3
TEST_DRAWS = 5
"""How often each sample is asked, each time with other modalities missing."""
RECIPES = {
    "mosi": [
        Recipe(steps=80, teacher_steps=60, batch=192, noise=noise)
        for noise in (1.0, (1.0, 4.0, 4.0), (1.0, 4.0, 16.0))
    ],
    "mfeat": [Recipe(steps=500, batch=96, noise=0.6)],
}
"""The candidates, of which validation chooses one for each seed."""

Classifier: TypeAlias = Callable[[list[Floats], Mask], Integers]


@dataclass(frozen=True)
class Part:
    """Samples with standardised features."""

    views: list[Floats]
    labels: Integers

    def with_holes(self, rate: float, draws: int, seed: int) -> tuple["Part", Mask]:
        """Each sample keeps one modality for certain, and `rate` of all are absent, as NaN."""
        random, count = np.random.default_rng(seed), len(self.views)
        labels = np.tile(self.labels, draws)
        present = random.random((len(labels), count)) >= rate * count / (count - 1)
        present[np.arange(len(labels)), random.integers(count, size=len(labels))] = True
        views = [
            np.where(present[:, [m]], np.tile(view, (draws, 1)), np.float32("nan"))
            for m, view in enumerate(self.views)
        ]
        return Part(views, labels), present


@dataclass(frozen=True)
class Split:
    train: Part
    validation: Part
    test: Part
    zeros: list[Floats]
    """Where each modality's raw zero lies once it is standardised."""


def load(folder: Path, name: str, seed: int) -> Split:
    """mfeat is cut 60/20/20, and MOSI gives a third of its test videos to validation.

    MOSI's features were fitted on the training labels, so training videos cannot validate.
    """
    file, random = np.load(folder / "benchmarks" / f"{name}.npz"), np.random.default_rng(seed)
    if name == "mfeat":
        views = [file[view] for view in ("fou", "fac", "kar", "pix", "zer", "mor")]
        labels = file["labels"]
        parts = np.digitize(random.permutation(len(labels)) / len(labels), [0.6, 0.8])
    else:
        *views, labels = (
            np.concatenate([file[f"{column}_train"], file[f"{column}_test"]])
            for column in ("text", "audio", "video", "y")
        )
        videos = [utterance.rpartition("_")[0] for utterance in file["id_test"]]
        names, numbers = np.unique(videos, return_inverse=True)
        parts = np.zeros(len(labels), np.int64)
        parts[-len(videos) :] = 1 + (random.permutation(len(names))[numbers] >= len(names) / 3)
    scales = [(view[parts == 0].mean(0), view[parts == 0].std(0).clip(min=1e-3)) for view in views]
    views = [(view - mean) / spread for view, (mean, spread) in zip(views, scales, strict=True)]
    cut = (Part([view[parts == p] for view in views], labels[parts == p]) for p in range(3))
    return Split(next(cut), next(cut), next(cut), [-mean / spread for mean, spread in scales])


def scores(labels: Integers, answers: Integers) -> tuple[float, float]:
    """Accuracy and macro-F1, in percent."""
    return 100 * float(np.mean(labels == answers)), 100 * f1_score(labels, answers, average="macro")


def baselines(split: Split, teacher: Teacher) -> Iterator[tuple[str, list[Classifier]]]:
    """Each way to fill, with every setting of it before every classifier of complete samples."""
    known = split.train.views
    linear = [
        LogisticRegression(C=c, max_iter=300).fit(np.hstack(known), split.train.labels)
        for c in (0.001, 0.01, 0.1)
    ]
    readers: list[Callable[[list[Floats]], Integers]] = [
        lambda views: teacher([torch.from_numpy(v)[:, None] for v in views]).argmax(1).numpy(),
        *(partial(lambda model, views: model.predict(np.hstack(views)), m) for m in linear),
    ]
    fills: dict[str, list[Fill]] = {
        "zero fill": [mean_fill([zero[None] for zero in split.zeros])],
        "mean fill": [mean_fill(known)],
        "nearest neighbours": [neighbour_fill(known, known, count) for count in (5, 15, 45)],
        "ridge": [ridge_fill(known, known, penalty) for penalty in (0.03, 0.3, 3)],
    }
    for name, settings in fills.items():
        yield name, [partial(_filled, fill, read) for fill in settings for read in readers]


def _filled(
    fill: Fill, read: Callable[[list[Floats]], Integers], views: list[Floats], present: Mask
) -> Integers:
    return read(fill(views, present))


def _decided(model: EMMR, views: list[Floats], present: Mask) -> Integers:
    return np.asarray(model.predict(views, present).probabilities.argmax(1))


def measure(split: Split, recipes: list[Recipe], seed: int) -> dict[str, list[tuple[float, float]]]:
    """Each method's scores at each rate, with the settings that do best at the highest."""
    held, held_present = split.validation.with_holes(RATES[-1], VALIDATION_DRAWS, seed)

    def merit(classify: Classifier) -> float:
        return sum(scores(held.labels, classify(held.views, held_present)))

    samples = Samples(split.train.views, split.train.labels)
    features = tuple(view.shape[1] for view in split.train.views)
    layout = Layout(features, classes=int(split.train.labels.max()) + 1)
    recipes = [replace(recipe, seed=seed) for recipe in recipes]
    teachers = [teach(layout, samples, recipe) for recipe in recipes]
    models = [train(t, samples, recipe) for t, recipe in zip(teachers, recipes, strict=True)]
    best = int(np.argmax([merit(partial(_decided, model)) for model in models]))
    chosen = {name: max(ways, key=merit) for name, ways in baselines(split, teachers[best])}

    results = defaultdict(list)
    for rate in RATES:
        test, present = split.test.with_holes(rate, TEST_DRAWS if rate else 1, seed)
        answers = {name: classify(test.views, present) for name, classify in chosen.items()}
        prediction = models[best].predict(test.views, present)
        answers.update(zip(SOURCES, prediction.by_source.argmax(2).T, strict=True))
        answers["ensemble when key (EMMR)"] = prediction.probabilities.argmax(1)
        for name, classes in answers.items():
            results[name].append(scores(test.labels, classes))
    return results


def main() -> None:
    arguments = data.parser(__doc__)
    arguments.add_argument("--sets", nargs="+", choices=RECIPES, default=list(RECIPES))
    arguments.add_argument("--seeds", type=int, default=5)
    options = arguments.parse_args()
    for name in options.sets:
        runs = [
            measure(load(options.data, name, s), RECIPES[name], s) for s in range(options.seeds)
        ]
        rows = {}
        for method in runs[0]:
            figures = np.array([run[method] for run in runs])
            cells = [*figures.mean(0), figures[:, -1].std(0)]
            rows[method] = [f"{accuracy:.1f} / {f1:.1f}" for accuracy, f1 in cells]
        print_rows(name, [*(f"{rate:.0%}" for rate in RATES), "SD at the last"], rows)


if __name__ == "__main__":
    main()
