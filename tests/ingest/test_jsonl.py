import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.ingest.jsonl import to_record
from fusion.reports import Photo, Report


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_every_field_survives_a_round_trip(imported, saved, tmp_path):
    report = Report(
        id="CEN15FA316",
        aliases=("91631",),
        title="Tïtle",
        text=" page one\r\npage two ",
        cause="Cause",
        url="https://example.org/r",
        source="Report PDF",
        photos=(
            Photo(saved("photos/a.jpg"), 2, "Left wing", "Report PDF"),
            Photo(page=1, vector=b"\x00\x3c\x00\xc0", encoder="tiny"),
        ),
        facts={"date": "2015-07", "make": "Beech", "category": "Airplane", "injury": "None"},
        inferred=("category",),
        document=saved("documents/r.pdf"),
        page_starts=(0, 11),
    )
    record = to_record(report, relative_to=tmp_path)
    assert record["photos"][0]["file"] == "photos/a.jpg"
    saved("reports.jsonl", lines(record))
    assert imported(tmp_path).only == report


@given(text=st.text(), title=st.text(), ascii_only=st.booleans())
def test_any_text_survives_a_round_trip(imported, tmp_path_factory, text, title, ascii_only):
    report = Report("1", title=title, text=text)
    path = tmp_path_factory.mktemp("texts") / "r.jsonl"
    path.write_bytes(json.dumps(to_record(report), ensure_ascii=ascii_only).encode())
    assert imported(path).only == report


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_as_people_save_it(imported, saved, encoding):
    text = '\r\n{"ID": 7, "Text": "café \\ud800", "cause": null, "Facts": {"Model": 172}}\r\n \r\n'
    report = imported(saved("r.JSONL", text, encoding)).only
    assert report == Report("7", text="café \ufffd", facts={"model": "172"})


@pytest.mark.parametrize("name", ["r.json", "r.jsonl"])
@pytest.mark.parametrize("indent", [None, 2])
def test_arrays_and_lines_under_either_suffix(imported, saved, name, indent):
    records = [{"id": "1", "text": "one"}, {"id": "2", "text": "two", "batch": 4}]
    for content in (json.dumps(records, indent=indent), lines(*records)):
        found = imported(saved(name, content))
        assert (found.reports, found.problems) == (
            [Report("1", text="one"), Report("2", text="two")],
            [],
        )


def test_a_bad_record_is_named_and_the_rest_goes_in(imported, saved):
    text = lines({"id": "a"}, {"text": "no id"}, [1], {"id": "b", "text": {}}) + "{oops\n"
    found = imported(saved("r.jsonl", text + "[" * 100_000 + "\n" + lines({"id": "c"})))
    assert [report.id for report in found.reports] == ["a", "c"]
    assert [p.split(": ")[0].rpartition("/")[2] for p in found.problems] == [
        f"r.jsonl, line {number}" for number in range(2, 7)
    ]


@pytest.mark.parametrize(
    ("part", "said"),
    [
        ({"facts": {"make": "PIPER", "date": "01/02/2024"}}, "ambiguous"),
        ({"facts": {"make": "PIPER", "colour": "red"}}, "not a fact"),
        ({"photos": [{"caption": "where?"}]}, 'needs a "file"'),
        ({"photos": [{"file": "a.jpg", "page": -1}]}, "whole number"),
        ({"photos": [{"vector": "?", "encoder": "e"}]}, "base64"),
        ({"photos": ["../a.jpg"]}, "outside"),
        ({"document": "gone.pdf"}, "not found"),
        ({"page_starts": [3, 0]}, "rising"),
        ({"titel": "T"}, 'meant to be "title"'),
        ({"date": "2020"}, 'inside "facts"'),
    ],
)
def test_a_bad_part_costs_only_itself(imported, saved, tmp_path, part, said):
    path = saved("r.jsonl", lines({"id": "a", "text": "kept", "facts": {"make": "PIPER"}} | part))
    found = imported(path, boundary=tmp_path)
    assert found.reports == [Report("a", text="kept", facts={"make": "Piper"})]
    (problem,) = found.problems
    assert problem.startswith("r.jsonl, line 1") and said in problem


def test_writing_records_imports_no_heavy_library():
    code = "import sys, fusion.ingest.jsonl; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "pyarrow", "ftfy", "openpyxl"}.isdisjoint(loaded)
