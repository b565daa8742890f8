"""The encoder's space, centred and whitened for aviation.

All accident reports are much alike, and so are their photos. Taking out what they share, and
evening the directions in which they vary, leaves what tells one from another.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from fusion.reports.arrays import Floats, unit

_TEXT_SHRINKAGE = 3.0
_PHOTO_SHRINKAGE = 1.0


@dataclass(frozen=True)
class Whitening:
    """`(x - mean) @ matrix`. The matrix is symmetric, so results keep the original axes."""

    mean: Floats
    matrix: Floats

    @classmethod
    def none(cls, width: int) -> Self:
        """Leaves vectors as they are."""
        return cls(np.zeros(width, np.float32), np.eye(width, dtype=np.float32))

    @classmethod
    def fit(cls, rows: Floats, mean: Floats, shrinkage: float) -> Self:
        """`shrinkage` times the mean variance is added in every direction, so noise stays small."""
        variances, axes = torch.linalg.eigh(torch.cov(torch.from_numpy(rows).T))
        scales = (variances / variances.mean() + shrinkage) ** -0.5
        return cls(mean, ((axes * scales) @ axes.T).numpy())

    def __call__(self, rows: Floats) -> Floats:
        return product(rows - self.mean, self.matrix)


@dataclass(frozen=True)
class Space:
    """Text and photos each have their own whitening."""

    text: Whitening
    photo: Whitening

    @classmethod
    def plain(cls, width: int) -> Self:
        """The encoder's space as it is."""
        return cls(Whitening.none(width), Whitening.none(width))

    def refit(self, passages: Floats, albums: list[Floats]) -> Self:
        """From passages and each report's (photos, views, width). Too few leave a side as it is."""
        text, photo = self.text, self.photo
        if len(passages) >= 500:
            text = Whitening.fit(passages, passages.mean(0), _TEXT_SHRINKAGE)
        if len(albums) >= 20:
            # Weighted, so that one report with forty photos does not set the mean.
            weights = [len(album) ** 0.5 for album in albums]
            mean = np.average([album[:, 0].mean(0) for album in albums], 0, weights)
            views = np.concatenate(albums)
            varied = (views - views.mean(0)).reshape(-1, views.shape[-1])
            photo = Whitening.fit(varied, mean.astype(np.float32), _PHOTO_SHRINKAGE)
        return type(self)(text, photo)

    def as_text(self, photos: Floats) -> Floats:
        """Photos carried across the gap between the modalities, to compare with whitened text."""
        return unit(product(photos - self.photo.mean, self.text.matrix))


def product(left: Floats, right: Floats) -> Floats:
    """By torch, so that numpy's own threads do not wake and compete with the encoder's."""
    return np.asarray((torch.from_numpy(left) @ torch.from_numpy(right)).numpy())
