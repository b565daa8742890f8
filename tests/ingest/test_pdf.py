"""The text of a PDF, scans, refusals and the real reports."""

import subprocess
import sys
from itertools import pairwise

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.pdfencrypt import StandardEncryption

from benchmarks.ingest import pdfs as benchmark
from fusion.ingest.pdf import document, ocr, read_pdf
from fusion.ingest.reading import Reading
from fusion.reports import Problem
from tests.ingest.pdf_pages import PROSE, pdf, photo, picture, read, records, text

# Text


def test_headers_footers_and_contents_go_and_every_page_keeps_its_offset():
    def page(number, *body):
        header = text(f"Chapter {'AB'[number % 2]} Field Inquiry Branch", top=760)
        return [header, text(*body), text(f"- {number} -", top=40)]

    contents = ["Contents", *(f"{name} {'.' * 40} 3" for name in ("Flight", "Crew", "Wind"))]
    report = read(
        page(1, *contents),
        page(2, "Oak.", *PROSE),
        [],
        *(page(number, f"{word}.") for number, word in enumerate(["Elm", "Ash", "Yew", "Fir"], 4)),
    )
    assert report.text == f"Oak.\n{' '.join(PROSE)}\nElm.\nAsh.\nYew.\nFir."
    assert len(report.page_starts) == 7
    assert [report.page_at(report.text.index(w)) for w in ("Oak", "Elm", "Fir")] == [2, 4, 7]


def test_a_sentence_runs_on_over_a_page_and_only_soft_hyphens_go():
    first = text("The propeller was bent, as was the pro-", "peller of the other twin-", "engine")
    report = read([first], [text("machine.")])
    assert report.text == (
        "The propeller was bent, as was the propeller of the other twin-engine machine."
    )


@settings(max_examples=20)
@given(st.lists(st.lists(st.text("abZ .-:", max_size=30), max_size=4), min_size=1, max_size=5))
def test_page_offsets_are_ordered_and_within_the_text(pages):
    report = read([text(*PROSE)], *([text(*lines, top=500)] for lines in pages))
    assert len(report.page_starts) == len(pages) + 1
    assert all(a <= b for a, b in pairwise([0, *report.page_starts, len(report.text)]))


# Scans


def scan(*lines):
    page = pypdfium2.PdfDocument(pdf([text(*lines, size=14)]))[0]
    return [picture(page.render(scale=2).to_pil(), (0, 0, 612, 792))]


def test_without_ocr_the_problem_names_the_remedy(monkeypatch):
    monkeypatch.setattr(ocr, "installed", lambda: False)
    (problem,) = records(pdf(scan(*PROSE), scan("More.")))
    assert problem.where == "report.pdf, pages 1 to 2"
    assert "scanned" in problem.reason and 'pip install ".[ocr]"' in problem.reason

    problem, report = records(pdf([text(*PROSE)], scan("More.")))
    assert problem.where == "report.pdf, page 2" and PROSE[0] in report.text


@pytest.mark.skipif(not ocr.installed(), reason="the ocr extra is not installed")
def test_a_scanned_page_is_read():
    report = read(scan("On 5 June 1972 the helicopter was destroyed by fire."))
    assert (report.facts["date"], report.facts["damage"]) == ("1972-06-05", "Destroyed")
    assert not report.photos


def test_ocr_is_not_loaded_until_it_is_needed():
    check = "import sys, fusion.ingest.pdf; sys.exit('onnxruntime' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


# Refusals


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"plain words", "not a PDF"),
        (b"<!DOCTYPE html><html>Not found</html>", "a web page"),
        (pdf([text(*PROSE)])[:400], "cut short"),
        (pdf([text(*PROSE)], encrypt="secret"), "encrypted"),
        (pdf([]), "no text and no photos"),
    ],
    ids=["empty", "text", "web page", "truncated", "encrypted", "blank"],
)
def test_an_unreadable_file_gets_a_plain_reason(content, reason):
    (problem,) = records(content)
    assert problem.where == "report.pdf" and reason in problem.reason


def test_a_pdf_that_only_forbids_changes_is_read():
    (report,) = records(pdf([text(*PROSE)], encrypt=StandardEncryption("", "owner", canModify=0)))
    assert PROSE[0] in report.text


def test_a_missing_file_is_a_problem(tmp_path):
    (problem,) = read_pdf(tmp_path / "gone.pdf", Reading(tmp_path))
    assert isinstance(problem, Problem) and problem.where == "gone.pdf"


@pytest.mark.parametrize(
    ("module", "limit"),
    [(document, "MAX_MEGABYTES"), (document, "MAX_PAGES"), (ocr, "MAX_SCANNED_PAGES")],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, module, limit):
    monkeypatch.setattr(ocr, "installed", lambda: True)
    monkeypatch.setattr(module, limit, 0)
    (problem,) = records(pdf(scan("One page.")))
    assert "limit" in problem.reason


def test_an_enormous_picture_is_refused_and_the_text_is_kept():
    content = pdf([text(*PROSE), picture(photo(1, (1000, 1000)))])
    claimed = content.replace(b"/Height 1000 /", b"/Height 99999/")
    problem, report = records(claimed.replace(b"/Width 1000\n", b"/Width 99999"))
    assert "megapixels" in problem.reason and PROSE[0] in report.text


@settings(max_examples=30)
@given(st.data())
def test_a_corrupted_file_never_raises(data):
    page = [text(*PROSE), picture(photo(1, (100, 100)))]
    content = bytearray(pdf(page, pageCompression=0, invariant=True))
    start = data.draw(st.integers(0, 1500) | st.integers(len(content) - 1500, len(content)))
    content[start : start + 8] = data.draw(st.binary(max_size=8))
    assert records(bytes(content))


# Real reports


def test_real_reports_meet_the_targets(real_data, tmp_path, monkeypatch):
    monkeypatch.setattr(ocr, "installed", lambda: False)
    pairs, found, labelled = [], 0, 0
    for path, labels in benchmark.labelled_pdfs(real_data):
        *_, report = read_pdf(path, Reading(tmp_path))
        counts = benchmark.photo_counts(real_data, report, labels)
        found, labelled = found + counts["found"], labelled + counts["labelled"]
        pairs.append((report.facts, labels))
        assert report.cause and report.title != path.stem
    assert found >= 0.9 * labelled > 0
    for key in ("date", "make"):
        verdicts = benchmark.agreement(pairs)[key]
        assert verdicts["agrees"] >= 0.85 * verdicts.total() > 0


@pytest.mark.parametrize(
    ("name", "report_id", "photos"),
    [
        ("20071229X02007", "NYC08CA055", 0),
        ("91631", "CEN15FA316", 1),
        ("AIR2204", "AIR2204", 0),
        ("ATSB_a_2007_030", "AO-2007-030", 10),
    ],
)
def test_real_ids_and_photo_counts(real_data, tmp_path, name, report_id, photos):
    (report,) = read_pdf(real_data / "aviation" / "pdfs" / f"{name}.pdf", Reading(tmp_path))
    assert (report.id, report.aliases, len(report.photos)) == (report_id, (), photos)
