"""A report as the pieces that each get a vector."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mode

import numpy as np
from PIL.Image import Image

from fusion.encoders.loader import Encoder
from fusion.encoders.photos import load_photo
from fusion.reports import Photo, Report
from fusion.reports.arrays import Halves
from fusion.reports.encoding import PIECE, Encoding, Kind
from fusion.reports.registration import REGISTRATION

_PHOTOS_AT_ONCE = 32


def facts_prompt(report: Report) -> str:
    """The facts that a photo can show, worded like the captions that the encoder learned from.

    The encoder can read a tail number, so one that only the text gives is used too.
    """
    fact = report.facts.get
    state = {"Destroyed": "destroyed", "Substantial": "damaged"}.get(fact("damage", ""))
    mark = fact("registration") or mode(REGISTRATION.findall(report.text) or [""])
    aircraft = [state, fact("make"), fact("model"), fact("category", "aircraft"), mark]
    place = " ".join(filter(None, (fact("location"), fact("country"))))
    words = ["accident photo of a", *aircraft, place and f"in {place}", fact("date", "")[:4]]
    return " ".join(filter(None, words))


@dataclass(frozen=True)
class _Piece:
    kind: Kind
    start: int
    end: int
    content: str | Photo

    @property
    def digest(self) -> int:
        content = self.content if isinstance(self.content, str) else self.content.content
        data = content.encode() if isinstance(content, str) else content
        is_photo = bytes([self.kind is Kind.PHOTO])
        return int.from_bytes(hashlib.sha256(is_photo + data).digest()[:8])


class ReportEncoder:
    """Encodes no piece twice in a batch, and none that an earlier version of a report had."""

    def __init__(self, encoder: Encoder, open_photo: Callable[[Path], Image] = load_photo) -> None:
        self.encoder = encoder
        self.open_photo = open_photo

    def encode(self, reports: Sequence[Report], earlier: Sequence[Encoding] = ()) -> list[Encoding]:
        """An encoding for each report."""
        plans = [[(piece.digest, piece) for piece in self._pieces(report)] for report in reports]
        wanted = {digest: piece for plan in plans for digest, piece in plan}
        known: dict[int, Halves] = {}
        for encoding in earlier:
            known |= _by_digest(encoding)
        known |= self._encode({d: piece.content for d, piece in wanted.items() if d not in known})
        return [_assemble(plan, known) for plan in plans]

    def _pieces(self, report: Report) -> Iterator[_Piece]:
        yield _Piece(Kind.FACTS, 0, 0, facts_prompt(report))
        prose = {Kind.TITLE: report.title, Kind.CAUSE: report.cause, Kind.TEXT: report.text}
        for kind, text in prose.items():
            yield from (_Piece(kind, a, b, text[a:b]) for a, b in self.encoder.split(text))
        for position, photo in enumerate(report.photos):
            for start, end in self.encoder.split(photo.caption):
                yield _Piece(Kind.CAPTION, position, 0, photo.caption[start:end])
            yield _Piece(Kind.PHOTO, position, 0, photo)

    def _encode(self, contents: Mapping[int, str | Photo]) -> dict[int, Halves]:
        """Vectors (views, width) by digest. A text has one view."""
        texts = {d: text for d, text in contents.items() if isinstance(text, str)}
        photos = {d: photo for d, photo in contents.items() if isinstance(photo, Photo)}
        vectors = {
            digest: np.frombuffer(photo.vector, "<f2").reshape(-1, self.encoder.width)
            for digest, photo in photos.items()
            if not photo.file
        }
        if texts:
            encoded = self.encoder.encode_texts(list(texts.values()))[:, None]
            vectors.update(zip(texts, encoded.astype(np.float16), strict=True))
        files = ((digest, photo.file) for digest, photo in photos.items() if photo.file)
        while batch := dict(islice(files, _PHOTOS_AT_ONCE)):
            encoded = self.encoder.encode_photos([self.open_photo(file) for file in batch.values()])
            vectors.update(zip(batch, encoded.astype(np.float16), strict=True))
        return vectors


def _by_digest(encoding: Encoding) -> dict[int, Halves]:
    starts = np.flatnonzero((encoding.pieces["kind"] != Kind.PHOTO) | (encoding.pieces["end"] == 0))
    digests = encoding.pieces["digest"][starts].tolist()
    return dict(zip(digests, np.split(encoding.vectors, starts[1:]), strict=True))


def _assemble(plan: list[tuple[int, _Piece]], vectors: Mapping[int, Halves]) -> Encoding:
    pieces = [
        (piece.kind, piece.start, piece.end + view, digest)
        for digest, piece in plan
        for view in range(len(vectors[digest]))
    ]
    return Encoding(np.array(pieces, PIECE), np.concatenate([vectors[d] for d, _ in plan]))
