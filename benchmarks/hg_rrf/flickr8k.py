"""HG-RRF against its plain baseline and CCA: image-caption retrieval on Flickr8k's standard split.

An interrupted run resumes where it stopped.
"""

import hashlib
import inspect
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from tqdm import tqdm

from benchmarks.data import parser
from benchmarks.hg_rrf.features import CAPTIONS, SPLITS, WIDTH, Flickr8k, Rows, caption_rows
from benchmarks.tables import Estimate, print_table
from fusion.methods import bi_rank, matching, rrf, schedule
from fusion.methods.bi_rank import BiRankLoss
from fusion.methods.correlation import CCA, solver
from fusion.methods.matching import Recipe, train
from fusion.methods.mixtures import GMM, HGLMM
from fusion.methods.rrf import Layout, RRFNet

CUTS = (1, 5, 10)
OWNERS = np.arange(caption_rows("train").stop) // CAPTIONS
"""The photo of each training caption."""

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Canonical:
    """CCA, with each axis scaled by a power of its correlation."""

    components: int
    shrinkage: tuple[float, float]
    power: float

    def __call__(self, photos: Rows, captions: Rows) -> list[Rows]:
        model = CCA(self.components, self.shrinkage, scale=False)
        model.fit([photos[OWNERS], captions[caption_rows("train")]])
        return [view * model.spectrum**self.power for view in model.transform([photos, captions])]


@dataclass(frozen=True)
class Network:
    """Two branches, over the features themselves or over their canonical axes."""

    layout: Layout
    inputs: Canonical | None = Canonical(256, (0.3, 0.3), 1)
    recipe: Recipe = Recipe(steps=250, loss=BiRankLoss(margin=0.2))  # noqa: RUF009 (frozen)

    def __call__(self, photos: Rows, captions: Rows) -> list[Rows]:
        views = self.inputs(photos, captions) if self.inputs else [photos, captions]
        # Unrotated, a branch's first normalisation would make the weakest axes as loud as any.
        noise = np.random.default_rng(self.recipe.seed).normal(size=(self.layout.inputs,) * 2)
        rotation = np.linalg.qr(noise).Q.astype(np.float32)
        photos, captions = (view @ rotation for view in views)
        network = RRFNet(self.layout, self.layout, self.recipe.seed)
        train(network, photos[OWNERS], captions[caption_rows("train")], OWNERS, self.recipe)
        return [network.image.embed(photos), network.text.embed(captions)]

    def seeds(self, count: int) -> list["Method"]:
        return [replace(self, recipe=replace(self.recipe, seed=seed)) for seed in range(count)]


Method = Canonical | Network

# Every setting was chosen on the dev split.
LINEAR = Canonical(128, (0.6, 0.15), 0.75)
RRF = Network(Layout(256, dropout=0.2))
PLAIN = Network(replace(RRF.layout, passes=0))
TEXT_FEATURES: dict[str, list[GMM]] = {
    "GMM+HGLMM": [GMM(), HGLMM()],
    "GMM": [GMM()],
    "HGLMM": [HGLMM()],
}
HEADLINE = ("GMM+HGLMM", "RRF")
ROWS: dict[tuple[str, str], list[Method]] = {
    HEADLINE: RRF.seeds(3),
    ("GMM+HGLMM", "plain four layers"): PLAIN.seeds(3),
    ("GMM+HGLMM", "CCA"): [LINEAR],
    ("GMM+HGLMM", "RRF without canonical inputs"): [
        Network(replace(RRF.layout, inputs=WIDTH), None)
    ],
    ("GMM+HGLMM", "RRF, identity layout"): [Network(Layout.identity(256, 512, dropout=0.5))],
    ("GMM", "RRF"): [RRF],
    ("GMM", "plain four layers"): [PLAIN],
    ("GMM", "CCA"): [LINEAR],
    ("HGLMM", "RRF"): [RRF],
    ("HGLMM", "plain four layers"): [PLAIN],
    ("HGLMM", "CCA"): [LINEAR],
}


def recalls(photos: Rows, captions: Rows) -> Scores:
    """Each photo's R@K in percent, image to text and then text to image: (photos, 2 len(CUTS)).

    A photo succeeds when any of its captions is in the top K. Ties count against the method.

    >>> recalls(np.eye(2), np.array([[1, 0]] * 4 + [[1, 2]] + [[0, 1]] * 5))[0].tolist()
    [100.0, 100.0, 100.0, 80.0, 100.0, 100.0]
    """
    cosines = normalize(photos) @ normalize(captions).T
    own = np.arange(len(photos))[:, None] == np.arange(len(captions)) // CAPTIONS
    right, wrong = cosines[own], np.where(own, -np.inf, cosines)
    best = right.reshape(-1, CAPTIONS).max(axis=1, keepdims=True)
    to_text = (wrong >= best).sum(axis=1, keepdims=True) < np.array(CUTS)
    to_image = (wrong >= right).sum(axis=0).reshape(-1, CAPTIONS, 1) < np.array(CUTS)
    return np.hstack([to_text, to_image.mean(axis=1)], dtype=np.float64) * 100


def measure(data: Flickr8k, features: str, method: Method) -> Scores:
    """The `recalls` of the dev and the test split, stacked."""

    def compute() -> Scores:
        photos, captions = method(data.photos, data.captions(TEXT_FEATURES[features]))
        return np.stack(
            [recalls(photos[SPLITS[s]], captions[caption_rows(s)]) for s in ("dev", "test")]
        )

    code = "".join(
        inspect.getsource(module) for module in (bi_rank, solver, matching, rrf, schedule)
    )
    digest = hashlib.sha256(f"{method}{code}".encode()).hexdigest()[:12]
    return data.cached(f"recalls-{features}-{digest}", compute)


def cells(scores: Scores, sign: str = "") -> list[str]:
    """Each recall and their mean, give or take a 95% bootstrap interval over the photos."""
    columns, photos = [*scores.T, scores.mean(axis=1)], np.arange(len(scores))
    return [Estimate.of(column, photos).give_or_take(1, sign) for column in columns]


def main() -> None:
    arguments = parser(__doc__)
    try:
        data = Flickr8k(arguments.parse_args().data)
    except FileNotFoundError as error:
        arguments.error(f"{error.filename} is missing: name the data folder with --data")

    dev, test, by_seed = {}, {}, {}
    for row, methods in tqdm(ROWS.items(), "Flickr8k", leave=False):
        runs = np.stack([measure(data, row[0], method) for method in methods])
        dev[row], test[row] = runs.mean(axis=0)
        by_seed[row] = ", ".join(f"{run[1].mean():.1f}" for run in runs)

    columns = [f"{way} R@{cut}" for way in ("I→T", "T→I") for cut in CUTS]
    head = ["Text features", "Method", *columns, "Mean"]
    print("Test split")
    print_table(
        [*head, "Mean by seed", "Mean on dev"],
        [[*row, *cells(test[row]), by_seed[row], f"{dev[row].mean():.1f}"] for row in ROWS],
    )
    print(f"\n{' with '.join(HEADLINE)}, minus each other row on the same photos")
    print_table(
        head,
        [[*row, *cells(test[HEADLINE] - test[row], "+")] for row in ROWS if row != HEADLINE],
    )


if __name__ == "__main__":
    main()
