"""An import: store the reports, then give vectors to every report that lacks them.

Each report is written in one transaction and its vectors in another. So it is found by words and
facts at once, a kill leaves nothing half-written, and any later import finishes the encoding.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from fusion.encoders.identity import ModelUnavailable
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.pieces import ReportEncoder
from fusion.ingest.intake import Intake
from fusion.ingest.merge import merge, same_occurrence
from fusion.reports import FusionError, Problem, Report
from fusion.reports.inference import with_inferred
from fusion.reports.progress import Progress
from fusion.reports.wording import counted
from fusion.store.store import Store

_REPORTS_TO_A_TRANSACTION = 1000
_SECONDS_BETWEEN_TRANSACTIONS = 1.0
_CHARACTERS_TO_ENCODE_AT_ONCE = 30_000
_CHARACTERS_LIKE_A_PHOTO = 1000


@dataclass
class Imported:
    """What an import did. The counts are of records."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    encoded: int = 0
    problems: list[Problem] = field(default_factory=list)

    def __str__(self) -> str:
        counts = f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged"
        return counts + (f", {len(self.problems):,} left out" if self.problems else "")


class Import:
    """One run of the pipeline."""

    def __init__(self, store: Store, loader: EncoderLoader, progress: Progress) -> None:
        self.store = store
        self.loader = loader
        self.progress = progress
        self.outcome = Imported()
        self._intake = Intake(store.reports.folder, loader.identity)
        self._seen: set[str] = set()
        self._replaced: set[Path] = set()
        self._updated: dict[str, tuple[Report, int]] = {}
        """What a report was before this import, and how many records have changed it since."""

    def store_all(self, records: Iterable[Report | Problem]) -> None:
        """Merge the records into the library."""
        done = 0
        try:
            for batch in self._batches(records):
                with self.store.database.writing():
                    for report, whole in batch:
                        self._store(report, whole)
                done += len(batch)
                self.progress("Reading reports", done, None)
        except OSError as error:
            raise FusionError(f"The library cannot be written: {error.strerror}.") from error
        finally:
            self.store.reports.sweep(self._replaced)

    def encode_pending(self) -> None:
        """Also those that an earlier import left. Without the model, they stay pending."""
        if not (pending := self.store.encodings.pending()):
            return
        try:
            encoder = ReportEncoder(self.loader.get(self.progress), self._intake.open_photo)
            self.progress("Encoding reports", 0, len(pending))
            for batch in self._work(pending):
                self._encode(encoder, batch)
                self.progress("Encoding reports", self.outcome.encoded, len(pending))
        except ModelUnavailable as error:
            waiting = f"{counted(len(pending), 'report')} stored, but found only by words and facts"
            self.outcome.problems.append(Problem(waiting, f"{error} Then import again."))

    def _batches(self, records: Iterable[Report | Problem]) -> Iterator[list[tuple[Report, bool]]]:
        """Reading and checking are slow, so they happen while the library is not locked."""
        batch: list[tuple[Report, bool]] = []
        due = time.monotonic() + _SECONDS_BETWEEN_TRANSACTIONS
        try:
            for record in records:
                if isinstance(record, Problem):
                    self.outcome.problems.append(record)
                    continue
                report, problems = self._intake.check(record)
                self.outcome.problems += problems
                if report:
                    batch.append((report, not problems))
                if len(batch) >= _REPORTS_TO_A_TRANSACTION or time.monotonic() > due:
                    yield batch
                    batch, due = [], time.monotonic() + _SECONDS_BETWEEN_TRANSACTIONS
        except FusionError as error:  # a download that ends early keeps what it brought
            self.outcome.problems.append(Problem("Stopped early", str(error)))
        yield batch

    def _store(self, record: Report, whole: bool) -> None:
        reports = self.store.reports
        named = {number: reports[number] for number in reports.named([record.id, *record.aliases])}
        olds = {number: old for number, old in named.items() if same_occurrence(old, record)}
        report = self._merged(list(olds.values()), record, whole)
        self._seen.add(report.id)
        self._intake.keep(report.files)
        if list(olds.values()) == [report]:
            self.outcome.unchanged += 1
            return
        for number, old in olds.items():
            reports.delete(number)
            self.store.encodings.rename(old.id, report.id)
            self._replaced.update(old.files)
        reports.insert(report)
        if olds:
            self._count_update(next(iter(olds.values())), report)
        else:
            self.outcome.added += 1

    def _count_update(self, old: Report, new: Report) -> None:
        """Sources that disagree may change a report and change it back, which is no update."""
        original, records = self._updated.pop(old.id, (old, 0))
        if new == original:
            self.outcome.updated -= records
            self.outcome.unchanged += records + 1
        else:
            self.outcome.updated += 1
            self._updated[new.id] = original, records + 1

    def _merged(self, olds: list[Report], record: Report, whole: bool) -> Report:
        """A record may show that two reports of the library are one."""
        if not olds:
            return with_inferred(merge(Report(record.id), record))
        known = olds[0]
        for other in olds[1:]:
            known = merge(known, other, keep_photos=True)
        repeated = known.id in self._seen
        if repeated and known.source == record.source and _texts_differ(known, record):
            reason = "it stands twice with different texts, and only the longer is kept"
            self.outcome.problems.append(Problem(record.id, reason))
            if len(record.text) < len(known.text):
                record = replace(record, text="")
        return with_inferred(merge(known, record, keep_photos=repeated or not whole))

    def _work(self, numbers: list[int]) -> Iterator[dict[int, Report]]:
        """Batches of a second or two each, which is the most that a kill can lose."""
        batch: dict[int, Report] = {}
        size = 0
        for number in numbers:
            if report := self.store.reports.get(number):
                batch[number] = report
                size += 300 + len(report.text) + _CHARACTERS_LIKE_A_PHOTO * len(report.photos)
            if size >= _CHARACTERS_TO_ENCODE_AT_ONCE:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _encode(self, encoder: ReportEncoder, batch: dict[int, Report]) -> None:
        earlier = filter(None, (self.store.encodings.latest(r.id) for r in batch.values()))
        try:
            encodings = encoder.encode(list(batch.values()), list(earlier))
        except ModelUnavailable:
            raise
        except FusionError as error:  # a stored photo has gone bad: find whose
            for number, report in batch.items():
                if len(batch) > 1:
                    self._encode(encoder, {number: report})
                else:
                    self.outcome.problems.append(Problem(report.id, f"a stored photo: {error}"))
            return
        with self.store.database.writing():
            for number, encoding in zip(batch, encodings, strict=True):
                self.store.encodings.save(number, encoding)
        self.outcome.encoded += len(batch)


def _texts_differ(one: Report, other: Report) -> bool:
    return bool(one.text and other.text and one.text != other.text)
