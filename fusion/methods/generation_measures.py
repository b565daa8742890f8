"""The LSN paper's two measures of generated keywords. Sets of words are boolean (m, words) rows."""

import numpy as np
from scipy.sparse import csr_array

from fusion.reports.arrays import Floats, Integers, Mask


def best_words(scores: Floats, sizes: Integers, given: Mask) -> Mask:
    """The `sizes` best words of each row, other than those that its query gave."""
    order = np.argsort(np.where(given, np.inf, -scores), axis=1, kind="stable")
    return np.asarray((order.argsort(axis=1) < sizes[:, None]) & ~given)


def ratio_of_correctness(generated: Mask, true: Mask) -> Floats:
    """RC: the share of the generated words that are true, for sets of equal size."""
    return np.asarray((generated & true).sum(axis=1) / generated.sum(axis=1), np.float32)


def context_score(generated: Mask, samples: csr_array) -> Floats:
    """CS: the mean product of two words' levels in `samples`, summed over pairs, for each word."""
    together = np.triu((samples.T @ samples).toarray(), 1) / samples.shape[0]
    pairs = (generated @ together * generated).sum(axis=1)
    return np.asarray(pairs / generated.sum(axis=1), np.float32)
