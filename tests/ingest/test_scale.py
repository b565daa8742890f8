"""What must not grow with the file or the library. The benchmarks have the timings."""

import tracemalloc

import pytest

from fusion.ingest import pipeline
from fusion.ingest.files import read_paths
from fusion.ingest.reading import Reading
from fusion.reports import FusionError, Report
from fusion.reports.progress import silent
from fusion.store import encodings


def test_memory_does_not_grow_with_a_file_that_changes_every_report(library, tmp_path, monkeypatch):
    def peak(count, word):
        path = tmp_path / "rows.csv"
        path.write_text("id,text\n" + "".join(f"R-{n},{word * 200}\n" for n in range(count)))
        job = pipeline.Import(library.store, library.model, silent)
        tracemalloc.start()
        job.store_all(read_paths([path], Reading(tmp_path)))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert job.outcome.added + job.outcome.updated == count
        return most

    monkeypatch.setattr(pipeline, "_REPORTS_TO_A_TRANSACTION", 20)
    peak(1000, "ditch ")
    small, large = peak(100, "fence "), peak(1000, "hedge ")
    assert large - small < 300_000  # the other 900 texts are a megabyte


def test_one_more_report_takes_no_more_steps_in_a_larger_library(library, jsonl):
    def steps(id_):
        taken = []
        connection = library.store.database._connection
        connection.set_progress_handler(lambda: taken.append(1), 1)
        assert library.add(jsonl({"id": id_, "text": "It nosed over."})).encoded == 1
        connection.set_progress_handler(None, 1)
        return len(taken)

    few = steps("first")
    library.add(jsonl(*({"id": f"R-{n}"} for n in range(2000))))
    assert min(steps("second"), steps("third")) < few + 500  # the word index merges now and then


def test_pending_reports_are_listed_page_by_page_without_later_ones(library, monkeypatch):
    monkeypatch.setattr(encodings, "_PAGE", 2)
    store = library.store
    numbers = [store.reports.insert(Report(id_)) for id_ in "ABCDEF"]
    store.remove("C")
    pending = store.encodings.pending()
    first = next(pending)
    store.reports.insert(Report("G"))
    assert [first, *pending] == numbers[:2] + numbers[3:]
    assert (store.encodings.count_pending(), library.add().encoded) == (6, 6)
    assert list(store.encodings.pending()) == []


def test_problems_past_a_limit_are_counted(library, jsonl, monkeypatch):
    monkeypatch.setattr(pipeline, "_PROBLEMS_LISTED", 3)
    outcome = library.add(jsonl({"id": "A"}, *["{broken"] * 10))
    assert str(outcome) == "1 added, 0 updated, 0 unchanged, 10 left out (3 of them listed)"


def test_a_full_temporary_folder_ends_an_import_with_a_message(library, jsonl, monkeypatch):
    class Cramped(pipeline.Ledger):
        def __init__(self):
            super().__init__()
            self._database.execute("PRAGMA max_page_count = 1")  # no more than it has

    monkeypatch.setattr(pipeline, "Ledger", Cramped)
    with pytest.raises(FusionError, match=r"temporary files.*disk is full"):
        library.add(jsonl(*({"id": f"{'R' * 50}-{n}"} for n in range(200))))
