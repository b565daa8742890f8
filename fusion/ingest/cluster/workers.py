"""What runs on the cluster's machines."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from fusion.encoders.identity import EncoderIdentity
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.pieces import ReportEncoder
from fusion.ingest.batches import Batch, Encoded
from fusion.ingest.identity import with_digest
from fusion.ingest.intake import sound_photos
from fusion.ingest.jobs import Job
from fusion.ingest.tables import Part
from fusion.reports import FusionError, Problem, Report

_RECORDS_TO_AN_ANSWER = 500
_RECORDS_LIKE_A_FILE = 50
_ATTEMPTS = 4

Examined: TypeAlias = list[tuple[Report | Problem | Part, dict[Path, Path]]]
"""What a job found, each with its `sound_photos`."""


@dataclass(frozen=True)
class Site:
    """The driver's folders."""

    working: Path
    scratch: Path
    """Its name is new, so a machine that has it shares the library and has no mere copy."""
    files: Path

    @contextmanager
    def attempt(self, name: str, *needed: Path) -> Iterator[None]:
        """Work that needs the library and these paths. Ray would try it again for ever."""
        for path in (self.scratch, *needed):
            if not (self.working / path).exists():
                raise FusionError(
                    f"{self.working / path} cannot be seen. The library and the files to add must "
                    "have the same paths on every machine."
                )
        tally = self.scratch / with_digest("attempts", name)
        with tally.open("ab") as marks:
            if marks.tell() >= _ATTEMPTS:
                raise FusionError(f"{_ATTEMPTS} workers have died on {name}.")
            marks.write(b"|")
        yield
        tally.unlink(missing_ok=True)


class Reader:
    """Runs jobs, and looks at the photos that they find."""

    def __init__(self, site: Site) -> None:
        self.site = site

    def __call__(self, job: Job) -> Iterator[Examined]:
        folder = self.site.scratch if job.path.is_absolute() else self.site.working
        with self.site.attempt(str(job.path), job.path), chdir(folder):
            answer: Examined = []
            size = 0
            for found in job.run():
                files = found.files if isinstance(found, Report) else []
                photos = found.photos if isinstance(found, Report) else ()
                answer.append((found, sound_photos(photos, self.site.files)))
                size += 1 + _RECORDS_LIKE_A_FILE * len(files)
                if size >= _RECORDS_TO_AN_ANSWER:
                    yield answer
                    answer, size = [], 0
            yield answer


class Vectoriser:
    """Loads the library's model once, from where this machine keeps it."""

    def __init__(self, site: Site, identity: EncoderIdentity) -> None:
        self.site = site
        self.loader = EncoderLoader(identity)

    def __call__(self, batch: Batch) -> Iterator[Encoded]:
        first = batch.reports[min(batch.reports)]
        with self.site.attempt(f"the batch that starts with {first.id}"):
            yield batch.encode(ReportEncoder(self.loader.get()))
