"""Reports and Flickr8k as the hypernetwork reads them, and their folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.cache import CachedEncoder
from fusion.encoders.photos import load_photo
from fusion.models.keywords import Keywords
from fusion.models.keywords_fit import DEFAULTS, Settings, fit_keywords
from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers, Mask

FOLDS = 3
FLICKR = {"train": 1000, "dev": 600}
"""The first so many photos of each split are learned from and held out."""


@dataclass(frozen=True)
class Inputs:
    """Reports as `Keywords` takes them."""

    texts: list[str]
    passages: list[Floats]
    photos: list[Floats]

    def __add__(self, other: "Inputs") -> "Inputs":
        return Inputs(*(vars(self)[name] + more for name, more in vars(other).items()))

    def only(self, rows: Sequence[int]) -> "Inputs":
        return Inputs(*([column[row] for row in rows] for column in vars(self).values()))

    def with_photos(self, rows: slice) -> "Inputs":
        return replace(self, photos=[album[rows] for album in self.photos])

    def fit(self, settings: Settings = DEFAULTS) -> Keywords:
        return fit_keywords(self.texts, self.passages, self.photos, settings=settings)

    def embed(self, model: Keywords) -> Floats:
        return model.embed_report(self.texts, self.passages, self.photos)


@dataclass(frozen=True)
class Fold:
    """Photos, the text that each belongs to, and which of them are learned from."""

    texts: Sequence[str]
    views: Floats
    owners: Integers
    learned: Mask
    candidates: Integers
    """The texts among which a held-out photo's own is sought."""
    any_noun: bool = False


def encoded(encoder: CachedEncoder, reports: list[Report], figures: list[data.Figure]) -> Inputs:
    """The text and the cause, without the title."""
    nothing = np.empty((0, 1, encoder.width), np.float32)
    passages, photos = [], []
    for report in reports:
        pieces = [t[a:b] for t in (report.text, report.cause) for a, b in encoder.split(t)]
        passages.append(encoder.encode_texts(pieces) if pieces else nothing[:, 0])
        album = [load_photo(figure.file) for figure in figures if figure.report == report.id]
        photos.append(encoder.encode_photos(album) if album else nothing)
    return Inputs([f"{report.text}\n{report.cause}" for report in reports], passages, photos)


def flickr_fold(encoder: CachedEncoder, folder: Path) -> Fold:
    texts: list[str] = []
    views = []
    for split, count in FLICKR.items():
        texts += map("\n".join, data.flickr8k(folder, split, "captions")[:count])
        views.append(encoder.encode_photos(data.flickr8k_photos(folder, split)[:count]))
    owners = np.arange(len(texts))
    learned = owners < FLICKR["train"]
    return Fold(texts, np.concatenate(views), owners, learned, owners[~learned], any_noun=True)


def report_folds(pictured: Inputs) -> Iterator[Fold]:
    reports = np.arange(len(pictured.texts))
    owners = np.repeat(reports, [len(album) for album in pictured.photos])
    views = np.concatenate([album for album in pictured.photos if len(album)])
    for fold in range(FOLDS):
        yield Fold(pictured.texts, views, owners, owners % FOLDS != fold, reports)
