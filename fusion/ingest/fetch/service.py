"""The three kinds of download: reports' official PDFs, cases by number, and a range of dates."""

import calendar
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from fusion.ingest.fetch.catalogues import Carol, Enterprise, Page
from fusion.ingest.fetch.hosts import Hosts
from fusion.ingest.fetch.official import official_version
from fusion.ingest.fetch.shelf import Shelf
from fusion.ingest.fetch.web import Failed, Web, not_a
from fusion.ingest.files import read_paths
from fusion.ingest.ntsb import NTSB_NUMBER, split_number
from fusion.ingest.pdf import read_pdf
from fusion.ingest.reading import Reading, Records
from fusion.reports import FusionError, Problem, Report
from fusion.reports.progress import Progress, silent
from fusion.reports.wording import cause_of

KEY_VARIABLE = "NTSB_API_KEY"
FAILURES_IN_A_ROW = 5
MAX_PAGES = 20
"""A page holds 1,000 cases, and a month has a few hundred."""
_EARLIEST = date(1962, 1, 1)


class Ntsb:
    """Downloads, to be used in a `with` block that lasts until the reports are stored.

    The files stay in `folder` for a later run to resume from. They are removed when their run has
    been read to its end and the block is left without an error.
    """

    def __init__(
        self,
        folder: Path,
        key: str | None = None,
        hosts: Hosts | None = None,
        progress: Progress = silent,
    ) -> None:
        self._key = (key or "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise FusionError("the API key holds a space or an unusual character: copy it again")
        self._folder = folder
        self._hosts = hosts or Hosts.from_environment()
        self._progress = progress
        self._reports, self._cases, self._months = (
            Shelf(folder / name) for name in ("reports", "cases", "months")
        )
        self._completed: list[Shelf] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack, _disk_errors():
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(self._folder / "lock", timeout=0, thread_local=False))
            except Timeout:
                raise FusionError("another download into this library is running") from None
            for shelf in (self._reports, self._cases, self._months):
                shelf.drop_stale()
            self._web = stack.enter_context(closing(Web(self._hosts)))
            self._catalogue = Enterprise(self._web, self._key) if self._key else Carol(self._web)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self._resources:
            for shelf in [] if error_type else self._completed:
                shelf.clear()

    def official_reports(self, reports: Sequence[Report], reading: Reading) -> Records:
        """The PDF at each report's link, as a report with the same id and link."""
        steps = {}
        for report in reports:
            if self._hosts.locate(report.url):
                steps[report.id] = self._official(report, self._reports, reading)
            else:
                yield Problem(report.id, "not downloaded: it has no link to a report at the NTSB")
        yield from self._run("Downloading reports", steps, self._reports)

    def cases(self, numbers: Sequence[str], reading: Reading) -> Records:
        """One report for each NTSB number: the coded record, with the PDF's text and photos."""
        steps = {}
        for written in numbers:
            number = split_number(written.strip())[0]
            if NTSB_NUMBER.fullmatch(number):
                steps[number] = self._case(number, reading)
            else:
                yield Problem(repr(written[:40]), "not an NTSB number, such as CEN15FA316")
        yield from self._run("Downloading cases", steps, self._cases)

    def between(self, first: date, last: date, reading: Reading) -> Records:
        """The aviation cases of these days and those between, without their PDFs."""
        if first > last:
            raise FusionError(f"the range starts on {first}, which is after its end, {last}")
        # It may already be tomorrow in UTC, by which the API dates its cases.
        start, end = max(first, _EARLIEST), min(last, date.today() + timedelta(days=1))
        if start > end:
            raise FusionError(f"the NTSB's records run from {_EARLIEST.year} to today")
        steps = {}
        for days in months(start, end):
            label = "{} to {}".format(*days)
            ask = partial(self._catalogue.between, *days)
            steps[label] = self._listed(label, ask, self._months, reading)
        yield from self._run("Downloading months", steps, self._months)

    def _run(self, stage: str, steps: Mapping[str, Records], shelf: Shelf) -> Records:
        """Go on past a failure, unless there are so many that the service must be at fault."""
        failures = 0
        # Steps that stopped an earlier run go last, or the others would never have their turn.
        for done, label in enumerate(sorted(steps, key=shelf.has_failed)):
            self._progress(stage, done, len(steps))
            with _disk_errors():
                try:
                    yield from steps[label]
                    failures = 0
                except Failed as error:
                    shelf.note_failure(label)
                    failures += 1
                    yield Problem(label, str(error))
                    if failures == FAILURES_IN_A_ROW and done + 1 < len(steps):
                        raise FusionError(
                            f"stopped after {failures} downloads in a row failed, "
                            f"the last because {error}"
                        ) from None
        self._progress(stage, len(steps), len(steps))
        self._completed.append(shelf)

    def _official(self, wanted: Report, shelf: Shelf, reading: Reading) -> Records:
        def download() -> bytes:
            body = self._web.get(wanted.url)
            if b"%PDF-" not in body[:1024]:
                raise not_a("a PDF", body)
            return body

        path = shelf.path(wanted.id, ".pdf", wanted.url)
        shelf.fill(path, download)
        records = _named(wanted.id, path, read_pdf(path, reading))
        yield from [official_version(wanted, r) if isinstance(r, Report) else r for r in records]

    def _case(self, number: str, reading: Reading) -> Records:
        listed = self._listed(number, lambda _: self._catalogue.case(number), self._cases, reading)
        records = list(listed)
        problems = [record for record in records if isinstance(record, Problem)]
        case = next((r for r in records if isinstance(r, Report) and r.id == number), None)
        if not case:
            yield from problems or [Problem(number, "the NTSB lists no aviation case by it")]
            return
        yield from problems
        try:
            records = list(self._official(case, self._cases, reading))
        except Failed as error:
            records = [Problem(number, f"added without its PDF, because {error}")]
        except FusionError:
            yield case
            raise
        yield from records
        if not any(isinstance(record, Report) for record in records):
            yield case

    def _listed(
        self, label: str, ask: Callable[[str], Page], shelf: Shelf, reading: Reading
    ) -> Records:
        """The cases on every page of an answer. `ask` takes the page's marker."""

        def download() -> bytes:
            return json.dumps(ask(markers[-1])._asdict()).encode()

        markers = [""]
        while True:
            path = shelf.path(label, ".json", type(self._catalogue).__name__, markers[-1])
            shelf.fill(path, download)
            page = Page(**json.loads(path.read_bytes()))
            if page.cases:
                confined = replace(reading, boundary=path.parent, columns={})
                yield from _named(label, path, read_paths([path], confined))
            if not page.marker:
                return
            if page.marker in markers or len(markers) == MAX_PAGES:
                raise Failed("the NTSB's pages never came to an end, so cases may be missing")
            markers.append(page.marker)


def months(first: date, last: date) -> Iterator[tuple[date, date]]:
    """The range, cut where months end. A longer request tends to time out."""
    while first <= last:
        end = min(last, first.replace(day=calendar.monthrange(first.year, first.month)[1]))
        yield first, end
        first = end + timedelta(days=1)


def _named(label: str, path: Path, records: Records) -> Records:
    """Say where a problem lies by what the user asked for, not by the file that it came in."""
    for record in records:
        if isinstance(record, Problem):
            record = Problem(label + record.where.partition(path.name)[2], record.reason)
        yield record


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FusionError(f"downloads cannot be saved: {cause_of(error)}") from error
