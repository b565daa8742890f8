"""Whatever a visitor calls a file, and however many they send."""

from io import BytesIO
from pathlib import Path

import pytest
from fastapi import HTTPException, UploadFile

from fusion.ui.uploads import Uploads
from tests.hostile import FILE_NAME


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return Uploads(10**6, room=2 * 10**6)


def send(uploads, name, content=b"x"):
    [path] = uploads.receive([UploadFile(BytesIO(content), size=len(content), filename=name)])
    return Path(path)


@pytest.mark.parametrize(
    "name",
    ["../../a", "/a", "..\\..\\a", "C:\\a", "..", "", "a/" * 1500, FILE_NAME],
    ids=lambda name: ascii(name[:9]),
)
def test_no_name_leads_out_of_the_uploads_own_folder(uploads, name):
    path = send(uploads, name)
    [own] = uploads.folder.iterdir()
    assert own in path.resolve().parents
    uploads.delete([path])
    assert list(uploads.folder.parent.rglob("*")) == [uploads.folder]


def test_a_file_keeps_the_name_that_its_table_gives_it(uploads):
    assert uploads.name(send(uploads, "site/12%22 crack 9:30 5%20.jpg")) == Path(
        'site/12" crack 9:30 5%20.jpg'
    )


def test_a_name_that_cannot_be_is_refused_and_leaves_nothing(uploads):
    for name in ("a\0b", "a" * 300):
        with pytest.raises(HTTPException, match="could not be saved"):
            send(uploads, name)
    assert not list(uploads.folder.iterdir())


def test_files_and_folders_of_one_name_are_all_gathered(uploads):
    names = ("a", "a/b", "a")
    folder = uploads.gather([send(uploads, name, bytes([n])) for n, name in enumerate(names)])
    kept = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    assert sorted(kept) == [b"\0", b"\1", b"\2"]


def test_room_runs_out_and_comes_back(uploads):
    first, _ = (send(uploads, "a", bytes(10**6)) for _ in range(2))
    with pytest.raises(HTTPException, match="too many uploads"):
        send(uploads, "empty", b"")
    uploads.delete([first])
    assert send(uploads, "b").exists()


def test_no_visit_can_give_up_what_nobody_has_claimed_yet(uploads):
    path = send(uploads, "a")
    uploads.release("")
    assert path.exists()
