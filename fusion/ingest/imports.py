"""The sources of an import: files read here, files read on a cluster, and the NTSB."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path

from fusion.devices.record import recording
from fusion.ingest.cluster import import_on_ray
from fusion.ingest.files import read_paths
from fusion.ingest.jobs import Runner, in_turn
from fusion.ingest.pipeline import Import, Imported
from fusion.ingest.reading import Reading, Records
from fusion.reports import MODEL_WRITTEN, FusionError


def from_files(
    job: Import,
    paths: Sequence[Path],
    columns: Mapping[str, str],
    boundary: Path | None,
    ray: str | None,
) -> Imported:
    """As `Library.add` describes."""

    def read(scratch: Path, run: Runner = in_turn) -> Records:
        return read_paths(paths, Reading(scratch, boundary, columns), run)

    return _here(job, read) if ray is None else import_on_ray(ray, job, read)


def from_ntsb(
    job: Import, numbers: Sequence[str], between: tuple[date, date] | None, key: str | None
) -> Imported:
    """As `Library.fetch` describes."""
    from fusion.ingest.fetch import KEY_VARIABLE, Ntsb

    if numbers and between:
        raise FusionError("Give case numbers or a date range, not both.")
    key, reports = key or os.environ.get(KEY_VARIABLE), job.store.reports
    with Ntsb(job.store.folder / "downloads", key, progress=job.progress) as ntsb:

        def read(scratch: Path) -> Records:
            if numbers:
                return ntsb.cases(numbers, Reading(scratch))
            if between:
                return ntsb.between(*between, Reading(scratch))
            with job.store.database.reading():
                summarised = [reports[number] for number in reports.with_source(MODEL_WRITTEN)]
            return ntsb.official_reports(summarised, Reading(scratch))

        return _here(job, read)


def _here(job: Import, read: Callable[[Path], Records]) -> Imported:
    job.loader.retry()
    with job.store.scratch() as scratch:
        job.store_all(read(scratch))
    with recording(job.store.derived):
        job.encode_pending()
    return job.outcome
