"""An import whose reading and encoding run on Ray Data.

    workers: files -> records            workers: batches -> vectors
    driver:           records -> SQLite -> batches           vectors -> SQLite

The workers run the same `Job` and `Batch` as a local import does, and never open the database.
"""

from collections.abc import Callable
from pathlib import Path

from fusion.ingest.cluster.connection import connected
from fusion.ingest.cluster.workers import Site
from fusion.ingest.jobs import Runner
from fusion.ingest.pipeline import Import, Imported
from fusion.ingest.reading import Records

__all__ = ["import_on_ray"]


def import_on_ray(address: str, job: Import, read: Callable[[Path, Runner], Records]) -> Imported:
    """Both stages of the import. `read` is given a scratch folder and the cluster's runner."""
    with connected(address), job.store.scratch() as scratch:  # every machine shares the library
        from fusion.ingest.cluster.driver import Driver

        driver = Driver(Site(Path.cwd(), scratch, job.store.reports.folder), job.intake)
        job.store_all(read(scratch, driver.read))
        job.encode_pending(driver.encode)
    return job.outcome
