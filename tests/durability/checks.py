"""What must hold of a library, whatever has happened to it."""

import numpy as np
import pytest

from fusion.encoders.pieces import ReportEncoder
from fusion.ingest.jsonl import to_record
from fusion.store.files import digest
from tests.durability.jobs import WIDTH
from tests.encoders.fake import FakeEncoder


def contents(library):
    """Every report as plain values, by id."""
    reports = map(library.store.reports.__getitem__, library.store.reports.numbers())
    return {report.id: to_record(report, library.folder) for report in reports}


def fingerprints(folder):
    """The content of each file, but for the empty log and its index, which any reader makes."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)
    return {path: digest(path) for path in files if not path.name.endswith("-shm")}


def litter(folder):
    """The hidden files and folders, which only work in progress should have."""
    return [path for path in folder.rglob(".*") if path != folder / ".lock"]


def assert_whole(library):
    """Each report has its own files, words and vectors, and nothing else is there."""
    store, encoder = library.store, ReportEncoder(FakeEncoder(WIDTH))
    assert store.database.rows("PRAGMA integrity_check") == [("ok",)]
    store.database.rows("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")
    reports = {number: store.reports[number] for number in store.reports.numbers()}
    files = {file for report in reports.values() for file in report.files}
    assert set(store.reports.folder.glob("*")) == files
    assert all(digest(file) == file.stem for file in files)
    assert litter(library.folder) == []
    encoded = sorted(reports.keys() - set(store.encodings.pending()))
    assert list(store.encodings.stamps()) == encoded
    anew = encoder.encode([reports[number] for number in encoded])
    for stored, expected in zip(store.encodings.of(encoded), anew, strict=True):
        assert np.array_equal(stored.pieces, expected.pieces)
        assert np.array_equal(stored.vectors, expected.vectors)


def assert_same_answers(found, expected):
    assert found == expected | {"scores": pytest.approx(expected["scores"], abs=0.02)}
