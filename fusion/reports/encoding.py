"""A report as the encoder saw it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fusion.reports.arrays import Floats, Halves, Integers, Mask


class Kind(IntEnum):
    """What a vector stands for. The numbers are part of the library's format."""

    TITLE = 0
    FACTS = 1
    CAUSE = 2
    TEXT = 3
    CAPTION = 4
    PHOTO = 5


PIECE = np.dtype([("kind", "u1"), ("start", "<u4"), ("end", "<u4"), ("digest", "<u8")])
"""What one vector was made from, with a digest of that content.

A passage of the title, cause or text has its offsets there. A caption or photo has the photo's
position in `start`, and a photo its view in `end`.
"""


def are(pieces: NDArray[np.void], *kinds: Kind) -> Mask:
    """Which pieces are of these kinds."""
    return np.asarray(_table(kinds)[pieces["kind"]])


def wholes(pieces: NDArray[np.void], *kinds: Kind) -> Integers:
    """The rows of these kinds. A photo counts by its whole, not its regions."""
    chosen = are(pieces, *kinds)
    if Kind.PHOTO in kinds:
        chosen &= ~are(pieces, Kind.PHOTO) | (pieces["end"] == 0)
    return chosen.nonzero()[0]


@cache
def _table(kinds: tuple[Kind, ...]) -> Mask:
    return np.isin(range(len(Kind)), kinds)


@dataclass(frozen=True)
class Encoding:
    """One unit vector for each piece of a report."""

    pieces: NDArray[np.void]
    vectors: Halves

    def of(self, *kinds: Kind) -> Floats:
        """The vectors of these kinds, in order."""
        return self.vectors[are(self.pieces, *kinds)].astype(np.float32)

    @property
    def passages(self) -> Floats:
        """The vectors of the running text: cause, narrative and captions."""
        return self.of(Kind.CAUSE, Kind.TEXT, Kind.CAPTION)

    @property
    def photos(self) -> Floats:
        """The vectors (photos, views, width)."""
        views = self.pieces["end"][self.pieces["kind"] == Kind.PHOTO].max(initial=0) + 1
        return self.of(Kind.PHOTO).reshape(-1, views, self.vectors.shape[1])
