"""The one way in for files and folders: each goes to the reader of its kind."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from fusion.ingest import limits
from fusion.ingest.archives import unpack
from fusion.ingest.folders import PHOTO_SUFFIXES, TEXT_SUFFIXES, Bundle, bundles, read_bundle
from fusion.ingest.json_files import read_json
from fusion.ingest.reading import Reading, Records
from fusion.ingest.tables import TableReader, formats
from fusion.ingest.tables.delimited import is_delimited, read_delimited
from fusion.ingest.tables.xml_rows import read_xml
from fusion.ingest.text import encodable
from fusion.reports import FusionError, Problem, Report

_LITTER = ("__macosx", "thumbs.db", "desktop.ini")
_ABOUT_THE_FILES = ("readme", "license", "licence")
_RESAVE = {
    ".xls": "XLSX or CSV",
    ".ods": "XLSX or CSV",
    ".numbers": "XLSX or CSV",
    ".doc": "PDF or text",
    ".docx": "PDF or text",
}


def read_paths(paths: Sequence[Path], reading: Reading) -> Records:
    """Every report in these files and folders, and a problem for whatever cannot be read."""
    records = _Import(reading).read(paths)
    return _relative_to(reading.boundary, "", records) if reading.boundary else records


class _Import:
    """Reads records first, so that the files which they mention are not reports as well."""

    def __init__(self, reading: Reading, in_archive: bool = False) -> None:
        self.reading = reading
        self.in_archive = in_archive
        self.mentioned: set[Path] = set()
        self.pdfs: list[Path] = []
        self.loose: list[Path] = []
        self.has_records = False

    def read(self, paths: Sequence[Path]) -> Records:
        files: dict[Path, Path] = {}
        for found in (found for path in paths for found in self._walk(path)):
            if isinstance(found, Problem):
                yield found
            else:
                files.setdefault(found.resolve(), found)
        with closing(TableReader(self.reading)) as tables:
            for path in files.values():
                yield from self._noted(_guarded(path, self._read_file(path, tables)))
            yield from self._noted(tables.finish())
        for path in self._unmentioned(self.pdfs):
            yield from _guarded(path, self._read_pdf(path))
        if self.has_records or self.pdfs:
            self.loose = [p for p in self.loose if p.stem.lower() not in _ABOUT_THE_FILES]
        for bundle in bundles(self._unmentioned(self.loose)):
            yield from _guarded((*bundle.texts, bundle.path)[0], self._read_bundle(bundle))

    def _walk(self, path: Path) -> Iterator[Path | Problem]:
        try:
            if not path.is_dir():
                yield self._checked(path)
                return
            found = list(self._files_under(path))
            yield from found or [Problem(str(path), "the folder holds no files")]
        except OSError as error:
            yield Problem(str(path), error.strerror or str(error))

    def _files_under(self, top: Path) -> Iterator[Path | Problem]:
        errors: list[OSError] = []
        for folder, subfolders, names in os.walk(top, onerror=errors.append):
            subfolders[:] = sorted(filter(_is_wanted, subfolders))
            yield from (self._checked(Path(folder, n)) for n in sorted(filter(_is_wanted, names)))
        yield from (Problem(error.filename, error.strerror or str(error)) for error in errors)

    def _checked(self, path: Path) -> Path | Problem:
        boundary = self.reading.boundary
        if not path.is_file():
            return Problem(
                str(path), "not a plain file" if path.exists() else "no such file or folder"
            )
        if boundary and not path.resolve().is_relative_to(boundary.resolve()):
            return Problem(str(path), "it leads outside the files that were given")
        return path

    def _read_file(self, path: Path, tables: TableReader) -> Records:
        suffix, columns = path.suffix.lower(), self.reading.columns
        if suffix == ".txt" and is_delimited(path, columns):
            suffix = ".csv"
        if suffix in PHOTO_SUFFIXES | TEXT_SUFFIXES | {".pdf"}:
            (self.pdfs if suffix == ".pdf" else self.loose).append(path)
            return
        limits.check_size(path, limits.MAX_FILE_BYTES)
        match suffix:
            case ".jsonl" | ".ndjson" | ".json":
                yield from read_json(path, self.reading, tables)
            case ".csv" | ".tsv" | ".tab":
                yield from tables.read([read_delimited(path, columns)])
            case ".xlsx" | ".xlsm":
                yield from tables.read(formats.read_workbook(path, columns))
            case ".parquet":
                yield from tables.read(formats.read_parquet(path))
            case ".xml":
                yield from tables.read([read_xml(path)])
            case ".mdb" | ".accdb":
                yield from tables.read(formats.read_access(path, self.reading.scratch))
            case ".zip":
                yield from self._read_archive(path)
            case _ if suffix in _RESAVE:
                raise FusionError(f"this kind of file is not read: save it as {_RESAVE[suffix]}")
            case _:
                raise FusionError("not a PDF, photo, text, table, JSON or ZIP file")

    def _read_archive(self, path: Path) -> Records:
        if self.in_archive:
            raise FusionError("an archive inside an archive is not opened: unpack it first")
        folder = Path(tempfile.mkdtemp(dir=self.reading.scratch)).resolve()
        yield from unpack(path, folder)
        inner = _Import(replace(self.reading, boundary=folder), in_archive=True)
        yield from _relative_to(folder, str(path), inner.read([folder]))

    def _read_pdf(self, path: Path) -> Records:
        from fusion.ingest.pdf import read_pdf

        yield from read_pdf(path, self.reading)

    def _read_bundle(self, bundle: Bundle) -> Records:
        yield read_bundle(bundle, self.reading)

    def _noted(self, records: Records) -> Records:
        for record in records:
            if isinstance(record, Report):
                self.has_records = True
                files = (record.document, *(photo.file for photo in record.photos))
                self.mentioned.update(filter(None, files))
            yield record

    def _unmentioned(self, paths: list[Path]) -> list[Path]:
        return [path for path in paths if path.resolve() not in self.mentioned]


def _is_wanted(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _LITTER


def _guarded(path: Path, records: Records) -> Records:
    """One file's failure becomes a problem, and the import goes on."""
    try:
        yield from records
    except FusionError as error:
        yield Problem(str(path), str(error))
    except OSError as error:
        yield Problem(str(path), error.strerror or str(error))
    except Exception as error:  # each format's library has its own errors for a damaged file
        yield Problem(str(path), f"it could not be read and may be damaged ({error!s:.200})")


def _relative_to(folder: Path, name: str, records: Records) -> Records:
    """Say where a problem lies by the user's own names, not by a temporary folder's."""
    for record in records:
        if isinstance(record, Problem) and record.where.startswith(str(folder)):
            where = (name + record.where.removeprefix(str(folder))).lstrip("" if name else os.sep)
            record = Problem(encodable(where) or "the upload", record.reason)
        yield record
