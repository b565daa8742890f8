"""The parts of a photo that get a vector of their own beside the whole."""

from typing import TypeAlias

Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the photo's width and height."""

_STARTS, _SIDE = (0, 2 / 7, 4 / 7), 3 / 7

VIEWS: tuple[Box, ...] = (
    (0, 0, 1, 1),
    *((left, top, left + _SIDE, top + _SIDE) for top in _STARTS for left in _STARTS),
)
"""The whole photo, then three rows of three overlapping regions."""
