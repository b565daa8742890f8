"""The encoder's raw vectors, in one row for each report so that they cannot slip out of line."""

from typing import Any

import numpy as np

from fusion.reports.encoding import PIECE, Encoding
from fusion.store.database import Database

_CURRENT = "SELECT report FROM encodings"


class EncodingTable:
    """A report is pending from when it is stored until its vectors are."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def __getitem__(self, number: int) -> Encoding:
        select = "SELECT width, pieces, vectors FROM encodings WHERE report = ?"
        [row] = self.database.rows(select, [number])
        return _encoding(*row)

    def pending(self) -> list[int]:
        """The reports that wait for vectors."""
        return self._numbers("NOT IN")

    def done(self) -> list[int]:
        """The reports that have their vectors."""
        return self._numbers("IN")

    def latest(self, id_: str) -> Encoding | None:
        """The vectors of this report or of an earlier version, most of which may still serve."""
        select = "SELECT width, pieces, vectors FROM encodings WHERE id = ?"
        return next((_encoding(*row) for row in self.database.rows(select, [id_])), None)

    def save(self, number: int, encoding: Encoding) -> None:
        """Nothing is kept if the report was changed or removed while it was being encoded."""
        vectors = encoding.vectors.astype("<f2")
        self.database.rows(
            "INSERT OR REPLACE INTO encodings SELECT id, number, ?, ?, ? FROM reports WHERE number = ?",
            [vectors.shape[1], encoding.pieces.tobytes(), vectors.tobytes(), number],
        )

    def rename(self, old: str, new: str) -> None:
        """Follow a report to its new id."""
        self.database.rows("UPDATE OR REPLACE encodings SET id = ? WHERE id = ?", [new, old])

    def delete(self, id_: str) -> None:
        """Forget a removed report's vectors."""
        self.database.rows("DELETE FROM encodings WHERE id = ?", [id_])

    def _numbers(self, relation: str) -> list[int]:
        select = f"SELECT number FROM reports WHERE number {relation} ({_CURRENT})"
        return sorted(row[0] for row in self.database.rows(select))


def _encoding(width: int, pieces: bytes, vectors: Any) -> Encoding:
    return Encoding(np.frombuffer(pieces, PIECE), np.frombuffer(vectors, "<f2").reshape(-1, width))
