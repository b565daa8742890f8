"""A library's folder."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from fusion.reports import FusionError
from fusion.store import database
from fusion.store.encodings import EncodingTable
from fusion.store.reports import ReportTable

_TRAINED = ("weights", "imputer", "hypergraph", "dplsc", "cca")


class Store:
    """`library.sqlite` and `files/` are the user's data. `derived/` may be deleted at any time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.derived = folder / "derived"
        self.weights = folder / "weights.safetensors"
        self.database = database.Database(folder / database.FILE_NAME)
        self.reports = ReportTable(self.database, folder / "files")
        self.encodings = EncodingTable(self.database)

    @classmethod
    def open(
        cls, folder: Path, encoder: tuple[str, str, str], fill: Callable[["Store"], None] | None
    ) -> "Store":
        """The library in this folder. A new one is made for `encoder`, and `fill`ed."""
        try:
            if not (folder / database.FILE_NAME).exists():
                folder.mkdir(parents=True, exist_ok=True)
                with FileLock(folder / ".lock"):
                    if not (folder / database.FILE_NAME).exists():
                        database.create(folder / database.FILE_NAME, encoder)
        except OSError as error:
            raise FusionError(f"No library can be made in {folder}: {error.strerror}.") from error
        store = cls(folder)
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
        [(name, revision, fingerprint)] = self.database.rows(select)
        return name, revision, fingerprint

    @property
    def trained(self) -> list[Path]:
        """The files of weights that training has left here."""
        return [path for name in _TRAINED if (path := self.folder / f"{name}.safetensors").exists()]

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
                for weights in self.trained:
                    weights.unlink()
            self.database.rows(
                "UPDATE library SET encoder = ?, encoder_revision = ?, encoder_fingerprint = ?",
                encoder,
            )

    def remove(self, name: str) -> str:
        """Delete a report with its vectors and files, and return its id."""
        with self.database.writing():
            number = self.reports.find(name)
            report = self.reports[number]
            self.reports.delete(number)
            self.encodings.delete(report.id)
        self.reports.sweep(report.files)
        return report.id
