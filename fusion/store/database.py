"""A library's SQLite file: its format version, connections and transactions."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from fusion.reports import FusionError
from fusion.store.files import replacing

FORMAT = 1
FILE_NAME = "library.sqlite"
_SECONDS_TO_WAIT_FOR_A_WRITER = 120


def create(path: Path, encoder: tuple[str, str, str]) -> None:
    """Write an empty database, whole or not at all."""
    with replacing(path) as draft, closing(sqlite3.connect(draft)) as connection:
        connection.executescript((files("fusion.store") / "schema.sql").read_text())
        with connection:
            connection.execute("INSERT INTO library VALUES (?, ?, ?, 0)", encoder)
        connection.executescript(f"PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL")


class Database:
    """Any number of threads and processes may read while one writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.stat()
        self._local = threading.local()
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise FusionError(
                f"{path.parent} is a library of format {found}, and this AeroFusion reads format "
                f"{FORMAT}. Upgrade AeroFusion to open it."
            )
        if found < 1:
            raise FusionError(f"{path} is not an AeroFusion library.")

    def rows(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run one statement."""
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise FusionError(f"The library {self.path} cannot be used: {error}.") from error

    def value(self, statement: str, values: Sequence[Any] = ()) -> Any:
        """The first column of the first row, if there is one."""
        return next((row[0] for row in self.rows(statement, values)), None)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read inside sees the library at one moment."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Everything written inside is kept, or none of it."""
        with self._transaction("BEGIN IMMEDIATE"):
            before = self._connection.total_changes
            yield
            if self._connection.total_changes > before:
                self.rows("UPDATE library SET generation = generation + 1")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self._check_file()
        self.rows(begin)
        try:
            yield
            self.rows("COMMIT")
        finally:
            self._connection.rollback()

    def _check_file(self) -> None:
        """Otherwise old connections would write to a deleted file while new ones read another."""
        with suppress(OSError):
            if os.path.samestat(self.path.stat(), self._file):
                return
        raise FusionError(
            f"The library in {self.path.parent} was removed or replaced while it was open. "
            "Start AeroFusion again."
        )

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._check_file()
            opened = sqlite3.connect(self.path, _SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None)
            opened.execute("PRAGMA foreign_keys = ON")
            self._local.connection = opened
        connection: sqlite3.Connection = self._local.connection
        return connection
