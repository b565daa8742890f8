"""Several processes, or several `Library` objects, on one folder."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple, replace

import pytest

from fusion import FusionError
from fusion.store import database, drafts
from tests.durability import jobs
from tests.durability.checks import (
    assert_same_answers,
    assert_whole,
    contents,
    fingerprints,
    litter,
)
from tests.durability.children import Child, Killed, Unprivileged, processes, run
from tests.encoders.fake import FAKE, FakeEncoder, fake_library

ROUNDS = 4


def add_in_rounds(folder, progress, barrier, paths):
    for path in paths * (ROUNDS // len(paths)):
        barrier.wait(120)
        assert jobs.add(folder, progress, path).problems == []


def remove_in_rounds(folder, progress, barrier):
    removed = 0
    for _ in range(ROUNDS):
        barrier.wait(120)
        library = jobs.opened(folder)
        for number in range(9, 18):
            try:
                removed += bool(library.remove(f"R{number}"))
            except FusionError as error:
                assert "has no report" in str(error)
    return removed


def search_in_rounds(folder, progress, barrier):
    library = jobs.opened(folder)
    for _ in range(ROUNDS):
        barrier.wait(120)
        for _ in range(5):
            assert library.search(text="mark5x1", wait=True).results[0].id == "R5"


def test_two_importers_a_remover_and_a_searcher_at_once(small, copy_of, news, tmp_path):
    folder, barrier = copy_of(small), processes.Barrier(4)
    rival = jobs.archive(tmp_path / "rival.zip", range(44, 8, -1), edition=3)
    children = [
        Child(add_in_rounds, folder, barrier, [news, rival]),
        Child(add_in_rounds, folder, barrier, [rival, news]),
        Child(remove_in_rounds, folder, barrier),
        Child(search_in_rounds, folder, barrier),
    ]
    with ThreadPoolExecutor(len(children)) as listeners:
        endings = list(listeners.map(Child.wait, children))
    assert [(ending.exitcode, ending.refusal) for ending in endings] == [(0, "")] * 4
    assert endings[2].result >= 9 and litter(folder) == []
    assert_whole(library := jobs.opened(folder))
    now = contents(library)
    assert library.info().pending == 0
    assert now.keys() >= {f"R{number}" for number in (*range(9), *range(18, 45))}
    for id_, report in now.items():
        written = jobs.record(int(id_[1:]), int(report["title"][-1]))
        assert (report["text"], len(report["photos"])) == (written["text"], len(written["photos"]))


def test_a_report_removed_while_it_is_encoded_stays_removed(small, copy_of):
    library = jobs.opened(folder := copy_of(small))
    encoder, other = library.model.get(), jobs.opened(folder)
    for report in map(other.get, ("R3", "R6")):  # as an import that was killed leaves them
        other.store.reports.delete(other.store.reports.find(report.id))
        other.store.encodings.delete(report.id)
        other.store.reports.insert(report)

    def remove_first(texts):
        with suppress(FusionError):
            other.remove("R3")
        return FakeEncoder.encode_texts(encoder, texts)

    encoder.encode_texts = remove_first
    assert library.add().problems == []
    assert library.store.encodings.latest("R3") is None and library.info().pending == 0
    assert_whole(library)


def test_a_server_follows_what_other_processes_do(untrained, copy_of, news):
    server = jobs.opened(folder := copy_of(untrained))
    seen = [jobs.answers(server)]
    for job, *arguments in [(jobs.update, news), (jobs.train,)]:
        assert not run(job, folder, *arguments).refusal
        seen.append(jobs.answers(server))
        assert_same_answers(seen[-1], jobs.answers(jobs.opened(folder)))
    assert jobs.REMOVED in seen[0]["scores"].keys() - seen[1]["scores"].keys()
    assert server.search(text="mark30x2").results[0].title == "Edition 2"
    assert seen[2]["imputed"] and not seen[1]["imputed"]


def test_a_start_spares_work_in_progress_and_the_users_own_files(small, copy_of):
    folder = copy_of(small)
    (folder / ".notes.draft").write_text("mine")
    with drafts.scratch(folder) as living, drafts.replacing(folder / "derived" / "new") as draft:
        draft.write_text("half")
        assert run(jobs.search, folder).result and jobs.opened(folder)
        assert living.exists() and draft.exists()
    assert litter(folder) == [folder / ".notes.draft"]


def test_a_library_whose_encoder_is_changed_meanwhile_takes_no_vectors(tmp_path, news):
    server = fake_library(tmp_path / "library", FakeEncoder(jobs.WIDTH))
    jobs.opened(server.folder).store.adopt_encoder(astuple(replace(FAKE, fingerprint="other")))
    for attempt in (lambda: server.add(news), lambda: server.search(text="wing")):
        with pytest.raises(FusionError, match=r"encoder was changed.*Start AeroFusion again"):
            attempt()
    assert server.info().reports == 0


def test_a_lock_that_is_never_let_go_is_named(small, copy_of, monkeypatch):
    monkeypatch.setattr(database, "_SECONDS_TO_WAIT_FOR_A_WRITER", 0.01)
    first, second = jobs.opened(folder := copy_of(small)), jobs.opened(folder)
    with first.store.database.writing(), pytest.raises(FusionError, match="Another program keeps"):
        second.remove("R0")


def set_writable(folder, writable):
    for path in (folder, *folder.rglob("*")):
        path.chmod((0o755 if path.is_dir() else 0o644) & (0o777 if writable else 0o555))


def use_read_only(folder, progress, news):
    assert not os.access(folder, os.W_OK)
    library = jobs.opened(folder)
    for attempt in (lambda: library.add(news), lambda: library.remove("R1"), library.train):
        with pytest.raises(FusionError, match=r"cannot be written.*read-only"):
            attempt()
    return library.export(folder.with_suffix(".export")), jobs.answers(library)


@pytest.mark.parametrize("killed", [False, True])
def test_a_read_only_folder_is_searched_and_exported(outgrown, copy_of, news, killed):
    folder = copy_of(outgrown)
    if killed:  # which leaves its last transactions in the log
        steps = run(jobs.update, copy_of(outgrown), news).steps
        run(jobs.update, folder, news, fate=Killed(len(steps) - 1))
        assert (folder / database.LOG_NAME).stat().st_size
    expected, before = jobs.answers(jobs.opened(copy_of(folder))), fingerprints(folder)
    set_writable(folder, False)
    ending = run(use_read_only, folder, news, fate=Unprivileged())
    set_writable(folder, True)
    assert (ending.refusal, fingerprints(folder)) == ("", before)
    assert ending.result[0] == 80 - killed
    assert_same_answers(ending.result[1], expected)


def count_around_a_removal(folder, progress):
    reader = jobs.opened(folder)
    counts = [reader.browse().total]
    set_writable(folder, True)
    jobs.opened(folder).remove("R1")
    return [*counts, reader.browse().total]


def test_a_reader_that_may_not_write_still_follows_a_writer(small, copy_of):
    set_writable(folder := copy_of(small), False)
    assert run(count_around_a_removal, folder, fate=Unprivileged()).result == [18, 17]


def test_a_library_that_may_not_be_read_is_not_called_damaged(small, copy_of):
    ((folder := copy_of(small)) / database.FILE_NAME).chmod(0)
    assert "no permission to read" in run(jobs.create, folder, fate=Unprivileged()).refusal
