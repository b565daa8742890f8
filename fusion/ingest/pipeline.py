"""An import: store the reports, then give vectors to every report that lacks them.

Each report is written in one transaction and its vectors in another. So it is found by words and
facts at once, a kill leaves nothing half-written, and any later import finishes the encoding.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from fusion.encoders.identity import ModelUnavailable
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.pieces import ReportEncoder
from fusion.ingest.batches import Batch, BatchEncoder, Encoded, pending_batches
from fusion.ingest.intake import Checked, Intake
from fusion.ingest.ledger import Ledger
from fusion.ingest.merge import merge, same_occurrence
from fusion.reports import FusionError, Problem, Report
from fusion.reports.inference import with_inferred
from fusion.reports.progress import Progress
from fusion.reports.wording import counted
from fusion.store.store import Doubt, Store

_REPORTS_TO_A_TRANSACTION = 1000
_SECONDS_BETWEEN_TRANSACTIONS = 1.0
_PROBLEMS_LISTED = 10_000


@dataclass
class Imported:
    """What an import did. The counts are of records."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    encoded: int = 0
    problems: list[Problem] = field(default_factory=list)
    unlisted: int = 0
    """The problems that came after the list was full."""

    def note(self, *problems: Problem) -> None:
        """List these, unless so many have come that they are only counted."""
        room = max(0, _PROBLEMS_LISTED - len(self.problems))
        self.problems += problems[:room]
        self.unlisted += len(problems[room:])

    def __str__(self) -> str:
        counts = f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged"
        if self.problems:
            counts += f", {len(self.problems) + self.unlisted:,} left out"
        return counts + (f" ({len(self.problems):,} of them listed)" if self.unlisted else "")


class Import:
    """One run of the pipeline. `stored` hears the outcome so far once all records are in."""

    def __init__(
        self,
        store: Store,
        loader: EncoderLoader,
        progress: Progress,
        stored: Callable[[Imported], None] | None = None,
    ) -> None:
        self.store = store
        self.loader = loader
        self.progress = progress
        self.stored = stored
        self.outcome = Imported()
        self.intake = Intake(store.reports.folder, loader.identity)

    def store_all(self, records: Iterable[Report | Problem]) -> None:
        """Merge the records into the library."""
        done = 0
        with self.store.changing_files() as doubt, closing(Ledger()) as ledger:
            try:
                for transaction in self._transactions(records):
                    with self.store.database.writing():
                        self.store.check_encoder(self.loader.identity.fingerprint)
                        for checked in transaction:
                            self._store(checked, ledger, doubt)
                    done += len(transaction)
                    self.progress("Reading reports", done, None)
            except sqlite3.OperationalError as error:  # in the ledger, or among staged rows
                raise FusionError(f"The import's temporary files failed: {error}.") from error
        if self.stored:
            self.stored(self.outcome)

    def encode_pending(self, encode: BatchEncoder | None = None) -> None:
        """Also those that an earlier import left. Without the model, they stay pending."""
        if not (total := self.store.encodings.count_pending()):
            return
        self.progress("Encoding reports", 0, total)
        try:
            for encoded in (encode or self._encode_here)(pending_batches(self.store)):
                self._save(encoded)
                self.progress("Encoding reports", self.outcome.encoded, total)
        except ModelUnavailable as error:
            left = counted(total - self.outcome.encoded, "report")
            waiting = f"{left} stored, but found only by words and facts"
            self.outcome.problems.append(Problem(waiting, f"{error} Then import again."))

    def _transactions(self, records: Iterable[Report | Problem]) -> Iterator[list[Checked]]:
        """Reading and checking are slow, so they happen while the library is not locked."""
        ready: list[Checked] = []
        due = time.monotonic() + _SECONDS_BETWEEN_TRANSACTIONS
        try:
            for record in records:
                if isinstance(record, Problem):
                    self.outcome.note(record)
                    continue
                checked, problems = self.intake.check(record)
                self.outcome.note(*problems)
                if checked:
                    ready.append(checked)
                if len(ready) >= _REPORTS_TO_A_TRANSACTION or time.monotonic() > due:
                    yield ready
                    ready, due = [], time.monotonic() + _SECONDS_BETWEEN_TRANSACTIONS
        except FusionError as error:  # a download that ends early keeps what it brought
            self.outcome.problems.append(Problem("Stopped early", str(error)))
        yield ready

    def _store(self, checked: Checked, ledger: Ledger, doubt: Doubt) -> None:
        reports, record = self.store.reports, checked.report
        named = {number: reports[number] for number in reports.named([record.id, *record.aliases])}
        olds = {number: old for number, old in named.items() if same_occurrence(old, record)}
        report = self._merged(list(olds.values()), checked, ledger)
        ledger.note_seen(report.id)
        doubt({file for old in olds.values() for file in old.files} ^ set(report.files))
        checked.keep(report.files)
        if list(olds.values()) == [report]:
            self.outcome.unchanged += 1
            return
        for number, old in olds.items():
            reports.delete(number)
            self.store.encodings.rename(old.id, report.id)
        reports.insert(report)
        if not olds:
            self.outcome.added += 1
        elif undone := ledger.note_change(next(iter(olds.values())), report):
            # Sources that disagree may change a report and change it back, which is no update.
            self.outcome.updated -= undone
            self.outcome.unchanged += undone + 1
        else:
            self.outcome.updated += 1

    def _merged(self, olds: list[Report], checked: Checked, ledger: Ledger) -> Report:
        """A record may show that two reports of the library are one."""
        record = checked.report
        if not olds:
            return with_inferred(merge(Report(record.id), record))
        known = olds[0]
        for other in olds[1:]:
            known = merge(known, other, keep_photos=True)
        repeated = ledger.has_seen(known.id)
        if repeated and known.source == record.source and _texts_differ(known, record):
            reason = "it stands twice with different texts, and only the longer is kept"
            self.outcome.note(Problem(record.id, reason))
            if len(record.text) < len(known.text):
                record = replace(record, text="")
        return with_inferred(merge(known, record, keep_photos=repeated or not checked.whole))

    def _encode_here(self, batches: Iterable[Batch]) -> Iterator[Encoded]:
        encoder = ReportEncoder(self.loader.get(self.progress), self.intake.open_photo)
        return (batch.encode(encoder) for batch in batches)

    def _save(self, encoded: Encoded) -> None:
        with self.store.database.writing():
            self.store.check_encoder(self.loader.identity.fingerprint)
            for number, result in encoded.items():
                if not isinstance(result, Problem):
                    self.store.encodings.save(number, result)
                    self.outcome.encoded += 1
                elif self.store.reports.get(number):  # or its photos were removed with it meanwhile
                    self.outcome.note(result)


def _texts_differ(one: Report, other: Report) -> bool:
    return bool(one.text and other.text and one.text != other.text)
