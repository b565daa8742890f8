"""A report or a query as one short unit row for each modality."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch

from fusion.models.hypergraph import facts
from fusion.models.space import product
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, Integers, Mask, unit
from fusion.reports.encoding import Kind
from fusion.reports.modalities import MODALITIES, Modality

WIDTHS: dict[Modality, int] = {"photo": 64, "text": 160, "facts": facts.WIDTH}
KINDS = ("report", "text", "photo", "facts", "nothing")
"""What a prediction rests on: a report's text, a query's words, or else photos, or else facts."""

_OPENING = 8
"""Passages. A long report tells what happened first, and then much that all reports share."""
_LEAST_TO_FIT = 500


class Source(NamedTuple):
    """The encoder's vectors (count, width) of photos and passages, and the coded facts."""

    photos: Floats
    passages: Floats
    facts: Mapping[str, str]

    @classmethod
    def of(cls, case: Case) -> Self:
        """Without the vector of the facts' prompt, which names the damage."""
        pieces, vectors = case.encoding.pieces, case.encoding.vectors
        photo = pieces["kind"] == Kind.PHOTO
        prose = np.flatnonzero(~photo & (pieces["kind"] != Kind.FACTS))[:_OPENING]
        wholes = vectors[photo & (pieces["end"] == 0)]
        return cls(wholes.astype(np.float32), vectors[prose].astype(np.float32), case.report.facts)


@dataclass(frozen=True)
class Features:
    """Rows (count, width) for each modality, zero where it is lacking.

    Photos without words also get a text row, carried across the gap between the modalities, so
    that they have neighbours in a library without photos.
    """

    rows: Mapping[Modality, Floats]
    kinds: Integers
    """Places in KINDS."""

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, which: Integers | Mask | slice) -> Self:
        return type(self)({m: self.rows[m][which] for m in MODALITIES}, self.kinds[which])

    @classmethod
    def concatenated(cls, batches: Sequence[Self]) -> Self:
        """One batch after another."""
        rows = {m: np.concatenate([batch.rows[m] for batch in batches]) for m in MODALITIES}
        return cls(rows, np.concatenate([batch.kinds for batch in batches]))

    def has(self, modality: Modality) -> Mask:
        """Which have a row of this modality."""
        return np.asarray(self.rows[modality].any(axis=1))


class Projection(NamedTuple):
    """From the encoder's space to a modality's few leading directions."""

    mean: Floats
    axes: Floats

    @classmethod
    def random(cls, width: int, modality: Modality) -> Self:
        """Keeps distances roughly, whatever the encoder."""
        axes = np.random.default_rng(0).standard_normal((width, WIDTHS[modality]), np.float32)
        return cls(np.zeros(width, np.float32), axes)

    def refit(self, rows: Floats, mean: Floats) -> Self:
        """Principal axes, half whitened so that the first few do not decide every neighbour."""
        variances, axes = torch.linalg.eigh(torch.cov(torch.from_numpy(rows).T))
        kept = min(self.axes.shape)
        scales = (variances[-kept:] / variances[-kept:].mean().clamp(min=1e-9) + 0.1) ** -0.25
        leading = np.zeros_like(self.axes)
        leading[:, :kept] = (axes[:, -kept:] * scales).flip(1).numpy()
        return type(self)(mean, leading)


class Projections(NamedTuple):
    """Fitted without labels, so that no predicted fact can enter the features."""

    photo: Projection
    text: Projection

    @classmethod
    def random(cls, width: int) -> Self:
        """For an encoder that nothing was fitted to."""
        return cls(Projection.random(width, "photo"), Projection.random(width, "text"))

    def refit(self, cases: Sequence[Case]) -> Self:
        """Fits each side that is still random, if there is enough to fit it to."""
        photo, text = self
        sources = list(map(Source.of, cases))
        means = np.array([s.passages.mean(0) for s in sources if len(s.passages)])
        if not text.mean.any() and len(means) >= _LEAST_TO_FIT:
            text = text.refit(means, means.mean(0))
        views = np.concatenate([case.encoding.of(Kind.PHOTO) for case in cases])
        if not photo.mean.any() and len(views) >= _LEAST_TO_FIT:
            albums = [source.photos.mean(0) for source in sources if len(source.photos)]
            photo = photo.refit(views, np.mean(albums, axis=0))
        return type(self)(photo, text)

    def __call__(self, sources: Sequence[Source], worded: str) -> Features:
        """`worded` is the kind of those that have passages."""
        photos, texts = np.zeros((2, len(sources), len(self.text.mean)), np.float32)
        coded = np.zeros((len(sources), facts.WIDTH), np.float32)
        for place, source in enumerate(sources):
            coded[place] = facts.coded(source.facts)
            if len(source.photos):
                photos[place] = texts[place] = source.photos.mean(0) - self.photo.mean
            if len(source.passages):
                texts[place] = source.passages.mean(0) - self.text.mean
        has_words = np.array([len(source.passages) for source in sources]) > 0
        kinds = np.select(
            [has_words, photos.any(axis=1), coded.any(axis=1)],
            [KINDS.index(kind) for kind in (worded, "photo", "facts")],
            KINDS.index("nothing"),
        )
        rows: dict[Modality, Floats] = {
            "photo": unit(product(photos, self.photo.axes)),
            "text": unit(product(texts, self.text.axes)),
            "facts": coded,
        }
        return Features(rows, kinds)
