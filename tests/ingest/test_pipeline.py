"""Imports through `Library.add`: what is encoded, what is skipped, and what a kill leaves."""

import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from fusion.ingest import pipeline
from fusion.reports import FusionError, Photo, Problem, Report
from fusion.reports.progress import silent
from tests.encoders.fake import FakeEncoder, fake_library, paint

OPENING = "The pilot lost power soon after takeoff and turned towards a field."
processes = multiprocessing.get_context("spawn")


def many(prefix, count):
    return [{"id": f"{prefix}{n}", "text": f"{prefix} {n} ditch " * 60} for n in range(count)]


def counts(outcome):
    return outcome.added, outcome.updated, outcome.unchanged, outcome.encoded


def stored_files(library):
    return sorted(path.name for path in (library.folder / "files").glob("*"))


def test_adding_again_encodes_only_what_changed(library, fake_encoder, jsonl, tmp_path):
    paint(tmp_path / "a.png", "red"), paint(tmp_path / "b.png", "blue")
    record = {"id": "A", "text": f"{OPENING} It hit a fence.", "photos": ["a.png"]}
    assert counts(library.add(jsonl(record, {"id": "B"}))) == (2, 0, 0, 2)
    fake_encoder.texts.clear(), fake_encoder.photos.clear()

    assert counts(library.add(jsonl(record, {"id": "B"}))) == (0, 0, 2, 0)
    changed = record | {"text": f"{OPENING} It hit a barn.", "photos": ["b.png", "a.png"]}
    assert counts(library.add(jsonl(changed, {"id": "B"}))) == (0, 1, 1, 1)
    assert (fake_encoder.texts, fake_encoder.photos) == (["It hit a barn."], ["blue"])


def test_two_sources_that_disagree_are_unchanged_when_added_again(library, fake_encoder, jsonl):
    both = [jsonl({"id": "A", "source": m, "facts": {"model": m}}) for m in ("172", "172N")]
    library.add(*both)
    fake_encoder.texts.clear()
    assert counts(library.add(*both))[:3] == (0, 0, 2)
    assert (library.get("A").facts["model"], fake_encoder.texts) == ("172N", [])


def test_a_photo_edited_in_place_replaces_its_copy(library, tmp_path, jsonl):
    records = jsonl({"id": "A", "photos": ["a.png"]})
    for colour in ("red", "blue"):
        photo = paint(tmp_path / "a.png", colour)
        library.add(records)
    [stored] = library.get("A").files
    assert stored.read_bytes() == photo.read_bytes()
    assert stored_files(library) == [stored.name]


def test_bad_records_and_photos_are_named_and_the_rest_stays_in_line(library, jsonl, tmp_path):
    red, blue = paint(tmp_path / "red.png", "red"), paint(tmp_path / "blue.png", "blue")
    (tmp_path / "broken.jpg").write_bytes(b"not pixels")
    outcome = library.add(
        jsonl(
            {"id": "A", "photos": ["broken.jpg", {"file": "red.png", "page": 7}, "absent.jpg"]},
            '{"id": "cut off',
            {"text": "no id"},
            {"id": "B", "photos": [{"vector": "AAAAAA==", "encoder": "other"}, "blue.png"]},
        ),
        tmp_path / "absent.csv",
    )
    told = "\n".join(map(str, outcome.problems))
    for name in ("A, broken.jpg", "A, absent.jpg", "line 2", "line 3", "B, photo 1", "absent.csv"):
        assert name in told
    assert (outcome.added, len(outcome.problems)) == (2, 6)
    first, second = (library.search(photo).results[0] for photo in (red, blue))
    assert (first.id, first.evidence[0].page, second.id) == ("A", 7, "B")


def test_a_plain_photo_is_a_report_and_a_broken_one_is_not(library, tmp_path):
    paint(tmp_path / "camera" / "good.jpg", "red")
    (tmp_path / "camera" / "bad.jpg").write_bytes(b"not pixels")
    outcome = library.add(tmp_path / "camera")
    assert (outcome.added, library.info().photos) == (1, 1)
    assert ["bad.jpg" in problem.where for problem in outcome.problems] == [True]


def test_a_photo_that_has_gone_missing_does_not_erase_its_copy(library, jsonl, tmp_path):
    paint(tmp_path / "a.png", "red"), paint(tmp_path / "b.png", "blue")
    records = jsonl({"id": "A", "photos": ["a.png", "b.png"]})
    library.add(records)
    (tmp_path / "a.png").unlink()
    assert len(library.add(records).problems) == 1
    assert [file.exists() for file in library.get("A").files] == [True, True]


def test_an_id_given_twice_keeps_the_longer_text_and_says_so(library, jsonl):
    outcome = library.add(jsonl({"id": "A", "text": OPENING}, {"id": "a", "text": "Short."}))
    assert library.get("A").text == OPENING
    assert "stands twice" in str(*outcome.problems)


