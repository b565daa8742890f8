"""Whatever a file holds, it gives reports or a message, and costs nothing beside it."""

import json
import os
import random
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fusion.cli.batch import batch_query
from fusion.ingest import json_stream
from fusion.ingest.files import read_paths
from fusion.ingest.jsonl import RECORD_KEYS
from fusion.ingest.pdf import ocr
from fusion.ingest.reading import Reading
from fusion.reports import FusionError, Report
from fusion.reports.dates import DateOrder, read_date
from fusion.reports.facts import FACT_KEYS, normalise_fact
from fusion.search.filters import parse_filters
from tests.encoders.fake import fake_library
from tests.ingest.readers import samples

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

AWKWARD = ["", " ", "\0", "a\ud800", "..", "../x", "Total", "2024", "01/02/2024", "&#" + "9" * 5000]
TEXTS = st.text(max_size=12) | st.sampled_from([*AWKWARD, "x" * 400, "fence", "Minor", "R-1"])
FOREIGN = [
    "date",
    "narrative",
    "NtsbNo",
    "Mkey",
    "ev_id",
    "vehicles",
    "events",
    "fatalities",
    "ACN",
]
QUERY_KEYS = ["photos", "text", "facts", "like", "where", "without", "method", "top"]


def json_values(keys):
    return st.recursive(
        TEXTS | st.none() | st.booleans() | st.integers() | st.floats(),
        lambda inner: st.lists(inner, max_size=3) | json_objects(keys, inner),
        max_leaves=6,
    )


def json_objects(keys, values):
    return st.dictionaries(st.sampled_from(keys), values, max_size=4)


