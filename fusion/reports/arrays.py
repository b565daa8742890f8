"""Names for the arrays that pass between layers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Halves: TypeAlias = NDArray[np.float16]
Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]


def unit(rows: Floats) -> Floats:
    """The rows scaled to length one. A row of zeros stays as it is."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-12), np.float32)


def leading(scores: Floats, places: Integers, count: int) -> Integers:
    """The `count` of these places that score highest, in no order. Ties go to the first."""
    if len(places) <= count:
        return places
    own = scores[places]
    least = np.partition(own, -count)[-count]
    return np.concatenate([places[own > least], places[own == least]])[:count]