def test_a_pdf_that_cannot_be_read_costs_only_itself(library, tmp_path):
    job = pipeline.Import(library.store, library.model, silent)
    job.store_all([Report("A", text=OPENING, document=tmp_path / "gone.pdf"), Report("B")])
    assert (job.outcome.added, library.get("A").document) == (2, None)
    assert "gone.pdf" in str(*job.outcome.problems)


def test_a_source_that_fails_midway_keeps_what_it_brought(library):
    def records():
        yield Report("A")
        raise FusionError("the line dropped")

    job = pipeline.Import(library.store, library.model, silent)
    job.store_all(records())
    assert job.outcome.problems == [Problem("Stopped early", "the line dropped")]
    assert library.info().reports == 1


def test_a_stored_photo_gone_bad_holds_up_only_its_report(library, jsonl, tmp_path):
    photo = paint(tmp_path / "a.png", "red")
    job = pipeline.Import(library.store, library.model, silent)
    job.store_all([Report("A", photos=(Photo(photo),)), Report("B")])
    library.get("A").files[0].write_bytes(b"rot")
    outcome = library.add(jsonl({"id": "C"}))
    assert (outcome.encoded, [problem.where for problem in outcome.problems]) == (2, ["A"])


def add_and_die(folder, path, stage):
    def die(now, done, total):
        if now == stage and done:
            os.kill(os.getpid(), signal.SIGKILL)

    def insert_and_die(report):
        insert(report)
        die(report.id, 1, None)

    pipeline._REPORTS_TO_A_TRANSACTION = 20
    library = fake_library(folder)
    insert, library.store.reports.insert = library.store.reports.insert, insert_and_die
    library.add(path, progress=die)


@pytest.mark.parametrize("moment", ["Reading reports", "R30", "Encoding reports"])
def test_an_import_resumes_after_a_kill(library, fake_encoder, jsonl, tmp_path, moment):
    """Killed between transactions, inside the one that stores R30, and while encoding."""
    paint(tmp_path / "a.png", "red")
    records = [record | {"photos": ["a.png"]} for record in many("R", 60)]
    child = processes.Process(target=add_and_die, args=(library.folder, jsonl(*records), moment))
    child.start(), child.join()
    assert child.exitcode == -signal.SIGKILL

    left = library.info()
    assert left.pending and left.reports == left.photos > 0
    assert library.browse("ditch").total == left.reports
    outcome = library.add(jsonl(*records))
    encoded_before = left.reports - left.pending
    assert counts(outcome) == (60 - left.reports, 0, left.reports, 60 - encoded_before)
    assert (encoded_before > 0) == (moment == "Encoding reports")
    assert len(library.search(tmp_path / "a.png", top=100).results) == 60


def add_when_all_are_ready(folder, path, barrier):
    pipeline._REPORTS_TO_A_TRANSACTION = 5
    barrier.wait()
    assert fake_library(folder).add(path).problems == []


def test_two_processes_can_make_and_fill_one_library(jsonl, tmp_path):
    folder, barrier = tmp_path / "new", processes.Barrier(2)
    paths = [jsonl(*many("both", 40), *many(own, 40)) for own in ("left", "right")]
    children = [
        processes.Process(target=add_when_all_are_ready, args=(folder, path, barrier))
        for path in paths
    ]
    for step in ("start", "join"):
        for child in children:
            getattr(child, step)()
    assert [child.exitcode for child in children] == [0, 0]
    info = fake_library(folder).info()
    assert (info.reports, info.pending) == (120, 0)


def test_searching_goes_on_during_an_import(library, jsonl):
    library.add(jsonl({"id": "old", "text": OPENING}))
    answers = []
    with ThreadPoolExecutor(1) as searcher:

        def search(stage, done, total):
            answers.append(searcher.submit(library.search, text=OPENING, top=200).result(60))

        library.add(jsonl(*many("new", 80)), progress=search)
    assert {answer.results[0].id for answer in answers} == {"old"}
    assert len({len(answer.results) for answer in answers}) > 2
    assert "no vectors yet" in answers[0].notices[0]
    assert (len(answers[-1].results), answers[-1].notices) == (81, ())


def test_a_report_changed_while_it_is_encoded_keeps_the_newer_vectors(tmp_path, jsonl):
    class Interrupted(FakeEncoder):
        def encode_texts(self, texts):
            fake_library(tmp_path / "library").add(jsonl({"id": "A", "text": "blue"}))
            return super().encode_texts(texts)

    fake_library(tmp_path / "library", Interrupted()).add(jsonl({"id": "A", "text": OPENING}))
    [passage] = fake_library(tmp_path / "library").store.encodings.latest("A").passages
    assert passage == pytest.approx(FakeEncoder().encode_texts(["blue"])[0], abs=1e-3)
