import logging
import os
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.ingest.fetch import STAND_IN_VARIABLE, Ntsb
from fusion.ingest.fetch.service import FAILURES_IN_A_ROW, MAX_PAGES, months
from fusion.ingest.fetch.shelf import FRESH_SECONDS
from fusion.ingest.fetch.web import ATTEMPTS
from fusion.ingest.ntsb import report_url
from fusion.ingest.reading import Reading
from fusion.reports import MODEL_WRITTEN, FusionError, Problem, Report
from tests.ntsb_server import (
    BOARD_PATH,
    KEY,
    KEY_HEADER,
    UNKNOWN_EXCEPTION,
    WEB_PAGE,
    Case,
    NtsbServer,
    Reply,
    json_reply,
    pdf_of,
    zip_reply,
)

DAYS = ["01-14", "01-15", "01-20", "01-31", "03-01", "03-11", "04-02", "04-03"]
CASES = [Case(f"CEN24LA00{n}", 190000 + n, f"2024-{day}") for n, day in enumerate(DAYS)]
NUMBERS = [case.number for case in CASES]
SUMMARIES = [
    Report(c.number, url=report_url(c.mkey), source=MODEL_WRITTEN, cause="Summed.") for c in CASES
]
JANUARY = (date(2024, 1, 1), date(2024, 1, 31))
either_service = pytest.mark.parametrize("key", [KEY, None], ids=["api", "carol"])


@pytest.fixture
def server():
    with NtsbServer(CASES, page_size=2) as server:
        yield server


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "downloads"


@pytest.fixture
def reading(tmp_path):
    return Reading(tmp_path)


@pytest.fixture
def fetch(server, folder, reading):
    def run(method, *arguments, key=KEY, **options):
        with Ntsb(folder, key, server.hosts, **options) as ntsb:
            records = list(getattr(ntsb, method)(*arguments, reading))
        reports = [record for record in records if isinstance(record, Report)]
        return reports, [str(record) for record in records if isinstance(record, Problem)]

    return run


def ids(reports):
    return sorted(report.id for report in reports)


def kept(folder):
    return sorted(folder.glob("*/*"))


def board_summary(name, report_id, **fields):
    url = f"https://www.ntsb.gov{BOARD_PATH}{name}.pdf"
    return Report(report_id, url=url, source=MODEL_WRITTEN, **fields)


def test_a_pdf_replaces_the_summary(server, folder, reading):
    facts = {"phase": "Landing", "model": "172", "make": "Piper"}
    summary = replace(SUMMARIES[0], aliases=("190000",), facts=facts, inferred=("make",))
    with Ntsb(folder, KEY, server.hosts) as ntsb:
        (report,) = ntsb.official_reports([summary], reading)
        assert report.document.read_bytes().startswith(b"%PDF-")
    assert (report.id, report.aliases, report.url) == (summary.id, summary.aliases, summary.url)
    assert CASES[0].analysis in report.text
    assert not report.model_written and report.cause != summary.cause
    assert [photo.page for photo in report.photos] == [1]
    assert [report.facts[key] for key in facts] == ["Landing", "172", "Cessna"]


def test_progress_counts_the_steps(fetch):
    seen = []
    fetch("official_reports", SUMMARIES[:2], progress=lambda *step: seen.append(step))
    assert seen == [("Downloading reports", done, 2) for done in range(3)]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (WEB_PAGE, "a web page in place of a PDF"),
        (Reply(204), "nothing in place of a PDF"),
        (Reply(404), "HTTP 404"),
        (Reply(200, b"%PDF-1.7 and no more"), "damaged"),
        (Reply(200, CASES[5].pdf()), f"another case, {NUMBERS[5]}"),
        (Reply(200, pdf_of("This report is not available yet.")), "does not give this case"),
    ],
)
def test_one_bad_pdf_is_a_problem(server, fetch, reply, words):
    server.fail("/190000/", reply)
    reports, (problem,) = fetch("official_reports", SUMMARIES[:2])
    assert ids(reports) == [NUMBERS[1]]
    assert problem.startswith(f"{NUMBERS[0]}: ") and words in problem


