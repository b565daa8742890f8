"""Dense vectors for a hypernetwork's words, so that an index can search by what they generate."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fusion.reports.arrays import Floats, unit

_WHITENING = 0.9


def prominence(scores: Floats) -> Floats:
    """The root of each word's share of the score, which evens the noise of rare and common ones."""
    return unit(np.sqrt(scores))


@dataclass(frozen=True)
class WordVectors:
    """Each visual word stands for the terms that it generates, on their whitened principal axes.

    Unwhitened, a few broad topics would settle every comparison.
    """

    terms: Floats
    """(terms, width): the axes."""
    visual: Floats
    """(visual words, width)."""

    @classmethod
    def fit(cls, generated: Floats, typical: Floats, usual: Floats, width: int) -> Self:
        """From the term scores of each visual word, and rows of activations of the visual words.

        `typical` ones give the axes. `usual` ones tell nothing, and map to zero.
        """
        profiles = prominence(generated)
        _, spreads, axes = np.linalg.svd(
            (typical - typical.mean(axis=0)) @ profiles, full_matrices=False
        )
        scales = (spreads[:width] / (spreads[0] or 1) + 0.01) ** -_WHITENING
        terms = (axes[:width].T * scales).astype(np.float32)
        common = np.linalg.qr((usual @ profiles @ terms).T).Q[:, : terms.shape[1] // 4]
        terms -= terms @ common @ common.T
        return cls(terms, profiles @ terms)

    def of_terms(self, weights: Floats | csr_array) -> Floats:
        return unit(weights @ self.terms)

    def of_visual(self, activations: Floats) -> Floats:
        return unit(activations @ self.visual)
