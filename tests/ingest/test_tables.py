import csv
import io
import json
from datetime import datetime

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from fusion.reports import Report

CSV = (
    "Report No,Date,Make,Model,Narrative,Owner\n"
    "A-1,2024-01-25,CESSNA,172,Hit a fénce.,Private\n"
    'A-2,2024-02-03,Piper,PA-28,"Ran off, then tipped.",Private\n'
)
ROWS = list(csv.reader(io.StringIO(CSV)))
EXPECTED = [
    Report(report_id, text=text, source="Imported table", facts=facts)
    for report_id, text, facts in [
        ("A-1", "Hit a fénce.", {"date": "2024-01-25", "make": "Cessna", "model": "172"}),
        ("A-2", "Ran off, then tipped.", {"date": "2024-02-03", "make": "Piper", "model": "PA-28"}),
    ]
]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def with_dates(first, second):
    return CSV.replace("2024-01-25", first).replace("2024-02-03", second)


def assert_expected(found):
    assert (found.reports, found.problems) == (EXPECTED, [])


@pytest.mark.parametrize(
    "text",
    [
        written(ROWS, delimiter=";"),
        written(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
        written([row[::-1] for row in ROWS], lineterminator="\r"),
        written([[header.upper() + " " for header in ROWS[0]], [], *ROWS[1:], [""] * 6]),
        'sep=,\n"Occurrences, 2024\n\nGroup,,,,Words,\n' + CSV,
        with_dates("25/01/2024", "03/02/2024"),
        with_dates("1/25/24 18:00", "2/3/24 9:00"),
        with_dates("45316", "45325.5"),
    ],
)
def test_as_people_save_it(imported, saved, text):
    assert_expected(imported(saved("t.csv", text)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_tables_saved_as_text(imported, saved, encoding):
    assert_expected(imported(saved("t.txt", written(ROWS, delimiter="|"), encoding)))


def test_workbook_with_typed_cells_and_a_sheet_of_notes(imported, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Exported for the review"])
    sheet = workbook.create_sheet("Data")
    typed = ["A-1", datetime(2024, 1, 25), "CESSNA", 172.0, "Hit a fénce._x000D_"]
    for row in (["A title"], [], ROWS[0], typed, ROWS[2]):
        sheet.append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert_expected(imported(tmp_path / "t.xlsx"))


def test_parquet_json_and_xml(imported, saved, tmp_path):
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "t.parquet")
    saved("t.json", json.dumps({"results": records}))
    saved("t.jsonl", "\n".join(map(json.dumps, records)))
    elements = (
        f"<r id='{number}'><date>{day}</date><aircraft><make>{make}</make><model>{model}</model>"
        f"</aircraft><owner><city>{owner}</city></owner><text><![CDATA[{text}]]></text></r>"
        for number, day, make, model, text, owner in ROWS[1:]
    )
    saved("t.xml", f"<all>{''.join(elements)}</all>")
    for suffix in ("parquet", "json", "jsonl", "xml"):
        assert_expected(imported(tmp_path / f"t.{suffix}"))


@given(
    texts=st.lists(st.text('ab ,;|\t"\né').map("<{}>".format), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
)
def test_any_text_comes_through_any_separator(imported, tmp_path_factory, texts, separator):
    rows = [["id", "text"], *([f"R{number}", text] for number, text in enumerate(texts))]
    path = tmp_path_factory.mktemp("texts") / "t.csv"
    path.write_bytes(written(rows, delimiter=separator).encode())
    assert [report.text for report in imported(path).reports] == texts


def test_a_column_of_ambiguous_dates_is_not_guessed(imported, saved):
    found = imported(saved("t.csv", with_dates("01/02/2024", "03/02/2024")))
    assert ["date" in report.facts for report in found.reports] == [False, False]
    assert "t.csv, line 2: the date 01/02/2024 is ambiguous" in found.problems[0]


def test_a_fault_down_a_column_is_counted(imported, saved):
    rows = [["id", "text", "damage"], *([f"R{n}", "words", "dented"] for n in range(50))]
    found = imported(saved("t.csv", written(rows)))
    assert len(found.reports) == 50 and len(found.problems) == 12
    assert found.problems[-2].endswith("39 more problems with the damage")
    assert "line 51" in found.problems[-1]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("A-3,2024,Piper,PA-28,An unquoted, comma,Private\n", "7 cells under 6"),
        ('A-3,2024,Piper,PA-28,"Cut sh', "cut short"),
        ("Total,,,344,,\n", "totals"),
        ("A-3,,,,,\n", "no text, photo or fact"),
    ],
)
def test_a_row_that_cannot_be_trusted_is_named(imported, saved, row, said):
    found = imported(saved("t.csv", CSV + row))
    (problem,) = found.problems
    assert found.reports == EXPECTED and "line 4: skipped" in problem and said in problem


def test_unknown_headers_ask_for_a_mapping(imported, saved):
    path = saved("t.csv", "Nr;Was;Danach;Bilder\nX1;Rauch.;Gelandet.;a.jpg, b.jpg | gone.jpg\n")
    saved("a.jpg")
    saved("b.jpg")
    assert "'Was'" in imported(path).problems[0] and "text=HEADER" in imported(path).problems[0]
    found = imported(path, columns={"id": "nr", "text": "Was+Danach", "photos": "Bilder"})
    assert found["X1"].text == "Rauch.\n\nGelandet."
    assert [photo.file.name for photo in found["X1"].photos] == ["a.jpg", "b.jpg"]
    assert ["gone.jpg" in problem for problem in found.problems] == [True]
    assert "no column 'Text'" in imported(path, columns={"text": "Text"}).problems[0]
    assert "not a field" in imported(path, columns={"story": "Was"}).problems[0]


def test_row_numbers_of_unrelated_tables_do_not_collide(imported, saved):
    one, edited, other = (
        imported(saved("t.csv", f"id,date,text\n1,{day},{text}\n")).only
        for day, text in (("2020-01-01", "a"), ("2020-01-01", "b"), ("2021-05-05", "a"))
    )
    assert one.id == edited.id != other.id
    assert one.aliases == ("1",)


def test_rows_without_an_id_get_stable_ones(imported, saved):
    first = imported(saved("a.csv", "summary\nSmoke.\nFire.\n")).reports
    again = imported(saved("b.csv", "summary\nFire.\nSmoke.\n")).reports
    assert first == again[::-1] and first[0].id != first[1].id


def test_rows_with_one_id_merge_unless_they_contradict(imported, saved):
    saved("a.jpg")
    saved("b.jpg")
    path = saved("t.csv", "id,text,photo\nR1,Smoke.,a.jpg\nR1,Bird strike.,\nR1,,b.jpg\n")
    merged, apart = imported(path).reports
    assert (merged.id, merged.text, len(merged.photos)) == ("R1", "Smoke.", 2)
    assert apart.id.startswith("R1-") and apart.text == "Bird strike."
