"""A library's folder."""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock

from fusion.reports import FusionError
from fusion.store import database, drafts, failures, weights
from fusion.store.encodings import EncodingTable
from fusion.store.files import STORED_NAME
from fusion.store.reports import ReportTable

Doubt: TypeAlias = Callable[[Set[Path]], None]
"""Is told of files that may end up without a report, before they are copied in or let go."""

_TRAINED = [f"{name}.safetensors" for name in ("weights", "imputer", "hypergraph", "dplsc", "cca")]
_FILES = "files"
_DOUBTED = "doubted.txt"


class Store:
    """`library.sqlite` and `files/` are the user's data. `derived/` may be deleted at any time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.derived = folder / "derived"
        self.weights = folder / "weights.safetensors"
        self.database = database.Database(folder / database.FILE_NAME)
        self.reports = ReportTable(self.database, folder / _FILES)
        self.encodings = EncodingTable(self.database)

    @classmethod
    def open(
        cls, folder: Path, encoder: tuple[str, str, str], fill: Callable[["Store"], None] | None
    ) -> "Store":
        """The library in this folder, tidied after any kill. A new one is made and `fill`ed."""
        try:
            if not (folder / database.FILE_NAME).exists():
                _create(folder, encoder)
        except OSError as error:
            raise FusionError(f"No library can be made in {folder}: {error.strerror}.") from error
        store = cls(folder)
        drafts.clear(folder, store._sweep_after_a_kill)
        drafts.clear(store.derived)
        if fill and not store.generation:
            with store.database.writing():
                if not store.generation:
                    fill(store)
        return store

    @property
    def generation(self) -> int:
        """How many times the library has been written to."""
        return int(self.database.value("SELECT generation FROM library"))

    @property
    def encoder(self) -> tuple[str, str, str]:
        """The name, revision and fingerprint of the model that made the vectors."""
        select = "SELECT encoder, encoder_revision, encoder_fingerprint FROM library"
        with self.database.checked():
            [(name, revision, fingerprint)] = self.database.rows(select)
        return name, revision, fingerprint

    @property
    def trained(self) -> list[Path]:
        """The sound files of weights that training has left here."""
        return [path for name in _TRAINED if weights.is_sound(path := self.folder / name)]

    def touch(self) -> None:
        """Tell every reader to look again."""
        with self.database.writing():
            self.database.rows("UPDATE library SET generation = generation")

    def adopt_encoder(self, encoder: tuple[str, str, str]) -> None:
        """An empty library takes any model; another only its own, from a new place."""
        with self.database.writing():
            name, _, fingerprint = self.encoder
            if encoder[2] != fingerprint and len(self.reports):
                raise FusionError(
                    f"This library's vectors come from {name}, and cannot be compared with those "
                    f"of {encoder[0]}. Run `fusion export DIR`, and add DIR to a new --library."
                )
            if encoder[2] != fingerprint:
                with failures.writing_in(self.folder):
                    for trained in _TRAINED:
                        (self.folder / trained).unlink(missing_ok=True)
            self.database.rows(
                "UPDATE library SET encoder = ?, encoder_revision = ?, encoder_fingerprint = ?",
                encoder,
            )

    def check_encoder(self, fingerprint: str) -> None:
        """While the library was empty, another process may have given it another encoder."""
        name, _, current = self.encoder
        if current != fingerprint:
            raise FusionError(
                f"The library's encoder was changed to {name} while it was open. "
                "Start AeroFusion again."
            )

    def remove(self, name: str) -> str:
        """Delete a report with its vectors and files, and return its id."""
        with self.changing_files() as doubt, self.database.writing():
            number = self.reports.find(name)
            report = self.reports[number]
            doubt(set(report.files))
            self.reports.delete(number)
            self.encodings.delete(report.id)
        return report.id

    @contextmanager
    def scratch(self, settle: drafts.Settle | None = None) -> Iterator[Path]:
        """A folder for work in progress, which not even a kill leaves behind for long."""
        self.database.check_file()
        with failures.writing_in(self.folder), drafts.scratch(self.folder, settle) as folder:
            yield folder

    @contextmanager
    def changing_files(self) -> Iterator[Doubt]:
        """Doubted files that no report has are deleted at the end or, after a kill, the next start.

        No other file ever is, so a database restored from an old backup costs no later photo.
        """
        with self.scratch(self._sweep) as folder:

            def doubt(files: Set[Path]) -> None:
                if files:
                    with (folder / _DOUBTED).open("a", encoding="utf-8") as names:
                        names.writelines(f"{file.name}\n" for file in sorted(files))

            yield doubt

    def _sweep(self, draft: Path) -> None:
        if (draft / _DOUBTED).exists():
            with (draft / _DOUBTED).open(encoding="ascii", errors="replace") as names:
                self.reports.sweep(filter(STORED_NAME.fullmatch, map(str.strip, names)))

    def _sweep_after_a_kill(self, draft: Path) -> None:
        """Listing all the files is too slow for every start."""
        drafts.clear(self.reports.folder)
        self._sweep(draft)


def _create(folder: Path, encoder: tuple[str, str, str]) -> None:
    """Not among another library's remains: its log or weights would pass for this one's."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if (folder / database.FILE_NAME).exists():
            return
        has_files = any(STORED_NAME.fullmatch(file.name) for file in folder.glob(f"{_FILES}/*"))
        if has_files or any((folder / name).exists() for name in (database.LOG_NAME, *_TRAINED)):
            raise FusionError(
                f"The library in {folder} has lost its {database.FILE_NAME}. Put that back or, to "
                "start anew, move the whole folder away."
            )
        database.create(folder / database.FILE_NAME, encoder)
