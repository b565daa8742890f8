"""The real reports with the default encoder's vectors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import trange

from benchmarks.cache import default_encoder
from benchmarks.data import archive_sample, photo_set
from fusion.encoders.loader import Encoder
from fusion.encoders.pieces import ReportEncoder
from fusion.models.trials import Case
from fusion.reports import Photo, Report

FITTED = 18_000
"""Of the narratives, for shipped models that are then measured on the other 2,000."""
_BATCH = 200


def photo_cases(data: Path, encoder: Encoder | None = None) -> list[Case]:
    """photo_set's reports, each with all of its photos."""
    reports, figures = photo_set(data)
    albums = {r.id: [Photo(f.file, f.page) for f in figures if f.report == r.id] for r in reports}
    return encoded([replace(r, photos=tuple(albums[r.id])) for r in reports], encoder)


def archive_cases(data: Path) -> list[Case]:
    """The 20,000 sampled narratives. The first run is long, and resumes."""
    return encoded(archive_sample(data))


def encoded(reports: Sequence[Report], encoder: Encoder | None = None) -> list[Case]:
    """As an import would encode them."""
    pieces = ReportEncoder(encoder or default_encoder())
    cases: list[Case] = []
    for start in trange(0, len(reports), _BATCH, desc="Encoding", leave=False, disable=None):
        batch = reports[start : start + _BATCH]
        cases += map(Case, batch, pieces.encode(batch))
    return cases
