"""Links, cards, the CSV and jobs, without a browser."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from fusion.ingest.pipeline import Import
from fusion.reports import FusionError, Report
from fusion.ui import layout
from fusion.ui.jobs import Job, Jobs
from fusion.ui.markup import page_link, render
from fusion.ui.panels import adding, matches
from fusion.ui.question import Question
from fusion.ui.uploads import Uploads
from tests.ui.served import PATIENCE, eventually


@pytest.mark.parametrize(
    ("report", "link"),
    [
        (Report("A", url="https://example.org/a.pdf#top"), "https://example.org/a.pdf#page=14"),
        (
            Report("A", url="https://example.org/", document=Path("f.pdf")),
            "documents/f.pdf#page=14",
        ),
        (Report("A", url="javascript:void('https://')"), ""),
        (Report("A"), ""),
    ],
)
def test_a_page_is_linked_in_the_stored_pdf_or_on_the_web(report, link):
    assert page_link(report, 14) == link


def test_inferred_and_unknown_facts_are_told_apart(library, jsonl):
    robinson = {"id": "A", "text": "rotor", "facts": {"make": "Robinson", "model": "R44"}}
    library.add(jsonl(robinson, {"id": "B", "text": "rotor"}))
    html = matches.view(library, Question(text="rotor", where={"category": ["Helicopter"]}))
    assert "Helicopter <small>(inferred)</small>" in html
    assert "1 more left out" in html


def test_an_empty_library_says_so_and_matches_need_no_hypergraph(library, jsonl):
    uploads = Uploads(1)
    uploads.folder.rmdir()
    events = layout.build(library, uploads, Jobs(library), read_only=True).fns.values()
    tabs = [event.fn for event in events if event.name == "show"]
    assert ["This library is empty" in show(Question(text="rotor")) for show in tabs] == [True] * 3
    library.add(jsonl({"id": "A", "text": "rotor"}))
    assert 'data-id="A"' in tabs[0](Question(text="rotor"))
    assert "graph" not in vars(library)


def test_words_found_in_the_title_are_marked_there_and_not_quoted_again(library, jsonl):
    library.add(jsonl({"id": "A", "title": "Lost <rotor>", "text": "It fell."}))
    html = matches.view(library, Question(text="rotor"))
    assert "Lost &lt;<mark>rotor</mark>&gt;</h3>" in html
    assert html.count("<mark>") == 1


def test_what_the_evidence_quotes_is_not_said_twice(library, jsonl):
    caused = {"id": "A", "title": "Dent", "cause": "It hit a goose.", "facts": {"phase": "Other"}}
    library.add(jsonl(caused, {"id": "B", "text": "A goose on final.\n\nWe went round."}))
    html = matches.view(library, Question(text="goose"))
    assert html.count("It hit a") == html.count("on final.") == html.count("Probable cause") == 1
    assert "Other phase" in html


def test_what_was_left_out_is_shown_before_the_encoding(library, jsonl, tmp_path, monkeypatch):
    (folder := tmp_path / "uploaded").mkdir()
    jsonl({"id": "A", "text": "rotor"}).rename(folder / "good.jsonl")
    (folder / "broken.pdf").write_text("no PDF")
    jobs, go_on = Jobs(library), threading.Event()
    monkeypatch.setattr(Import, "encode_pending", lambda self: go_on.wait())
    before = jobs.revision
    jobs.start("Adding", lambda job: adding._import(library, folder, {}, job))
    eventually(lambda: jobs.revision > before)
    shown = render("jobs", jobs=jobs.running)
    go_on.set()
    assert "1 added" in shown
    assert "<li>broken.pdf" in shown
    eventually(lambda: not jobs.running)


def test_ctrl_c_during_a_job_ends_cleanly_and_says_what_to_do(tmp_path):
    script = """
import os, signal, sys, torch
from fusion import Library
from fusion.ui import server

def work(job):
    os.kill(os.getpid(), signal.SIGINT)
    while True:
        torch.ones(99, 99) @ torch.ones(99, 99)

server.Jobs.warm_up = lambda jobs, then_encode: jobs.start("Adding", work)
server.serve(Library(sys.argv[1]), port=0)
"""
    command = [sys.executable, "-c", script, tmp_path / "library"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert run.returncode == 0
    assert "Adding: stopped. What was stored is kept. Start it again" in run.stderr


def test_during_an_import_the_page_counts_the_vectors_and_searches(library, jsonl):
    job, shown = Job("Adding"), []

    def look(stage, done, total):
        job.progress(stage, done, total)
        if stage == "Encoding reports":
            status = render("status", trouble="", running=[job])
            shown.append(status + matches.view(library, Question(text="rotor")))

    library.add(jsonl({"id": "A", "text": "rotor"}), progress=look)
    before, after = shown
    assert "Encoding reports: 0 of 1" in before
    assert "the 1 report with no vectors yet" in before
    assert 'data-id="A"' in before
    assert "Encoding reports: 1 of 1" in after
    assert "no vectors yet" not in after


def test_jobs_take_turns_and_a_failure_does_not_stop_the_next(library):
    jobs, go_on = Jobs(library), threading.Event()

    def refused(job):
        job.progress("Reading", 1, 2)
        go_on.wait()
        raise FusionError("No room.")

    jobs.start("First", refused)
    eventually(lambda: jobs.running[0].stage == ("Reading", 1, 2))
    jobs.start("Second", lambda job: "Adopted.")
    assert [job.title for job in jobs.running] == ["First", "Second"]
    go_on.set()
    eventually(lambda: not jobs.running)
    assert [(j.outcome, j.failed) for j in jobs.recent] == [("Adopted.", False), ("No room.", True)]
