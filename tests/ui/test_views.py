"""Links, cards, the CSV and jobs, without a browser."""

import threading
from pathlib import Path

import pytest

from fusion.reports import FusionError, Report
from fusion.ui import layout
from fusion.ui.jobs import Job, Jobs
from fusion.ui.markup import page_link, render
from fusion.ui.panels import matches
from fusion.ui.question import Question
from fusion.ui.uploads import Uploads
from tests.ui.served import eventually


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

    def refused(progress):
        progress("Reading", 1, 2)
        go_on.wait()
        raise FusionError("No room.")

    jobs.start("First", refused)
    eventually(lambda: jobs.running[0].stage == ("Reading", 1, 2))
    jobs.start("Second", lambda progress: "Adopted.")
    assert [job.title for job in jobs.running] == ["First", "Second"]
    go_on.set()
    eventually(lambda: not jobs.running)
    assert [(j.outcome, j.failed) for j in jobs.recent] == [("Adopted.", False), ("No room.", True)]
