"""The one way in for files and folders: each goes to the reader of its kind."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fusion.ingest import limits
from fusion.ingest.archives import unpack
from fusion.ingest.folders import PHOTO_SUFFIXES, TEXT_SUFFIXES, bundles, read_bundle
from fusion.ingest.jobs import Job, Runner, in_turn, problem_with
from fusion.ingest.json_files import read_json
from fusion.ingest.reading import Reading, Records
from fusion.ingest.tables import Found, assembled, formats, read_tables
from fusion.ingest.tables.delimited import is_delimited, read_delimited
from fusion.ingest.tables.xml_rows import read_xml
from fusion.ingest.text import encodable
from fusion.reports import FusionError, Problem, Report
from fusion.reports.wording import cause_of
from fusion.store import database

_LITTER = ("__macosx", "thumbs.db", "desktop.ini")
_ABOUT_THE_FILES = ("readme", "license", "licence")
_RESAVE = {
    ".xls": "XLSX or CSV",
    ".ods": "XLSX or CSV",
    ".numbers": "XLSX or CSV",
    ".doc": "PDF or text",
    ".docx": "PDF or text",
}


def read_paths(paths: Sequence[Path], reading: Reading, run: Runner = in_turn) -> Records:
    """Every report in these files and folders, and a problem for whatever cannot be read."""
    records = _Import(reading, run).read(paths)
    return _relative_to(reading.boundary, "", records) if reading.boundary else records


class _Import:
    """Reads records first, so that the files which they mention are not reports as well."""

    def __init__(self, reading: Reading, run: Runner, in_archive: bool = False) -> None:
        self.reading = reading
        self.run = run
        self.in_archive = in_archive
        self.unread: dict[Path, Path] = {}
        """The files that have been neither read nor mentioned, by their resolved paths."""
        self.has_records = False

    def read(self, paths: Sequence[Path]) -> Records:
        for found in (found for path in paths for found in self._walk(path)):
            if isinstance(found, Problem):
                yield found
            else:
                self.unread.setdefault(found.resolve(), found)
        has_pdfs = any(map(_is_pdf, self.unread.values()))
        jobs = []
        for resolved, path in list(self.unread.items()):
            try:
                if not _holds_records(path, self.reading):
                    continue
                jobs.append(Job(path, partial(_read_file, path, self.reading, self.in_archive)))
            except Exception as error:
                yield problem_with(path, error)
            del self.unread[resolved]
        yield from self._noted(assembled(self.run(jobs)))
        yield from assembled(self.run(self._other_jobs(self.has_records or has_pdfs)))

    def _other_jobs(self, has_reports: bool) -> Iterator[Job]:
        loose = []
        for path in self.unread.values():
            if _is_pdf(path):
                yield Job(path, partial(_read_pdf, path, self.reading))
            elif not (has_reports and path.stem.lower() in _ABOUT_THE_FILES):
                loose.append(path)
        for bundle in bundles(loose):
            yield Job((*bundle.texts, bundle.path)[0], partial(read_bundle, bundle, self.reading))

    def _walk(self, path: Path) -> Iterator[Path | Problem]:
        try:
            if not path.is_dir():
                yield self._checked(path)
                return
            found = list(self._files_under(path))
            yield from found or [Problem(str(path), "the folder holds no files")]
        except OSError as error:
            yield Problem(str(path), cause_of(error))

    def _files_under(self, top: Path) -> Iterator[Path | Problem]:
        errors: list[OSError] = []
        for folder, subfolders, names in os.walk(top, onerror=errors.append):
            if database.FILE_NAME in names:  # or its photos would come back as reports
                subfolders.clear()
                yield Problem(folder, "a library is not read as files: add an export of it")
                continue
            subfolders[:] = sorted(filter(_is_wanted, subfolders))
            yield from (self._checked(Path(folder, n)) for n in sorted(filter(_is_wanted, names)))
            for link in filter(Path.is_symlink, (Path(folder, name) for name in subfolders)):
                yield Problem(str(link), "a link to a folder is not followed: add it by name")
            try:
                limits.check_depth(len(Path(folder).relative_to(top).parts) + bool(subfolders))
            except FusionError as error:
                subfolders.clear()
                yield Problem(folder, str(error))
        yield from (Problem(error.filename, cause_of(error)) for error in errors)

    def _checked(self, path: Path) -> Path | Problem:
        boundary = self.reading.boundary
        if not path.is_file():
            return Problem(
                str(path), "not a plain file" if path.exists() else "no such file or folder"
            )
        if boundary and not path.resolve().is_relative_to(boundary.resolve()):
            return Problem(str(path), "it leads outside the files that were given")
        return path

    def _noted(self, records: Records) -> Records:
        for record in records:
            if isinstance(record, Report):
                self.has_records = True
                for file in record.files:
                    self.unread.pop(file, None)
            yield record


def _is_wanted(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _LITTER


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def _holds_records(path: Path, reading: Reading) -> bool:
    if (suffix := path.suffix.lower()) == ".txt":
        return is_delimited(path, reading.columns)
    return suffix not in PHOTO_SUFFIXES | TEXT_SUFFIXES | {".pdf"}


def _read_file(path: Path, reading: Reading, in_archive: bool) -> Found:
    limits.check_size(path, limits.MAX_FILE_BYTES)
    match suffix := path.suffix.lower():
        case ".jsonl" | ".ndjson" | ".json":
            return read_json(path, reading)
        case ".csv" | ".tsv" | ".tab" | ".txt":
            return read_tables([read_delimited(path, reading.columns)], reading)
        case ".xlsx" | ".xlsm":
            return read_tables(formats.read_workbook(path, reading.columns), reading)
        case ".parquet":
            return read_tables(formats.read_parquet(path), reading)
        case ".xml":
            return read_tables([read_xml(path)], reading)
        case ".mdb" | ".accdb":
            return read_tables(formats.read_access(path, reading.scratch), reading)
        case ".zip" if in_archive:
            raise FusionError("an archive inside an archive is not opened: unpack it first")
        case ".zip":
            return _read_archive(path, reading)
        case _ if suffix in _RESAVE:
            raise FusionError(f"this kind of file is not read: save it as {_RESAVE[suffix]}")
    raise FusionError("not a PDF, photo, text, table, JSON or ZIP file")


def _read_archive(path: Path, reading: Reading) -> Records:
    folder = Path(tempfile.mkdtemp(dir=reading.scratch)).resolve()
    yield from unpack(path, folder)
    inner = _Import(replace(reading, boundary=folder), in_turn, in_archive=True)
    yield from _relative_to(folder, str(path), inner.read([folder]))


def _read_pdf(path: Path, reading: Reading) -> Records:
    from fusion.ingest.pdf import read_pdf

    return read_pdf(path, reading)


def _relative_to(folder: Path, name: str, records: Records) -> Records:
    """Say where a problem lies by the user's own names, not by a temporary folder's."""
    for record in records:
        if isinstance(record, Problem) and record.where.startswith(str(folder)):
            where = (name + record.where.removeprefix(str(folder))).lstrip("" if name else os.sep)
            record = Problem(encodable(where) or "the upload", record.reason)
        yield record
