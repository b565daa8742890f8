"""Rows kept on disk until all those of an occurrence have been seen."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from fusion.ingest.tables.cells import Values
from fusion.ingest.tables.shapes import Shape


@dataclass(frozen=True)
class Part:
    """A row, with the key of its occurrence and its rank among that one's aircraft."""

    key: str
    aircraft: str
    values: Values
    shape: Shape


class Staging:
    """Groups rows by key, in memory that does not grow with their number."""

    def __init__(self) -> None:
        # An empty name gives a file that SQLite deletes by itself. The page resumes a reader from
        # one worker thread after another, though never from two at once.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "CREATE TABLE rows (key TEXT, aircraft TEXT, content TEXT);"
            "CREATE INDEX by_key ON rows (key, aircraft)"
        )

    def add(self, part: Part) -> None:
        row = part.key, part.aircraft, json.dumps(part.values)
        self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", row)

    def groups(self) -> Iterator[list[Values]]:
        """Each key's rows, the first aircraft's first, in the order in which the keys came."""
        keys = self._database.execute("SELECT key FROM rows GROUP BY key ORDER BY min(rowid)")
        for key in keys:
            rows = self._database.execute(
                "SELECT content FROM rows WHERE key = ? ORDER BY aircraft, rowid", key
            )
            yield [json.loads(content) for (content,) in rows]

    def close(self) -> None:
        self._database.close()
