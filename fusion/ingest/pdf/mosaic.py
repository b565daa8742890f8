"""Put together the pictures that a PDF stores as strips or tiles."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from PIL import Image

from fusion.ingest.pdf.layout import Box, Picture

_SLACK = 1.5
"""How many points apart two edges may be and still meet."""
_THIN = 40
"""A piece of fewer pixels than this across is never a picture by itself."""


def assemble(pieces: Sequence[Picture]) -> list[Picture]:
    """Stack the pieces into columns, then set the columns side by side."""
    return _join_along(0, _join_along(1, pieces))


def _join_along(axis: int, pieces: Sequence[Picture]) -> list[Picture]:
    """`axis` is 0 for left to right and 1 for top to bottom, as in a `Box` and a size."""
    runs: list[list[Picture]] = []
    ending_at: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
    for piece in sorted(pieces, key=lambda piece: piece.box[axis]):
        along, across = _cell(piece.box[axis], piece.box[1 - axis])
        cells = product(range(along - 1, along + 2), range(across - 1, across + 2))
        near = sorted(number for cell in cells for number in ending_at.get(cell, ()))
        number = next((n for n in near if _continues(axis, runs[n][-1], piece)), len(runs))
        if number == len(runs):
            runs.append([])
        else:
            ending_at[_end(axis, runs[number][-1])].remove(number)
        runs[number].append(piece)
        ending_at[_end(axis, piece)].add(number)
    return [_joined(axis, run) if len(run) > 1 else run[0] for run in runs]


def _cell(along: float, across: float) -> tuple[int, int]:
    """Corners that meet lie in the same or in neighbouring cells of this grid."""
    return int(along // _SLACK), int(across // _SLACK)


def _end(axis: int, piece: Picture) -> tuple[int, int]:
    return _cell(piece.box[axis + 2], piece.box[1 - axis])


def _continues(axis: int, first: Picture, second: Picture) -> bool:
    across = 1 - axis
    offsets = (
        first.box[axis + 2] - second.box[axis],
        first.box[across] - second.box[across],
        first.box[across + 2] - second.box[across + 2],
    )
    if max(map(abs, offsets)) > _SLACK or abs(first.size[across] - second.size[across]) > 2:
        return False
    return min(first.size[axis], second.size[axis]) < _THIN or _seamless(axis, first, second)


def _seamless(axis: int, first: Picture, second: Picture) -> bool:
    """Whether the pixels run on across the join, as those of two abutting photos do not."""
    rows = np.concatenate([_edge(axis, first.image, -4), _edge(axis, second.image, 0)])
    steps = np.abs(np.diff(rows, axis=0)).mean(axis=1)
    return bool(steps[3] < 3 * np.delete(steps, 3).max() + 6)


def _edge(axis: int, image: Image.Image, start: int) -> np.ndarray:
    """Four rows or columns of grey levels, each averaged down to 64 values."""
    box = [0, 0, *image.size]
    box[axis] = start % image.size[axis]
    box[axis + 2] = box[axis] + 4
    edge = image.crop(Box(*box)).convert("F")
    edge = edge if axis else edge.transpose(Image.Transpose.TRANSPOSE)
    return np.asarray(edge.resize((64, 4), Image.Resampling.BOX))


def _joined(axis: int, run: Sequence[Picture]) -> Picture:
    length = sum(piece.size[axis] for piece in run)
    breadth = min(piece.size[1 - axis] for piece in run)
    size = (breadth, length) if axis else (length, breadth)

    def decode() -> Image.Image:
        whole, offset = Image.new("RGB", size), 0
        for piece in run:
            whole.paste(piece.image, (0, offset) if axis else (offset, 0))
            offset += piece.size[axis]
        return whole

    return Picture(Box.around(piece.box for piece in run), size, decode)
