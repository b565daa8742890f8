import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from fusion import FusionError, Library
from fusion.cli import main
from fusion.reports import Report
from fusion.store import database, drafts
from tests.encoders.fake import fake_library, paint


@pytest.mark.parametrize("content", [b"", b"some other program's file " * 100])
def test_a_file_that_is_no_library_is_refused_and_left_as_it_is(tmp_path, content):
    (tmp_path / database.FILE_NAME).write_bytes(content)
    with pytest.raises(FusionError, match=database.FILE_NAME):
        Library(tmp_path)
    assert (tmp_path / database.FILE_NAME).read_bytes() == content


def test_a_library_that_is_replaced_while_open_is_neither_read_nor_written(library, jsonl):
    library.add(jsonl({"id": "A", "facts": {"make": "Bell"}}))
    assert library.values("make") == ["Bell"]
    shutil.rmtree(library.folder)
    fake_library(library.folder).add(jsonl({"id": "B", "facts": {"make": "Piper"}}))
    with pytest.raises(FusionError, match="removed or replaced"):
        library.add(jsonl({"id": "lost"}))
    with pytest.raises(FusionError, match="removed or replaced"), ThreadPoolExecutor() as pool:
        pool.submit(library.browse, where={"make": "Bell"}).result()


def test_reading_a_removed_library_leaves_no_empty_file_in_its_place(library):
    (library.folder / database.FILE_NAME).unlink()
    with pytest.raises(FusionError, match="removed or replaced"), ThreadPoolExecutor() as pool:
        pool.submit(len, library.store.reports).result()
    assert not (library.folder / database.FILE_NAME).exists()


def test_a_file_cannot_be_the_librarys_folder(jsonl):
    with pytest.raises(FusionError, match="No library can be made"):
        Library(jsonl())


def test_only_an_empty_library_takes_another_encoder(library, jsonl, tiny_model):
    library.add(jsonl({"id": "A"}))
    with pytest.raises(FusionError, match=r"fake-model.*cannot be compared.*fusion export"):
        Library(library.folder, encoder=str(tiny_model))
    library.remove("A")
    assert Library(library.folder, encoder=str(tiny_model)).info().encoder == str(tiny_model)


def test_a_report_is_found_by_id_before_alias_in_any_case(library):
    for report in (Report("A", ("7", "old")), Report("B", ("7", "8")), Report("8")):
        library.store.reports.insert(report)
    assert [library.get(name).id for name in (" a ", "OLD", "8")] == ["A", "A", "8"]
    with pytest.raises(FusionError, match="give one of A, B"):
        library.get("7")
    with pytest.raises(FusionError, match="has no report"):
        library.get("%' OR 1=1 --")


def test_removing_leaves_no_words_vectors_or_files_but_spares_shared_ones(library, jsonl, tmp_path):
    paint(tmp_path / "own.png", "red"), paint(tmp_path / "shared.png", "blue")
    first = {"id": "A", "text": "zebra", "photos": ["own.png", "shared.png"]}
    library.add(jsonl(first, {"id": "B", "photos": ["shared.png"]}))
    assert library.search(text="zebra").results[0].id == "A"
    assert library.remove("a") == "A"
    assert [match.id for match in library.search(text="zebra").results] == ["B"]
    assert library.store.encodings.latest("A") is None
    assert list((library.folder / "files").iterdir()) == library.get("B").files
    assert (tmp_path / "own.png").exists()


def test_a_failed_transaction_keeps_nothing(library):
    store, before = library.store, library.store.generation
    with pytest.raises(KeyboardInterrupt), store.database.writing():
        store.reports.insert(Report("A", text="zebra"))
        raise KeyboardInterrupt
    assert len(store.reports) == len(store.reports.having("zebra")) == 0
    assert store.generation == before


def test_a_reader_sees_one_moment(library):
    writer = Library(library.folder)
    with library.store.database.reading():
        assert len(library.store.reports) == 0
        writer.store.reports.insert(Report("A"))
        assert len(library.store.reports) == 0
    assert len(library.store.reports) == 1


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "data"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), drafts.replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_bad_query_is_refused_before_anything_is_built(library, jsonl, monkeypatch):
    library.add(jsonl({"id": "A", "text": "zebra"}))
    monkeypatch.setattr(Library, "graph", property(lambda _: pytest.fail("the graph was built")))
    assert main(["search", "--fact", "colour=red", "--library", str(library.folder)]) == 1


def test_a_library_inside_the_added_folder_does_not_swallow_itself(library, tmp_path):
    paint(tmp_path / "wing.png", "red")
    library.add(tmp_path)
    again = library.add(tmp_path)
    assert (again.added, library.info().reports) == (0, 1)
    assert [problem.where for problem in again.problems] == [str(library.folder)]
