"""Reports and queries as fused embeddings: an RRF part and an LSN part, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from fusion.methods.rrf import RRFNet
from fusion.models.keywords import Keywords
from fusion.models.shelf import PROSE, Shelf
from fusion.models.space import Space
from fusion.reports import Report
from fusion.reports.arrays import Floats, unit
from fusion.reports.encoding import Encoding, Kind

Side: TypeAlias = Literal["photo", "text"]

_SUMMARY_SHARES = {PROSE: 1.0, (Kind.TITLE,): 0.5, (Kind.FACTS,): 0.7, (Kind.PHOTO,): 0.3}


@dataclass(frozen=True)
class Probe:
    """Query vectors of one side, a row each, in every form that a report is compared with."""

    side: Side
    raw: Floats
    centred: Floats
    white: Floats
    """Beside whitened text."""
    likeness: Floats
    """Beside whitened photos."""
    rrf: Floats
    lsn: Floats


@dataclass(frozen=True)
class Fusion:
    """Without RRF its part is the summary itself, and without keywords the LSN part is empty."""

    space: Space
    rrf: RRFNet | None = None
    keywords: Keywords | None = None

    @property
    def width(self) -> int:
        """The length of the encoder's vectors, and of the RRF part."""
        return len(self.space.text.mean)

    def whiten(self, shelf: Shelf) -> Floats:
        """Every vector of the shelf whitened for its modality, but not scaled to unit length."""
        vectors, photo = shelf.vectors.float().numpy(), shelf.rows_of(Kind.PHOTO)
        white = self.space.text(vectors)
        white[photo] = self.space.photo(vectors[photo])
        return white

    def summarise(self, shelf: Shelf, white: Floats) -> Floats:
        """One unit vector for each report, from its text, title, facts and photos: RRF's input."""
        white, photo = unit(white), shelf.rows_of(Kind.PHOTO)
        white[photo] = self.space.as_text(shelf.vectors[photo].float().numpy())
        parts = (
            share * unit(shelf.sums(white, *kinds)) for kinds, share in _SUMMARY_SHARES.items()
        )
        return unit(np.sum(list(parts), axis=0))

    def dense(self, summaries: Floats) -> Floats:
        """The RRF part of each report's fused embedding."""
        return self.rrf.text.embed(summaries) if self.rrf else summaries

    def embed(
        self, reports: Sequence[Report], encodings: Sequence[Encoding], summaries: Floats
    ) -> Floats:
        """The fused embedding of each report."""
        dense = self.dense(summaries)
        if not self.keywords:
            return dense
        return np.hstack([dense, self.keywords.embed_report(*keyword_inputs(reports, encodings))])

    def probe_photos(self, views: Floats) -> Probe:
        """Query photos, given as (photos, views, width)."""
        raw = np.ascontiguousarray(views[:, 0])
        white = self.space.as_text(raw)
        rrf = self.rrf.image.embed(white) if self.rrf else white
        lsn: list[Any] = [
            self.keywords.embed_photos(photo[None]) if self.keywords else [] for photo in views
        ]
        centred, likeness = raw - self.space.photo.mean, unit(self.space.photo(raw))
        return Probe("photo", raw, centred, white, likeness, rrf, np.array(lsn, np.float32))

    def probe_texts(self, texts: Sequence[str], raw: Floats, with_lsn: bool = True) -> Probe:
        """Query passages and their vectors. The LSN part is the slowest, and may be left zero."""
        white = unit(self.space.text(raw))
        rrf = self.rrf.text.embed(white) if self.rrf else white
        lsn = np.zeros((len(raw), self.keywords.width if self.keywords else 0), np.float32)
        if self.keywords and with_lsn:
            lsn[:] = list(map(self.keywords.embed_text, texts))
        return Probe("text", raw, raw - self.space.text.mean, white, white, rrf, lsn)


def keyword_inputs(
    reports: Sequence[Report], encodings: Sequence[Encoding]
) -> tuple[list[str], list[Floats], list[Floats]]:
    """Each report's prose, the vectors of that prose in the same order, and those of its photos."""
    texts = [f"{report.title}\n{report.cause}\n{report.text}" for report in reports]
    passages = [encoding.of(Kind.TITLE, Kind.CAUSE, Kind.TEXT) for encoding in encodings]
    return texts, passages, [encoding.photos for encoding in encodings]
