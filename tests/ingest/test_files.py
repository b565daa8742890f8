import json
import zipfile

import pytest

from fusion.ingest import limits

TABLE = "id,narrative,photo\nA-1,Gear collapsed.,img/a.jpg\n"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def names(report):
    return [photo.file.name for photo in report.photos]


def test_a_photo_keeps_its_id_and_never_takes_a_namesakes(imported, saved):
    one, moved, other = (
        imported(saved(f"{folder}/IMG_0001.JPG", content)).only
        for folder, content in (("a", b"wing"), ("b", b"wing"), ("c", b"tail"))
    )
    assert one.id == moved.id != other.id
    assert one.id.startswith("IMG_0001-") and names(one) == ["IMG_0001.JPG"]


def test_mentioned_photos_and_litter_are_not_reports(imported, saved, tmp_path):
    for name in ("img/a.jpg", "b.jpg", "loose.png", ".hidden.jpg", "__MACOSX/c.jpg", "Thumbs.db"):
        saved(name)
    saved("table.csv", TABLE)
    saved("z.jsonl", json.dumps({"id": "B", "photos": ["b.jpg"]}))
    saved("readme.txt", "About these files.")
    found = imported(tmp_path, tmp_path / "table.csv")
    assert [names(report) for report in found.reports] == [["a.jpg"], ["b.jpg"], ["loose.png"]]
    assert found.problems == []


def test_a_folder_of_text_and_photos_is_one_report(imported, saved, tmp_path):
    saved("cen15fa316/notes.md", "# Engine failure\r\nIt stopped.")
    saved("cen15fa316/1.jpg")
    saved("cen15fa316/Photos/2.heic")
    report = imported(tmp_path).only
    assert (report.id, report.title) == ("CEN15FA316", "Engine failure")
    assert report.text == "# Engine failure\nIt stopped." and names(report) == ["1.jpg", "2.heic"]


def test_folders_of_one_name_stay_apart_and_an_edit_updates(imported, saved, tmp_path):
    for year in (2023, 2024):
        saved(f"{year}/case 1/report.txt", "Words.")
    before = [report.id for report in imported(tmp_path).reports]
    saved("2023/case 1/report.txt", "Better words.")
    assert [report.id for report in imported(tmp_path).reports] == before
    assert len(set(before)) == 2 and before[0].startswith("case-1-")


def test_texts_in_one_folder_take_the_photos_named_after_them(imported, saved, tmp_path):
    for name in ("a.txt", "a2.txt", "a_1.jpg", "a2.jpg", "b.jpg"):
        saved(name)
    found = {report.title: names(report) for report in imported(tmp_path).reports}
    assert found == {"a": ["a_1.jpg"], "a2": ["a2.jpg"], "b": ["b.jpg"]}


def test_an_upload_is_not_named_after_its_temporary_folder(imported, saved, tmp_path):
    for folder in ("tmp1", "tmp2"):
        saved(f"{folder}/ditching.txt", "It floated.")
        saved(f"{folder}/1.jpg")
    first, second = (imported(f, boundary=f).only for f in (tmp_path / "tmp1", tmp_path / "tmp2"))
    assert first.id == second.id and first.title == "ditching"


@pytest.mark.parametrize(
    "name", ["a.csv", "a.xlsx", "a.parquet", "a.xml", "a.json", "a.zip", "a.mdb", "a.docx", "a.exe"]
)
@pytest.mark.parametrize("content", [b"", bytes(range(256))])
def test_a_broken_file_is_named_and_the_import_goes_on(imported, saved, name, content):
    broken = saved(name, content)
    found = imported(broken, saved("good.txt", "Words."))
    assert [report.text for report in found.reports] == ["Words."]
    assert [problem.startswith(f"{broken}: ") for problem in found.problems] == [True]


def test_missing_and_empty_paths_are_named(imported, tmp_path):
    assert [p.split(": ")[1] for p in imported(tmp_path / "gone", tmp_path).problems] == [
        "no such file or folder",
        "the folder holds no files",
    ]


def test_an_archive_is_read_like_a_folder(imported, tmp_path):
    members = {"x/t.csv": TABLE, "x\\img\\a.jpg": "pixels", "readme.txt": "About.", "bad.xml": "<"}
    found = imported(zipped(tmp_path / "a.zip", members))
    assert [report.photos[0].file.read_text() for report in found.reports] == ["pixels"]
    assert [problem.split(": ")[0] for problem in found.problems] == [f"{tmp_path}/a.zip/bad.xml"]


def test_nothing_in_an_archive_reaches_outside_it(imported, saved, tmp_path):
    private = saved("private.jpg")
    members = {
        "../escaped.txt": "x",
        str(tmp_path / "absolute.txt"): "x",
        "r.jsonl": json.dumps({"id": "a", "photos": [str(private)]}),
        "t.csv": f"id,text,photo\nb,words,{private}\n",
    }
    found = imported(zipped(tmp_path / "a.zip", members))
    assert [(report.id, report.photos) for report in found.reports] == [("a", ()), ("b", ())]
    assert ["outside" in problem for problem in found.problems] == [True] * 4
    assert not (tmp_path / "absolute.txt").exists()


def test_a_link_out_of_an_upload_is_not_followed(imported, saved, tmp_path):
    upload = tmp_path / "upload"
    upload.mkdir()
    (upload / "link.txt").symlink_to(saved("private.txt", "Secret."))
    found = imported(upload, boundary=upload)
    assert not found.reports and found.problems[0].startswith("link.txt: it leads outside")


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_a_bomb_is_refused_unopened(imported, tmp_path, name):
    (problem,) = imported(zipped(tmp_path / name, {"a.csv": bytes(51 * limits.MB)})).problems
    assert "200 times its size" in problem


def test_an_archive_in_an_archive_is_not_opened(imported, tmp_path):
    inner = zipped(tmp_path / "inner.zip", {"a.txt": "Words."}).read_bytes()
    (problem,) = imported(zipped(tmp_path / "outer.zip", {"inner.zip": inner})).problems
    assert "unpack it first" in problem


def test_an_oversized_file_is_refused_unread(imported, saved):
    path = saved("big.csv", b"")
    with path.open("wb") as file:
        file.truncate(limits.MAX_TEXT_FILE_BYTES + 1)
    assert "over the limit of 1,000 MB" in imported(path).problems[0]
