"""Pending reports in batches that need nothing from the database to be encoded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from fusion.encoders.identity import ModelUnavailable
from fusion.encoders.pieces import ReportEncoder
from fusion.reports import FusionError, Problem, Report
from fusion.reports.encoding import Encoding
from fusion.store.store import Store

_CHARACTERS_TO_ENCODE_AT_ONCE = 30_000
_CHARACTERS_LIKE_A_PHOTO = 1000

Encoded: TypeAlias = dict[int, Encoding | Problem]
"""By the report's number."""


@dataclass(frozen=True)
class Batch:
    """Reports by number, and the vectors of their earlier versions."""

    reports: dict[int, Report] = field(default_factory=dict)
    earlier: list[Encoding] = field(default_factory=list)

    def encode(self, encoder: ReportEncoder) -> Encoded:
        """A stored photo that has gone bad costs only its own report."""
        try:
            encodings = encoder.encode(list(self.reports.values()), self.earlier)
        except ModelUnavailable:
            raise
        except FusionError as error:
            encoded: Encoded = {}
            for number, report in self.reports.items():
                if len(self.reports) > 1:
                    encoded |= Batch({number: report}, self.earlier).encode(encoder)
                else:
                    encoded[number] = Problem(report.id, f"a stored photo: {error}")
            return encoded
        return dict(zip(self.reports, encodings, strict=True))


BatchEncoder: TypeAlias = Callable[[Iterable[Batch]], Iterator[Encoded]]
"""Answers each batch, in any order, or raises `ModelUnavailable`."""


def pending_batches(store: Store) -> Iterator[Batch]:
    """Each takes a core a second or two, which is the most that a kill can lose."""
    batch, size = Batch(), 0
    for number in store.encodings.pending():
        if report := store.reports.get(number):
            batch.reports[number] = report
            batch.earlier.extend(filter(None, [store.encodings.latest(report.id)]))
            size += 300 + len(report.text) + _CHARACTERS_LIKE_A_PHOTO * len(report.photos)
        if size >= _CHARACTERS_TO_ENCODE_AT_ONCE:
            yield batch
            batch, size = Batch(), 0
    if batch.reports:
        yield batch