def test_a_link_elsewhere_is_not_followed(server, fetch):
    strays = [Report("A", url=f"{server.elsewhere}/a.pdf"), Report("B")]
    reports, problems = fetch("official_reports", strays)
    assert not reports and not server.requests
    assert len(problems) == 2


@pytest.mark.parametrize(
    ("report_id", "facts", "accepted"),
    [
        ("AAR0302", {}, True),
        ("AAR0303", {"date": "2000-02-16"}, False),
        ("DCA00MA026", {"date": "2000-02-16"}, True),
        ("DCA00MA026", {"date": "2000-02-16", "registration": "N1AB"}, False),
        ("DCA00MA026", {"date": "2001-05-05"}, False),
        ("DCA00MA026", {}, False),
    ],
)
def test_a_board_report_is_known_by_number_or_facts(server, fetch, report_id, facts, accepted):
    server.board_reports["AAR0302.pdf"] = pdf_of(
        "NTSB/AAR-03/02",
        "Aircraft Accident Report",
        "Douglas DC-8, N8079U",
        "On February 16, 2000, the airplane crashed soon after it took off.",
    )
    reports, problems = fetch(
        "official_reports", [board_summary("AAR0302", report_id, facts=facts)]
    )
    assert (ids(reports), len(problems)) == (([report_id], 0) if accepted else ([], 1))
    assert all("AAR0302" in (report.id, *report.aliases) for report in reports)


@pytest.mark.parametrize(("name", "number"), [("91631", "CEN15FA316"), ("AIR2204", "AIR2204")])
def test_real_reports_are_told_apart(server, fetch, real_data, name, number):
    server.board_reports["a.pdf"] = (real_data / f"aviation/pdfs/{name}.pdf").read_bytes()
    wanted = [board_summary("a", one) for one in ("CEN15FA316", "AIR2204")]
    assert ids(fetch("official_reports", wanted)[0]) == [number]


@either_service
def test_a_case_comes_with_its_pdf(server, fetch, key):
    (report,), problems = fetch("cases", [" cen24la001 ", "CEN24LA001A"], key=key)
    assert not problems
    assert (report.id, report.url) == ("CEN24LA001", report_url(190001))
    assert report.document and report.photos
    assert (report.cause, report.facts["weather"]) == (CASES[1].cause, "VMC")
    assert bool(server.asked("FileExport")) == (key is None)


@either_service
def test_unknown_and_malformed_numbers_are_problems(fetch, key):
    reports, problems = fetch("cases", ["../N252G", "WPR24LA999", NUMBERS[0]], key=key)
    assert ids(reports) == [NUMBERS[0]]
    assert "not an NTSB number" in problems[0] and "no aviation case" in problems[1]


def test_another_case_is_not_taken_for_the_one_asked_for(server, fetch):
    server.fail("GetAviationCase", json_reply([CASES[1].enterprise()]))
    reports, problems = fetch("cases", [NUMBERS[0]])
    assert not reports and len(problems) == 1


@pytest.mark.parametrize("reply", [Reply(404), Reply(200, b"%PDF-1.7 and no more")])
def test_a_case_is_kept_without_its_pdf(server, fetch, reply):
    server.fail("/pdf", reply)
    (report,), problems = fetch("cases", [NUMBERS[0]])
    assert CASES[0].analysis in report.text and not report.document
    assert len(problems) == 1


def test_a_case_is_kept_when_its_pdf_ends_the_run(server, folder, reading):
    server.fail("/pdf", Reply(403))
    with Ntsb(folder, KEY, server.hosts) as ntsb:
        records = ntsb.cases(NUMBERS, reading)
        assert next(records).id == NUMBERS[0]
        with pytest.raises(FusionError, match="403"):
            next(records)


