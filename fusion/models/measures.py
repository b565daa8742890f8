"""What the methods' answers are judged by."""

import numpy as np

from fusion.reports.arrays import Floats, Integers


def middle_ranks(scores: Floats, right: Integers) -> Floats:
    """The rank of each row's right column, from 1, taking the middle of any tie."""
    own = scores[np.arange(len(scores)), right, None]
    return np.asarray((scores > own).sum(axis=1) + ((scores == own).sum(axis=1) + 1) / 2)


def clearly_positive(gains: Floats, errors: float = 1.0) -> bool:
    """Whether the mean is more than so many standard errors above zero."""
    return bool(gains.mean() > errors * gains.std() / len(gains) ** 0.5)
