"""Long jobs. They belong to the server, so they outlive a closed tab and hold up no search."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeAlias

from fusion.ingest.pipeline import Imported
from fusion.library import Library
from fusion.reports import FusionError
from fusion.reports.wording import counted

Work: TypeAlias = Callable[["Job"], object]
"""What it returns is shown to the user."""

_REMEMBERED = 3


@dataclass
class Job:
    """Where a job is, or how it ended."""

    title: str
    stage: tuple[str, int, int | None] = ("Waiting for the job before it", 0, None)
    outcome: str = ""
    problems: list[str] = field(default_factory=list)
    stored: bool = False
    """Whether an import has all its reports in, so that only their vectors are still to come."""
    failed: bool = False
    finished: bool = False

    def progress(self, stage: str, done: int, total: int | None) -> None:
        """The job's `Progress`."""
        self.stage = (stage, done, total)

    def show(self, outcome: object) -> None:
        """Put this before the user, with its problems if it is an import's."""
        self.outcome = str(outcome)
        if isinstance(outcome, Imported):
            self.problems, self.stored = list(map(str, outcome.problems)), True


class Jobs:
    """Jobs run one at a time. An import resumes after a kill, so shutdown waits for none."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.warming = True
        self._jobs: list[Job] = []
        self._turn = threading.Lock()

    @property
    def recent(self) -> list[Job]:
        """All that are unfinished and the last few others, newest first."""
        newest = self._jobs[::-1]
        return [job for age, job in enumerate(newest) if age < _REMEMBERED or not job.finished]

    @property
    def running(self) -> list[Job]:
        """Those that are under way or waiting, oldest first."""
        return [job for job in self._jobs if not job.finished]

    @property
    def revision(self) -> int:
        """Goes up whenever the same search may give a better answer than before."""
        return sum(job.stored + job.finished for job in self._jobs) + self.library.model.loaded

    def start(self, title: str, work: Work) -> None:
        """Returns at once."""
        job = Job(title)
        self._jobs.append(job)
        threading.Thread(target=self._run, args=(job, work), daemon=True).start()

    def warm_up(self, then_encode: bool) -> None:
        """Load the model in the background, and then finish an interrupted import."""

        def prepare() -> None:
            try:
                with suppress(FusionError):  # the page shows it, as the model's `trouble`
                    self.library.warm_up()
                    if then_encode and not self._jobs and self.library.info().pending:
                        self.start("Finishing an import", self._finish_import)
            finally:
                self.warming = False

        threading.Thread(target=prepare, daemon=True).start()

    def _finish_import(self, job: Job) -> object:
        job.outcome, job.stored = f"{counted(self.library.info().pending, 'report')} stored", True
        outcome = self.library.add(progress=job.progress)
        return outcome if outcome.problems else f"{counted(outcome.encoded, 'report')} encoded"

    def _run(self, job: Job, work: Work) -> None:
        with self._turn:
            job.progress("Starting", 0, None)
            try:
                job.show(work(job))
            except FusionError as error:
                job.outcome, job.failed = str(error), True
            except Exception:
                logging.getLogger(__name__).exception("%s failed", job.title)
                job.outcome, job.failed = "It failed. The server's log says why.", True
            job.finished = True
