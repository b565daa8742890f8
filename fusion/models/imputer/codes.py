"""Each modality as a short vector, its point, in which zero is the average report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch

from fusion.models.imputer.facts import FactCode
from fusion.models.shelf import PROSE
from fusion.models.space import Space, product
from fusion.models.trials import Case
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Mask, unit
from fusion.reports.encoding import Kind

AXES = 256
_PASSAGES_FOR_AXES = 20_000


class Given(NamedTuple):
    """A query or a report, as the encoder gave it. What is None or empty is absent."""

    photo: Floats | None = None
    """The whole-photo vector, or a row for each of several photos."""
    text: Floats | None = None
    """A passage's vector, or a row for each of several."""
    facts: Mapping[str, str] | None = None

    @classmethod
    def of(cls, case: Case) -> Self:
        """All that a report has."""
        encoding = case.encoding
        return cls(encoding.photos[:, 0], encoding.of(Kind.TITLE, *PROSE), case.report.facts)


@dataclass(frozen=True)
class VectorCode:
    """The encoder's vectors, whitened as text is and cut to the axes along which text varies."""

    centre: Floats
    into: Floats
    origin: Floats
    back: Floats
    """A point is the vector `origin + point @ back` where reports are ranked."""

    def directions(self, rows: Floats) -> Floats:
        """A unit vector for each row."""
        if rows.shape[1] != len(self.centre):
            raise FusionError(
                f"The imputer reads vectors of {len(self.centre)} numbers, not {rows.shape[1]}: "
                "train the library for this encoder."
            )
        return unit(product(np.asarray(rows - self.centre, np.float32), self.into))

    def encode(self, groups: Sequence[Floats | None]) -> Floats:
        """A point for each group of rows: their mean direction, or zero if there are none."""
        sums = np.zeros((len(groups), self.into.shape[1]), np.float32)
        filled = {i: np.atleast_2d(g) for i, g in enumerate(groups) if g is not None and g.size}
        if filled:
            starts = np.cumsum([0, *map(len, filled.values())])[:-1]
            directions = self.directions(np.concatenate(list(filled.values())))
            sums[list(filled)] = np.add.reduceat(directions, starts)
        return as_points(sums)

    def decode(self, points: Floats) -> Floats:
        return self.origin + product(points, self.back)


class Codes(NamedTuple):
    """In the order of `MODALITIES`."""

    photo: VectorCode
    text: VectorCode
    facts: FactCode

    @classmethod
    def fit(cls, cases: Sequence[Case], space: Space, random: np.random.Generator) -> Self:
        """Photos take the axes of text, since there are too few to find their own."""
        given = [Given.of(case) for case in cases]
        texts = [rows for _, rows, _ in given if rows is not None and len(rows)]
        photos = [rows for rows, _, _ in given if rows is not None and len(rows)]
        prompts = [case.encoding.of(Kind.FACTS) for case in cases[::4]]
        sample = random.permutation(np.concatenate(texts + prompts))[:_PASSAGES_FOR_AXES]
        white = torch.from_numpy(unit(space.text(sample)))
        axes = torch.linalg.eigh(torch.cov(white.T)).eigenvectors.flip(1)[:, :AXES].numpy()
        into, per_entry = product(space.text.matrix, axes), axes.shape[1] ** -0.5

        centre = np.mean([rows.mean(0) for rows in texts], axis=0)
        length = float(np.linalg.norm(product(sample - centre, into), axis=1).mean())
        text = VectorCode(centre, into, space.text(centre[None])[0], length * per_entry * axes.T)

        centre = space.photo.mean
        if photos and not centre.any():
            centre = np.mean([rows.mean(0) for rows in photos], axis=0)
        if len(photos) > 1:
            projected = product(np.concatenate(photos) - centre, into)
            length = float(np.linalg.norm(projected, axis=1).mean())
        unwhitened = np.linalg.solve(space.text.matrix, axes).T
        photo = VectorCode(centre, into, centre, length * per_entry * unwhitened)
        return cls(photo, text, FactCode.fit([case.report.facts for case in cases]))

    def encode(self, batch: Sequence[Given]) -> tuple[list[Floats], Mask]:
        """The points of each modality, and which of them are present (n, modalities)."""
        points = [
            self.photo.encode([given.photo for given in batch]),
            self.text.encode([given.text for given in batch]),
            self.facts.encode([given.facts or {} for given in batch]),
        ]
        return points, np.stack([rows.any(axis=1) for rows in points], axis=1)


def as_points(rows: Floats) -> Floats:
    """The same directions, with entries of about 1."""
    return unit(rows) * np.float32(rows.shape[1] ** 0.5)
