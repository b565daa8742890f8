"""An import whose reading and encoding run on Ray Data.

    workers: files -> records            workers: batches -> vectors
    driver:           records -> SQLite -> batches           vectors -> SQLite

The workers run the same `Job` and `Batch` as a local import does, and never open the database.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

from fusion.ingest.cluster.connection import connected
from fusion.ingest.cluster.workers import Site
from fusion.ingest.jobs import Runner
from fusion.ingest.pipeline import Import, Imported
from fusion.ingest.reading import Records
from fusion.reports import FusionError

__all__ = ["import_on_ray"]


def import_on_ray(address: str, job: Import, read: Callable[[Path, Runner], Records]) -> Imported:
    """Both stages of the import. `read` is given a scratch folder and the cluster's runner."""
    with connected(address), _scratch_in(job.store.derived) as scratch:
        from fusion.ingest.cluster.driver import Driver

        driver = Driver(Site(Path.cwd(), Path(scratch), job.store.reports.folder), job.intake)
        job.store_all(read(Path(scratch), driver.read))
        job.encode_pending(driver.encode)
    return job.outcome


def _scratch_in(folder: Path) -> tempfile.TemporaryDirectory[str]:
    """Inside the library, the one place that every machine is known to share."""
    try:
        folder.mkdir(exist_ok=True)
        return tempfile.TemporaryDirectory(prefix="import-", dir=folder, ignore_cleanup_errors=True)
    except OSError as error:
        raise FusionError(f"The library cannot be written: {error.strerror}.") from error
