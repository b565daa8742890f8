"""The encoder's raw vectors, in one row for each report so that they cannot slip out of line."""

import hashlib
import json
from collections.abc import Iterator, Sequence

import numpy as np

from fusion.reports.encoding import PIECE, Encoding
from fusion.store.database import Database

_PAGE = 1000


class EncodingTable:
    """A report is pending from when it is stored until its vectors are."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def of(self, numbers: Sequence[int]) -> list[Encoding]:
        """The vectors of these reports, none of which may be pending."""
        select = (
            "SELECT width, pieces, vectors FROM json_each(?) CROSS JOIN encodings ON report = value"
        )
        rows = self.database.rows(select, [json.dumps(numbers)])
        with self.database.checked():  # a missing row would give each later report the next one's
            return [_encoding(*row) for _, row in zip(numbers, rows, strict=True)]

    def width(self) -> int | None:
        """The length of the vectors, if there are any."""
        width: int | None = self.database.value("SELECT width FROM encodings LIMIT 1")
        return width

    def count_pending(self) -> int:
        """How many reports wait for vectors."""
        return int(self.database.value("SELECT count(*) FROM pending"))

    def pending(self) -> Iterator[int]:
        """The reports that wait for vectors, by rising number. Any stored meanwhile are left."""
        select = "SELECT report FROM pending WHERE report > ? AND report <= ? ORDER BY 1 LIMIT ?"
        after, last = 0, self.database.value("SELECT max(report) FROM pending")
        while rows := self.database.rows(select, [after, last, _PAGE]):
            yield from (number for (number,) in rows)
            [after] = rows[-1]

    def stamps(self) -> dict[int, int]:
        """A digest of what was encoded for each report that is not pending, by rising number."""
        select = (
            "SELECT report, stamp FROM encodings "
            "WHERE report IN (SELECT number FROM reports) ORDER BY report"
        )
        return dict(self.database.rows(select))

    def latest(self, id_: str) -> Encoding | None:
        """The vectors of this report or of an earlier version, most of which may still serve."""
        select = "SELECT width, pieces, vectors FROM encodings WHERE id = ?"
        rows = self.database.rows(select, [id_])
        with self.database.checked():
            return next((_encoding(*row) for row in rows), None)

    def save(self, number: int, encoding: Encoding) -> None:
        """Nothing is kept if the report was changed or removed while it was being encoded."""
        pieces, vectors = encoding.pieces.tobytes(), encoding.vectors.astype("<f2")
        stamp = int.from_bytes(hashlib.sha256(pieces).digest()[:7])
        self.database.rows(
            "INSERT OR REPLACE INTO encodings "
            "SELECT id, number, ?, ?, ?, ? FROM reports WHERE number = ?",
            [stamp, vectors.shape[1], pieces, vectors.tobytes(), number],
        )

    def rename(self, old: str, new: str) -> None:
        """Follow a report to its new id."""
        self.database.rows("UPDATE OR REPLACE encodings SET id = ? WHERE id = ?", [new, old])

    def delete(self, id_: str) -> None:
        """Forget a removed report's vectors."""
        self.database.rows("DELETE FROM encodings WHERE id = ?", [id_])


def _encoding(width: int, pieces: bytes, vectors: bytes) -> Encoding:
    records = np.frombuffer(pieces, PIECE)
    return Encoding(records, np.frombuffer(vectors, "<f2").reshape(len(records), width))
