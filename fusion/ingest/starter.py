"""The reports that the default library starts with, and their ready-made vectors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from safetensors.numpy import load_file

from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.ingest.jsonl import read_jsonl
from fusion.ingest.reading import Reading
from fusion.reports import Photo, Report
from fusion.reports.assets import ASSETS
from fusion.reports.encoding import PIECE, Encoding
from fusion.store.store import Store

STARTER = ASSETS / "starter"


def summaries() -> list[Report]:
    """The starter's reports, without their figures."""
    records = read_jsonl(STARTER / "reports.jsonl", Reading(STARTER))
    return [record for record in records if isinstance(record, Report)]


def starter() -> Iterator[tuple[Report, Encoding]]:
    """Each report with its figures, which are known by page and vector alone."""
    arrays = load_file(STARTER / "vectors.safetensors")
    for report in summaries():
        pieces = np.frombuffer(arrays[f"{report.id}/pieces"].tobytes(), PIECE)
        encoding = Encoding(pieces, arrays[f"{report.id}/vectors"])
        pages = arrays[f"{report.id}/pages"].tolist()
        figures = (figure(report, *shown) for shown in zip(pages, encoding.photos, strict=True))
        yield replace(report, photos=tuple(figures)), encoding


def figure(report: Report, page: int, views: np.ndarray) -> Photo:
    """A photo of the official report, of which only our vectors are shipped."""
    vector = views.astype("<f2").tobytes()
    return Photo(
        page=page, source=report.source, vector=vector, encoder=DEFAULT_ENCODER.fingerprint
    )


def fill(store: Store) -> None:
    """Put the starter into a new library."""
    for report, encoding in starter():
        store.encodings.save(store.reports.insert(report), encoding)
