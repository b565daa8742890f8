"""A library's SQLite file: its format version, connections and transactions."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from fusion.reports import FusionError
from fusion.store import failures
from fusion.store.drafts import replacing

FORMAT = 1
FILE_NAME = "library.sqlite"
LOG_NAME = f"{FILE_NAME}-wal"
"""Holds the latest transactions while the library is open, and after a kill."""
_SECONDS_TO_WAIT_FOR_A_WRITER = 120
Result = TypeVar("Result")


def create(path: Path, encoder: tuple[str, str, str]) -> None:
    """Write an empty database, whole or not at all."""
    try:
        with replacing(path) as draft, closing(sqlite3.connect(draft)) as connection:
            connection.executescript((files("fusion.store") / "schema.sql").read_text())
            with connection:
                connection.execute("INSERT INTO library VALUES (?, ?, ?, 0)", encoder)
            connection.executescript(f"PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL")
    except sqlite3.DatabaseError as error:
        raise failures.explained(path, error) from error


class Database:
    """Any number of threads and processes may read while one writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.stat()
        self._local = threading.local()
        if not self._file.st_size:  # SQLite would take it for a new one, and delete its log
            raise failures.damaged(path, "it is empty")
        # Closing a connection that may write would move the log into a file that is refused.
        with self.checked(), closing(self._connect("ro" if self._has_log() else "rw")) as probe:
            self._check_format(*probe.execute("PRAGMA user_version").fetchone())

    def rows(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run one statement."""
        try:
            return self._connection.execute(statement, values).fetchall()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise failures.explained(self.path, error) from error

    def value(self, statement: str, values: Sequence[Any] = ()) -> Any:
        """The first column of the first row, if there is one."""
        return next((row[0] for row in self.rows(statement, values)), None)

    @contextmanager
    def checked(self) -> Iterator[None]:
        """For decoding rows, which fails only on damage that SQLite has not noticed."""
        try:
            yield
        except (sqlite3.DatabaseError, ValueError, LookupError, TypeError) as error:
            raise failures.explained(self.path, error) from error

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read inside sees the library at one moment."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Everything written inside is kept, or none of it."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            self._check_format(self.value("PRAGMA user_version"))  # a later release may be about
            before = connection.total_changes
            yield
            if connection.total_changes > before:
                self.rows("UPDATE library SET generation = generation + 1")

    @contextmanager
    def beside(self, job: Callable[[], Result]) -> Iterator[Future[Result]]:
        """The job runs in another thread while the block does, inside this one's transaction."""

        def share(connection: sqlite3.Connection) -> None:
            self._local.connection = connection

        with ThreadPoolExecutor(1, initializer=share, initargs=(self._connection,)) as thread:
            yield thread.submit(job)

    def check_file(self) -> None:
        """Otherwise old connections would write to a deleted file while new ones read another."""
        with suppress(OSError):
            if os.path.samestat(self.path.stat(), self._file):
                return
        raise FusionError(
            f"The library in {self.path.parent} was removed or replaced while it was open. "
            "Start AeroFusion again."
        )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if (current := getattr(self._local, "connection", None)) and current.in_transaction:
            yield current
            return
        self.check_file()
        self.rows(begin)
        connection = self._connection
        try:
            yield connection
            self.rows("COMMIT")
        finally:
            connection.rollback()

    def _check_format(self, found: int) -> None:
        if found > FORMAT:
            raise FusionError(
                f"{self.path.parent} is a library of format {found}, and this AeroFusion reads "
                f"format {FORMAT}. Upgrade AeroFusion to open it."
            )
        if found < 1:
            raise FusionError(f"{self.path} is not an AeroFusion library.")

    @property
    def _connection(self) -> sqlite3.Connection:
        known: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if not known or (isinstance(known, _Unshared) and not known.in_transaction):
            known = self._local.connection = self._connect("rw")
            self._local.closer = _Closer(known)
        return known

    def _connect(self, mode: str) -> sqlite3.Connection:
        self.check_file()
        try:
            return _open(self.path, f"mode={mode}", sqlite3.Connection)
        except sqlite3.OperationalError as error:
            if self._has_log() or not failures.is_unwritable(error):
                raise
            return _open(self.path, "mode=ro&immutable=1", _Unshared)

    def _has_log(self) -> bool:
        with suppress(FileNotFoundError):
            return self.path.with_name(LOG_NAME).stat().st_size > 0
        return False


@dataclass
class _Closer:
    """Goes with its thread. A connection refers to itself, and would wait for the collector."""

    connection: sqlite3.Connection

    def __del__(self) -> None:
        self.connection.close()


class _Unshared(sqlite3.Connection):
    """Reads on a read-only or full disk, where SQLite cannot make the files that readers share.

    It would notice no change, so it serves for one transaction.
    """


def _open(path: Path, options: str, kind: type[sqlite3.Connection]) -> sqlite3.Connection:
    address, patience = f"file:{quote(bytes(path))}?{options}", _SECONDS_TO_WAIT_FOR_A_WRITER
    with ExitStack() as on_failure:
        opened = sqlite3.connect(
            address, patience, isolation_level=None, check_same_thread=False, factory=kind, uri=True
        )
        on_failure.callback(opened.close)
        # This reads the file, so a connection that cannot work fails here.
        opened.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
        on_failure.pop_all()
    return opened