def read(name, content):
    """The ids of the reports, and the problems."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content)
        records = list(read_paths([path], Reading(Path(folder))))
    ids = [record.id for record in records if isinstance(record, Report)]
    return ids, [str(record) for record in records if not isinstance(record, Report)]


def assert_no_fault_of_ours(problems):
    """That wording is for an exception that no reader expected."""
    assert not [problem for problem in problems if "may be damaged" in problem]


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stocked")
    (folder / "a.csv").write_bytes(samples.good_files()["a.csv"])
    library = fake_library(folder / "library")
    library.add(folder / "a.csv")
    return library


@pytest.mark.parametrize("name", samples.good_files())
def test_a_damaged_file_is_imported_or_named_and_costs_no_other(
    library, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(ocr, "installed", lambda: False)
    (folder := tmp_path / "files").mkdir()
    for seed in range(25):
        content = samples.damaged(samples.good_files()[name], random.Random(seed))
        (folder / str(seed)).mkdir()
        (folder / str(seed) / name).write_bytes(content)
        ids, problems = read(name, content)
        assert ids or problems
        if not name.endswith((".xlsx", ".parquet", ".zip")):
            assert_no_fault_of_ours(problems)
    (folder / "z.csv").write_text("id,text\nLAST,It stood still.\n")
    library.add(folder)
    assert library.get("LAST").text == "It stood still."


@given(json_objects([*RECORD_KEYS], json_values([*FACT_KEYS, "file", "page", "vector", "encoder"])))
def test_any_record_is_stored_or_named(stocked, tmp_path_factory, record):
    path = tmp_path_factory.mktemp("records") / "a.jsonl"
    path.write_text(samples.json_lines([{"id": "ODD", "facts": {}} | record, {"id": "LAST"}]))
    outcome = stocked.add(path)
    assert_no_fault_of_ours(map(str, outcome.problems))
    assert stocked.remove("LAST") == "LAST"
    assert outcome.added + outcome.updated + outcome.unchanged == 2 or outcome.problems


@given(json_objects(FOREIGN, json_values(FOREIGN)))
@example({"NtsbNo": "CEN24LA002", "narrative": AWKWARD[-1]})
def test_any_foreign_record_leaves_the_next_one_whole(record):
    last = {"NtsbNo": "CEN24LA001", "ev_id": "20240101X00001", "date": "2024", "ev_date": "2024"}
    ids, problems = read("a.json", json.dumps([record, last]).encode())
    assert_no_fault_of_ours(problems)
    assert "CEN24LA001" in ids


@given(st.text(st.sampled_from('ab,,""\n\r'), max_size=12), st.integers(0, 5))
@example('R-9,2024,Bell,Minor,0,"never closed', 0)
def test_no_broken_line_of_a_csv_swallows_the_rows_after_it(broken, place):
    lines = [",".join(row).replace(", ", " ") for row in samples.ROWS]
    text = "\n".join([",".join(samples.HEADERS), *lines[:place], broken, *lines[place:]])
    ids, _ = read("a.csv", text.encode())
    assert {row[0] for row in samples.ROWS} <= set(ids)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.xml"])
def test_a_file_that_is_cut_short_gives_the_records_before_the_cut(name):
    content = samples.good_files()[name]
    ids, problems = read(name, content[: content.index(b"fence 4")])
    assert ids == ["R-0", "R-1", "R-2", "R-3"] and len(problems) == 1


def test_a_damaged_sheet_gives_its_rows_so_far_and_the_next_sheet():
    parts = samples.unzipped(
        samples.workbook([samples.HEADERS, *samples.ROWS[:4]], [samples.HEADERS, *samples.ROWS[4:]])
    )
    name = "xl/worksheets/sheet1.xml"
    parts[name] = parts[name].replace(b'<row r="4"', b"<<")
    ids, (problem,) = read("a.xlsx", samples.zipped(parts))
    assert ids == ["R-0", "R-1", "R-4", "R-5"] and "after row 3: the rest was not read" in problem


def test_a_damaged_row_group_costs_only_its_own_rows():
    content = samples.columnar(
        samples.RECORDS, row_group_size=2, compression="none", write_statistics=False
    )
    ids, (problem,) = read("a.parquet", content.replace(b"fence 2", b"fence \xff"))
    assert ids == ["R-0", "R-1", "R-4", "R-5"] and "rows 3 to 4" in problem


def test_a_member_that_cannot_be_unpacked_costs_no_other():
    content = bytearray(samples.zipped({"a.txt": "Words.", "b.jsonl": '{"id": "B"}'}))
    content[content.index(b"PK\1\2") + 8] |= 0x20  # a feature that Python lacks
    ids, (problem,) = read("a.zip", content)
    assert ids == ["B"] and "a.txt: not unpacked" in problem


@given(st.lists(json_values(FOREIGN), min_size=1, max_size=4), st.integers(1, 9), st.booleans())
def test_streamed_json_is_what_json_reads_whole(tmp_path_factory, values, chunk, wrapped):
    path = tmp_path_factory.mktemp("json") / "a.json"
    whole = {"errors": [1], "Results": values, "count": 1} if wrapped else values
    path.write_text(json.dumps(whole, indent=chunk % 3 or None))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        streamed = [value for _, value in json_stream.json_records(path)]
    assert json.dumps(streamed) == json.dumps(values)


@pytest.mark.skipif(os.name != "posix", reason="needs links and names that are not text")
def test_the_odd_things_in_a_folder_cost_only_themselves(library, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "loop").symlink_to("loop")
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.csv")
    (folder / "a.jsonl").write_text('{"id": "A", "text": "Kept.", "photos": ["loop"]}\n')
    (folder / "notes.txt").write_bytes(bytes(100))
    (folder / "scene.jpg").write_bytes(samples.good_files()["a.jpg"])
    untitled = samples.pdf([samples.text(*samples.PROSE)])
    (folder / os.fsdecode(b"caf\xe9.pdf")).write_bytes(untitled)
    outcome = library.add(folder)
    named = [problem.where.rpartition("/")[2] for problem in outcome.problems]
    assert (outcome.added, sorted(named)) == (3, ["A, loop", "loop", "notes.txt", "pipe.csv", "up"])


DATE_PIECES = ["2024", "02", "30", "1", "13", "0", "٣", "²", "feb", "mon", "st", " ", "/", ".", "t"]


@given(st.lists(st.sampled_from(DATE_PIECES), max_size=7).map("".join), st.sampled_from(DateOrder))
def test_any_date_is_refused_or_read_to_one_that_reads_as_itself(text, order):
    with suppress(FusionError):
        date = read_date(text, order)
        assert date.isascii() and read_date(date) == date


@given(st.sampled_from(FACT_KEYS), TEXTS)
@example("model", "Écureuil B2")
def test_a_fact_passes_the_filter_for_itself(key, text):
    try:
        value = normalise_fact(key, "".join(filter(str.isprintable, text)))
        filters = parse_filters({key: value})
    except FusionError:
        return
    assert [one.verdict(value) for one in filters] == [True] * bool(value)


@given(json_objects(QUERY_KEYS, json_values(FACT_KEYS) | json_objects(FACT_KEYS, TEXTS)))
@example({"like": "a\ud800"})
@example({"facts": {"location": "a\ud800"}, "where": {"model": [float("nan")]}})
def test_any_line_of_a_batch_is_answered_or_refused(stocked, line):
    with suppress(FusionError):
        query = batch_query({"text": "fence"} | line, stocked.store.reports.folder, {"where": {}})
        json.dumps(stocked.search(**query, predict=False).to_json(), allow_nan=False)
