"""Reading as jobs that share nothing, so that they may run here or on other machines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from fusion.ingest.tables import Found
from fusion.reports import Problem
from fusion.reports.wording import why_unread


@dataclass(frozen=True)
class Job:
    """The reading of one file, or of the texts and photos of one report. It can be pickled."""

    path: Path
    read: Callable[[], Found]

    def run(self) -> Found:
        """One file's failure becomes a problem, and the import goes on."""
        try:
            yield from self.read()
        except Exception as error:  # each format's library has its own errors for a damaged file
            yield problem_with(self.path, error)


Runner: TypeAlias = Callable[[Iterable[Job]], Found]
"""Gives what the jobs find in the jobs' order, on which the merging of records depends."""


def in_turn(jobs: Iterable[Job]) -> Found:
    """Run the jobs in this process."""
    for job in jobs:
        yield from job.run()


def problem_with(path: Path, error: Exception) -> Problem:
    """Why a file was not read, in words for the user."""
    return Problem(str(path), why_unread(error))
