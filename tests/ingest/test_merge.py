"""Which records are one report, and what each may change of it."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.ingest.merge import merge, same_occurrence
from fusion.reports import MODEL_WRITTEN, Photo, Report
from tests.encoders.fake import FakeEncoder, fake_library

CASE = "CEN24LA001"
WING, GEAR = (Photo(Path(f"{name}.jpg"), 3, name, "PDF") for name in ("wing", "gear"))
CODED = Report(
    CASE,
    aliases=("190001",),
    text="The airplane left the runway.",
    cause="A late correction.",
    url="https://example.org/case",
    source="Export",
    facts={"date": "2024-03-11", "location": "Salina, KS", "make": "Cessna", "damage": "Minor"},
)
PDF = Report(
    CASE,
    title="Runway excursion",
    text="The airplane bounced in a gust, left the runway and nosed over in a ditch.",
    source="PDF",
    photos=(WING,),
    facts={"date": "2024-03-12", "model": "172S"},
    document=Path("final.pdf"),
    page_starts=(0, 30),
)
SUMMARY = replace(
    CODED,
    title="Our title",
    text="Our summary, which happens to be longer than the official text of this short report is.",
    cause="Our cause.",
    source=MODEL_WRITTEN,
    photos=(Photo(page=3, source=MODEL_WRITTEN, vector=b"\0\0"),),
)


def dated(id_, date, *aliases):
    return Report(id_, aliases, facts={"date": date} if date else {})


@pytest.mark.parametrize(
    ("other", "same"),
    [
        (Report(CASE.lower()), True),
        (Report("AAR2401", aliases=(CASE,)), True),
        (dated("190001", "2024-03-11"), True),
        (dated("190001", "2024-03-12"), True),
        (dated("190001", "2024-03"), True),
        (dated("190001", "2024-03-13"), False),
        (dated("190001", "1998-03"), False),
        (dated("190001", None), False),
        (replace(CODED, id="CEN24LA002", aliases=()), False),
    ],
)
def test_a_shared_name_joins_records_and_a_bare_number_needs_the_date_too(other, same):
    assert same_occurrence(CODED, other) == same_occurrence(other, CODED) == same


def test_a_row_number_joins_nothing():
    assert not same_occurrence(dated("A", "2024-03-11", "17"), dated("B", "2024-03-11", "17"))


def test_the_ntsb_number_becomes_the_id_in_either_order():
    by_key = dated("190001", "2024-03-11")
    for report in (merge(by_key, CODED), merge(CODED, by_key)):
        assert (report.id, report.aliases) == (CASE, ("190001",))


def test_a_pdf_gives_the_text_and_an_export_the_codes_in_either_order():
    report = merge(CODED, PDF)
    assert report == merge(PDF, CODED)
    assert (report.text, report.page_starts, report.photos) == (PDF.text, (0, 30), (WING,))
    assert (report.cause, report.url) == (CODED.cause, CODED.url)
    assert report.facts == CODED.facts | {"model": "172S"}


@pytest.mark.parametrize("source", ["PDF", "Export", "Another export", ""])
def test_a_thinner_record_erases_nothing(source):
    whole = merge(CODED, PDF)
    thin = Report(
        CASE, text="Left it.", source=source, facts={"date": "2024", "location": "Salina"}
    )
    assert merge(whole, thin) == whole


def test_a_longer_text_from_elsewhere_keeps_the_pdf_but_not_its_page_offsets():
    report = merge(PDF, replace(CODED, text=PDF.text * 2))
    assert (report.text, report.document, report.page_starts) == (PDF.text * 2, PDF.document, ())


def test_a_shorter_pdf_of_the_same_case_only_adds():
    facts = {"model": "172", "weather": "VMC"}
    first = replace(PDF, title="Preliminary", text="It left.", photos=(GEAR,), facts=facts)
    report = merge(PDF, replace(first, document=Path("preliminary.pdf"), page_starts=(0,)))
    photos = (WING, replace(GEAR, page=None))
    assert report == replace(PDF, photos=photos, facts=PDF.facts | {"weather": "VMC"})


def test_a_source_may_correct_itself():
    facts = CODED.facts | {"damage": "Substantial"}
    corrected = replace(CODED, text="It overran.", cause="Ice.", facts=facts)
    assert merge(CODED, corrected) == corrected


def test_an_edited_export_corrects_a_fact_but_the_same_pdf_again_does_not():
    whole = merge(CODED, PDF)
    edited = replace(whole, facts=whole.facts | {"model": "172R"})
    assert merge(whole, edited) == edited
    assert merge(edited, PDF) == edited


def test_the_official_pdf_replaces_a_summary_and_none_of_our_words_remain():
    report = merge(SUMMARY, PDF)
    assert (report.title, report.text, report.cause) == (PDF.title, PDF.text, "")
    assert (report.model_written, report.photos) == (False, (WING,))
    assert report.facts == SUMMARY.facts | {"model": "172S"}


def test_a_summary_never_displaces_the_record():
    report = merge(CODED, SUMMARY)
    assert (report.title, report.text, report.cause) == ("", CODED.text, CODED.cause)
    assert not report.model_written


def test_a_recorded_fact_beats_an_inferred_one_in_either_order():
    inferred = Report(CASE, facts={"category": "Airplane"}, inferred=("category",))
    recorded = Report(CASE, facts={"category": "Glider"})
    assert merge(inferred, recorded) == merge(recorded, inferred) == recorded


@given(st.lists(st.sampled_from([CODED, PDF, SUMMARY, dated(CASE, "2024")]), min_size=1))
def test_merging_the_last_record_again_changes_nothing(records):
    report = Report(CASE)
    for record in records:
        report = merge(report, record)
    assert merge(report, records[-1]) == report


def test_a_record_can_show_that_two_reports_are_one(library, jsonl):
    library.add(jsonl({"id": "AAR2401", "text": "The long text."}, {"id": CASE, "cause": "Ice."}))
    library.add(jsonl({"id": CASE, "aliases": ["AAR2401"]}))
    report = library.get("AAR2401")
    assert (report.id, report.text, report.cause) == (CASE, "The long text.", "Ice.")
    assert (library.info().reports, library.info().pending) == (1, 0)


def substance(report):
    return len(report.text), bool(report.cause), len(report.photos), set(report.facts)


def test_real_files_give_the_same_reports_in_any_order(real_data, tmp_path):
    folder = real_data / "aviation"
    exports = [path for path in sorted((folder / "exports").iterdir()) if "asrs" not in path.name]
    pdfs = [folder / "pdfs" / name for name in ("91631.pdf", "106552.pdf", "ANC25LA012.pdf")]
    paths = [*exports, *pdfs]
    outcomes = []
    for number, order in enumerate([paths, paths[::-1]]):
        library = fake_library(tmp_path / str(number), FakeEncoder(width=8))
        counts = [library.add(path) for path in order]
        reports = [library.store.reports[n] for n in library.store.reports.numbers()]
        outcomes.append({frozenset((r.id, *r.aliases)): substance(r) for r in reports})
        assert sum(count.updated for count in counts) > 0
        library.add(*order)
        again = library.add(*order)
        assert (again.added, again.updated) == (0, 0)
    assert outcomes[0] == outcomes[1]
