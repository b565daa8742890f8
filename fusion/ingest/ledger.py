"""What an import has done so far, kept on disk so that its memory does not grow."""

import pickle
import sqlite3

from fusion.reports import Report


class Ledger:
    """The ids that an import has met, and the reports that it has replaced."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # a file that SQLite deletes by itself
        self._database.executescript(
            "CREATE TABLE seen (id TEXT PRIMARY KEY) WITHOUT ROWID;"
            "CREATE TABLE originals (id TEXT PRIMARY KEY, report BLOB, records INTEGER)"
        )

    def note_seen(self, id_: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO seen VALUES (?)", [id_])

    def has_seen(self, id_: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM seen WHERE id = ?", [id_]).fetchall())

    def note_change(self, old: Report, new: Report) -> int:
        """If `new` is the report as the import found it, how many records changed it in vain."""
        take = "DELETE FROM originals WHERE id = ? RETURNING report, records"
        noted = self._database.execute(take, [old.id]).fetchall()
        original, records = (pickle.loads(noted[0][0]), noted[0][1]) if noted else (old, 0)
        if new == original:
            return records
        values = new.id, pickle.dumps(original), records + 1
        self._database.execute("INSERT OR REPLACE INTO originals VALUES (?, ?, ?)", values)
        return 0

    def close(self) -> None:
        self._database.close()
