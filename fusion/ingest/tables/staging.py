"""Rows kept on disk until all those of an occurrence have been seen."""

import json
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from fusion.ingest.tables.cells import Values


class StagedRow(NamedTuple):
    where: str
    values: Values


class Staging:
    """Groups rows by key, in memory that does not grow with their number."""

    def __init__(self) -> None:
        # An empty name gives a file that SQLite deletes by itself. The page resumes a reader from
        # one worker thread after another, though never from two at once.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "CREATE TABLE rows (key TEXT, aircraft TEXT, place TEXT, content TEXT);"
            "CREATE INDEX by_key ON rows (key, aircraft)"
        )

    def add(self, key: str, aircraft: str, row: StagedRow) -> None:
        content = (key, aircraft, json.dumps(row.where), json.dumps(row.values))
        self._database.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", content)

    def groups(self) -> Iterator[list[StagedRow]]:
        """Each key's rows, the first aircraft's first, in the order in which the keys came."""
        keys = self._database.execute("SELECT key FROM rows GROUP BY key ORDER BY min(rowid)")
        for key in keys:
            rows = self._database.execute(
                "SELECT place, content FROM rows WHERE key = ? ORDER BY aircraft, rowid", key
            )
            yield [StagedRow(json.loads(place), json.loads(content)) for place, content in rows]

    def close(self) -> None:
        self._database.close()
