"""Visual words: a codebook by spherical k-means, in a whitened space."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fusion.reports.arrays import Floats, Integers, unit

_BLOCK = 2048
_DISCOUNT = 0.2
_STANDS_OUT = 0.5
"""A word is active where its cosine is this many deviations above the mean over all words."""


@dataclass(frozen=True)
class Codebook:
    """Unit `centres` (words, dimensions) in the space that `projection` (width, dimensions) gives.

    Vectors must be centred by the caller. Those of two modalities, each less its own mean, can then
    share one codebook.

    >>> vectors = np.random.default_rng(0).normal([[5, 0], [-5, 0]] * 50).astype(np.float32)
    >>> words, _ = Codebook.fit(vectors, words=2).nearest(vectors[:4], 1)
    >>> (words[:, 0] == words[0, 0]).tolist()
    [True, False, True, False]
    """

    projection: Floats
    centres: Floats

    @classmethod
    def fit(
        cls,
        vectors: Floats,
        words: int,
        dimensions: int = 256,
        whitening: float = 0.5,
        rounds: int = 5,
        seed: int = 0,
    ) -> Self:
        """`whitening` runs from 0, which keeps the axes' scales, to 1, which evens them."""
        if not 1 <= words <= len(vectors):
            raise ValueError(f"{len(vectors)} vectors cannot give {words} visual words.")
        variances, axes = np.linalg.eigh(vectors.T @ vectors / len(vectors))
        scales = (variances.clip(0) + variances.mean() / 10 + 1e-12) ** (-whitening / 2)
        projection = (axes * scales / scales.min())[:, ::-1][:, :dimensions].astype(np.float32)
        points = unit(vectors @ projection)
        centres = points[np.random.default_rng(seed).choice(len(points), words, replace=False)]
        for _ in range(rounds):
            nearest = np.concatenate([(b @ centres.T).argmax(axis=1) for b in _blocks(points)])
            ones = np.ones(len(points), np.float32)
            members = csr_array((ones, (nearest, np.arange(len(points)))), (words, len(points)))
            centres = unit(members @ points + 1e-6 * centres)  # an empty word stays where it is
        return cls(projection, centres)

    def cosines(self, vectors: Floats) -> Floats:
        """Of each vector to each word."""
        return unit(vectors @ self.projection) @ self.centres.T

    def nearest(self, vectors: Floats, count: int) -> tuple[Integers, Floats]:
        """Each vector's nearest words and its cosines to them, (n, count), in no order."""
        count = min(count, len(self.centres))
        words, cosines = [], []
        for block in _blocks(vectors):
            similar = self.cosines(block)
            words.append(np.argpartition(similar, -count, axis=1)[:, -count:].copy())
            cosines.append(np.take_along_axis(similar, words[-1], axis=1))
        return np.concatenate(words), np.concatenate(cosines)

    def histograms(self, patches: Floats, count: int = 1) -> csr_array:
        """For (photos, patches, width): how often each word is among a patch's `count` nearest."""
        words, _ = self.nearest(patches.reshape(-1, patches.shape[-1]), count)
        photos = np.repeat(np.arange(len(patches)), patches.shape[1] * words.shape[1])
        ones = np.ones(words.size, np.float32)
        return csr_array((ones, (photos, words.ravel())), (len(patches), len(self.centres)))

    def activations(self, groups: Sequence[Floats]) -> Floats:
        """A soft histogram of unit length for each (n, width) group of vectors; zeros if n is 0.

        It is the root of the sum, so that one vector's word is not drowned by many alike.
        """
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        total = np.zeros((len(groups), len(self.centres)), np.float32)
        for block, rows in zip(_blocks(np.concatenate(groups)), _blocks(owners), strict=True):
            similar = self.cosines(block)
            similar -= (similar.mean(axis=1) + _STANDS_OUT * similar.std(axis=1))[:, None]
            present, starts = np.unique(rows, return_index=True)
            total[present] += np.add.reduceat(unit(similar.clip(0)), starts)
        return unit(np.sqrt(total))

    def varied(self, scores: Floats, count: int) -> Floats:
        """Strengths, from 1 down, of `count` words that score well; the others get 0.

        Each word taken discounts those like it, or the background's many words would fill the list.
        """
        left, strengths = scores - scores.min(), np.zeros_like(scores)
        for _ in range(count):
            word = left.argmax()
            strengths[word] = left[word]
            left -= _DISCOUNT * left[word] * (self.centres @ self.centres[word]).clip(0)
            left[word] = 0
        above = (strengths - left.max()).clip(0)
        return np.asarray(above / (above.max() or 1))

    def directions(self, words: Integers) -> Floats:
        """Unit vectors of the original width that point to these words."""
        return unit(self.centres[words] @ self.projection.T)


def _blocks(rows: NDArray[Any]) -> list[NDArray[Any]]:
    return np.array_split(rows, len(rows) // _BLOCK + 1)
