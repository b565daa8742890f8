"""What to tell the user when the disk or SQLite fails."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fusion.reports import FusionError
from fusion.reports.wording import cause_of

_UNWRITABLE = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """For a block that writes files in this library."""
    try:
        yield
    except OSError as error:
        raise _unwritable(folder, error) from error


def explained(database: Path, error: Exception) -> FusionError:
    """From an error of SQLite's, or one met in decoding what it gave."""
    if database.exists() and not os.access(database, os.R_OK):
        return FusionError(f"You have no permission to read {database}.")
    if is_unwritable(error):
        return _unwritable(database.parent, error)
    if _code(error) == sqlite3.SQLITE_BUSY:
        return FusionError(
            f"Another program keeps the library in {database.parent} locked. Let it finish or stop "
            "it, and try again."
        )
    if _code(error) in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG):
        return FusionError(f"The library {database} cannot be used: {error}.")
    return damaged(database, f"{error!s:.60}")


def damaged(database: Path, sign: str) -> FusionError:
    """No repair is tried, since it could destroy what an expert might still recover."""
    return FusionError(
        f"{database} is damaged ({sign}), and was left as it is. Restore the folder from a backup, "
        "or add the reports to a new --library."
    )


def is_unwritable(error: Exception) -> bool:
    """Whether SQLite's error is one that a full or read-only disk gives."""
    return _code(error) in _UNWRITABLE


def _unwritable(folder: Path, error: Exception) -> FusionError:
    return FusionError(
        f"The library in {folder} cannot be written ({cause_of(error)}). What was stored is kept: "
        "see that its disk has room and is not read-only, and try again."
    )


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
