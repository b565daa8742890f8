"""What simpler searches score. Each gives an array (photos, reports)."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import zscore

from benchmarks.cache import CACHE
from benchmarks.stock import Stock
from fusion.encoders.identity import identify
from fusion.models.model import Model
from fusion.models.shelf import Shelf
from fusion.models.trials import Case, trial
from fusion.reports import Report
from fusion.reports.arrays import Floats
from fusion.reports.encoding import Kind

CLIP = "timm/vit_base_patch32_clip_224.openai"


def truncated_clip(reports: Sequence[Report]) -> Floats:
    """OpenAI's CLIP on each report's first 77 tokens, as an off-the-shelf search would run it."""
    if not (kept := CACHE / "truncated-clip.npy").exists():
        clip = Stock(identify(CLIP).folder())
        photos = clip.photos([file for report in reports for file in report.files])
        np.save(kept, photos @ clip.texts([report.text for report in reports]).T)
    return np.asarray(np.load(kept))


def untrained_best(model: Model, library: Sequence[Case], views: Floats) -> Floats:
    """Plain and whitened passages, facts, title and the whitened mean, as equal z-scores.

    `model` must have a whitening and nothing else, which leaves the mean in RRF's place.
    """
    signals = trial(
        model, library, model.fusion.probe_photos(views), np.zeros(len(views), np.int64)
    ).signals
    names = ("plain passages", "plain facts", "title", "passages", "rrf")
    return np.asarray(sum(zscore(signals[name], axis=1) for name in names))


def nearest_photo(library: Sequence[Case], views: Floats) -> Floats:
    """The plain cosine of each report's nearest photo."""
    shelf = Shelf([case.encoding for case in library])
    return shelf.best(shelf.scores(np.ascontiguousarray(views[:, 0])), Kind.PHOTO)
