"""All that is worked out in advance from reports' raw vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from fusion.models.fused import Fusion
from fusion.models.shelf import PROSE, Shelf
from fusion.reports import Report
from fusion.reports.arrays import Floats, Halves, Integers, unit
from fusion.reports.encoding import Encoding, Kind

PASSAGES_TO_A_SECTION = 6


@dataclass(frozen=True)
class Profiles:
    """`fused` has a row for each report. Each other array has as many as its `..._counts` says.

    One embedding blurs a long report, so its sections and its photos get vectors of their own.
    """

    fused: Halves
    lengths: Floats
    """Of each piece's whitened vector, so that a search can whiten the query instead."""
    length_counts: Integers
    sections: Halves
    section_counts: Integers
    photos: Halves
    photo_counts: Integers

    @classmethod
    def of(cls, fusion: Fusion, reports: Sequence[Report], encodings: Sequence[Encoding]) -> Self:
        """The profiles of at least one report."""
        shelf = Shelf(encodings)
        white = fusion.whiten(shelf)
        fused = fusion.embed(reports, encodings, fusion.summarise(shelf, white))
        lengths = np.linalg.norm(white, axis=1).clip(min=1e-6)
        white /= lengths[:, None]
        prose = np.split(white[shelf.rows_of(*PROSE)], np.cumsum(shelf.counts(*PROSE))[:-1])
        sections = [_sections(passages) for passages in prose]
        return cls(
            fused.astype(np.float16),
            lengths,
            np.bincount(shelf.owners),
            np.concatenate(sections).astype(np.float16),
            np.array([len(rows) for rows in sections]),
            white[shelf.rows_of(Kind.PHOTO)].astype(np.float16),
            shelf.counts(Kind.PHOTO),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The reports of each part, in turn."""
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, reports: Integers) -> Self:
        if len(reports) == len(self.fused) and (np.diff(reports) == 1).all():
            return self
        arrays: list[Any] = [self.fused[reports]]
        for rows, counts, ends in self._ragged:
            chosen = counts[reports]
            shifts = np.repeat(ends[reports] - np.cumsum(chosen), chosen)
            arrays += [rows[shifts + np.arange(len(shifts))], chosen]
        return type(self)(*arrays)

    @cached_property
    def _ragged(self) -> list[tuple[Floats | Halves, Integers, Integers]]:
        """Each array that has counts, with them and with where each report's rows end."""
        pairs: list[tuple[Floats | Halves, Integers]] = [
            (self.lengths, self.length_counts),
            (self.sections, self.section_counts),
            (self.photos, self.photo_counts),
        ]
        return [(rows, counts, np.cumsum(counts)) for rows, counts in pairs]


def _sections(passages: Floats) -> Floats:
    if len(passages) <= 2 * PASSAGES_TO_A_SECTION:
        return passages[:0]
    return unit(np.add.reduceat(passages, np.arange(0, len(passages), PASSAGES_TO_A_SECTION)))