@either_service
def test_a_range_goes_by_month_and_page_past_an_empty_month(server, fetch, key):
    reports, problems = fetch("between", date(2024, 1, 15), date(2024, 4, 2), key=key)
    assert (ids(reports), problems) == (NUMBERS[1:7], [])
    assert {report.facts["make"] for report in reports} == {"Cessna"}
    assert len(server.requests) == 5  # four months, and a second page or a session


@given(st.dates(date(1962, 1, 1), date(2040, 1, 1)), st.integers(0, 800))
def test_months_tile_the_range(first, days):
    last = first + timedelta(days)
    spans = list(months(first, last))
    assert (spans[0][0], spans[-1][1]) == (first, last)
    assert all(start <= end and f"{start:%Y%m}" == f"{end:%Y%m}" for start, end in spans)
    assert all((b - a).days == b.day == 1 for (_, a), (b, _) in pairwise(spans))


def test_a_range_is_cut_to_the_years_on_record(server, fetch):
    assert fetch("between", date.min, date(1962, 2, 1)) == ([], [])
    assert len(server.requests) == 2
    with pytest.raises(FusionError, match="from 1962 to today"):
        fetch("between", date(9000, 1, 1), date.max)
    with pytest.raises(FusionError, match="after its end"):
        fetch("between", *reversed(JANUARY))


@pytest.mark.parametrize(
    ("key", "reply"),
    [
        (KEY, WEB_PAGE),
        (KEY, Reply(400)),
        (KEY, json_reply({"message": "An error has occurred."})),
        (KEY, json_reply({"data": None, "error": "Timeout"})),
        (KEY, json_reply({"data": [CASES[0].enterprise()], "hasMore": True})),
        (KEY, Reply(200, b'{"data": [{"ntsbNumber": "CEN')),
        (None, WEB_PAGE),
        (None, replace(UNKNOWN_EXCEPTION, status=200)),
        (None, zip_reply({"readme.txt": "No cases file."})),
        (None, zip_reply({"cases.json": ""})),
    ],
)
def test_one_bad_month_is_a_problem(server, fetch, key, reply):
    server.fail("DateRange" if key else "FileExport", reply)
    reports, (problem,) = fetch("between", date(2024, 1, 1), date(2024, 3, 31), key=key)
    assert ids(reports) == NUMBERS[4:6]
    assert problem.startswith("2024-01-01 to 2024-01-31: ")


def test_one_bad_record_is_a_problem(server, fetch):
    server.fail("DateRange", json_reply({"data": [17, CASES[0].enterprise()], "hasMore": False}))
    reports, (problem,) = fetch("between", *JANUARY)
    assert ids(reports) == [NUMBERS[0]]
    assert problem.startswith("2024-01-01 to 2024-01-31, record 1: ")


@pytest.mark.parametrize(("markers", "pages"), [("abababab", 3), (range(1, 99), MAX_PAGES)])
def test_pages_that_never_end(server, fetch, markers, pages):
    endless = ({"data": [], "hasMore": True, "nextMarker": marker} for marker in markers)
    server.fail("DateRange", *map(json_reply, endless))
    _, (problem,) = fetch("between", *JANUARY)
    assert "never came to an end" in problem
    assert len(server.requests) == pages


@pytest.mark.parametrize("replies", [[WEB_PAGE], [UNKNOWN_EXCEPTION] * ATTEMPTS])
def test_a_retired_carol_points_to_the_api(server, fetch, replies):
    server.fail("CreateSession", *replies)
    with pytest.raises(FusionError, match=r"retired.*signup"):
        fetch("cases", NUMBERS, key=None)
    assert len(server.requests) == len(replies)


def test_a_refused_key_ends_the_run_unspoken(server, fetch):
    with pytest.raises(FusionError, match="refused the API key") as refusal:
        fetch("cases", NUMBERS, key="mistyped")
    assert len(server.requests) == 1 and "mistyped" not in str(refusal.value)
    with pytest.raises(FusionError, match="copy it again") as refusal:
        fetch("cases", NUMBERS, key="mistyped\nkey")
    assert "mistyped" not in str(refusal.value)


def test_the_key_goes_into_one_header_and_nowhere_else(server, folder, reading, caplog):
    caplog.set_level(logging.DEBUG)
    server.fail(NUMBERS[1], Reply(400, KEY.encode()))
    server.fail(NUMBERS[2], json_reply({"error": KEY}))
    with Ntsb(folder, f" {KEY}\n", server.hosts) as ntsb:
        records = list(ntsb.cases(NUMBERS[:3], reading))
        assert kept(folder) and not any(KEY.encode() in f.read_bytes() for f in kept(folder))
    assert caplog.text and KEY not in f"{caplog.text} {records} {ntsb!r}"
    assert not server.asked(KEY)
    sent = {(request.server, request.headers[KEY_HEADER]) for request in server.requests}
    assert sent == {("api", KEY), ("data", None)}


def test_failures_in_a_row_end_the_run_and_go_last_in_the_next(server, fetch):
    del server.cases[:FAILURES_IN_A_ROW]
    with pytest.raises(FusionError, match="in a row"):
        fetch("official_reports", SUMMARIES)
    assert len(server.requests) == FAILURES_IN_A_ROW
    reports, problems = fetch("official_reports", SUMMARIES)
    assert (ids(reports), len(problems)) == (NUMBERS[FAILURES_IN_A_ROW:], FAILURES_IN_A_ROW)


@pytest.fixture
def interrupted(server, fetch):
    """Two PDFs were downloaded, and then the run ended."""
    server.fail("/190002/", Reply(403))
    with pytest.raises(FusionError):
        fetch("official_reports", SUMMARIES[:3])
    server.requests.clear()


def test_a_run_resumes_and_then_keeps_nothing(server, fetch, folder, interrupted):
    assert ids(fetch("official_reports", SUMMARIES[1:3])[0]) == NUMBERS[1:3]
    assert len(server.requests) == len(server.asked("/190002/")) == 1
    assert not kept(folder)


def test_stale_and_partial_files_are_downloaded_again(server, fetch, folder, interrupted):
    stale, partial = kept(folder)
    os.utime(stale, (0, stale.stat().st_mtime - FRESH_SECONDS - 1))
    partial.rename(partial.with_suffix(".part")).write_bytes(b"%PDF-")
    assert ids(fetch("official_reports", SUMMARIES[:2])[0]) == NUMBERS[:2]
    assert len(server.requests) == 2


@either_service
def test_downloads_outlive_a_failure_to_store_them(server, fetch, folder, reading, key):
    with pytest.raises(KeyboardInterrupt), Ntsb(folder, key, server.hosts) as ntsb:
        list(ntsb.between(*JANUARY, reading))
        raise KeyboardInterrupt
    server.requests.clear()
    assert ids(fetch("between", *JANUARY, key=key)[0]) == NUMBERS[:4]
    assert not server.requests

    server.cases = [replace(CASES[0], cause="A revised cause.")]
    assert [r.cause for r in fetch("between", *JANUARY, key=key)[0]] == ["A revised cause."]


def test_one_download_at_a_time(server, fetch, folder):
    with Ntsb(folder, hosts=server.hosts), pytest.raises(FusionError, match="another download"):
        fetch("cases", NUMBERS)


def test_a_folder_that_cannot_be_written(fetch, folder):
    folder.write_text("a file")
    with pytest.raises(FusionError, match="cannot be saved"):
        fetch("cases", NUMBERS)


def test_the_stand_in_is_found_through_the_environment(server, folder, reading, monkeypatch):
    monkeypatch.setenv(STAND_IN_VARIABLE, server.address)
    with Ntsb(folder) as ntsb:
        assert ntsb._hosts.on_loopback  # before anything is asked of it
        assert ids(ntsb.cases(NUMBERS[:1], reading)) == NUMBERS[:1]
