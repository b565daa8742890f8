import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from fusion.cli.output import answer_text
from fusion.ingest.fetch import KEY_VARIABLE, STAND_IN_VARIABLE
from fusion.ingest.pipeline import Import
from fusion.reports import MODEL_WRITTEN
from tests.ntsb_server import KEY, Case, NtsbServer


def test_a_library_remembers_its_encoder_and_answers_in_json(fusion, filled, tiny_model, tmp_path):
    info = fusion("info", "--json").json
    assert (info["reports"], info["photos"], info["encoder"]) == (2, 2, str(tiny_model))
    run = fusion("search", "--photo", tmp_path / "red.png", "--where", "date=2010..", "--json")
    assert (run.status, run.json["left_out_unknown"]) == (0, 1)
    assert {"results", "close_match", "keywords", "imputed", "predicted"} <= run.json.keys()
    [match] = run.json["results"]
    assert {"id", "title", "score", "facts", "url", "evidence"} <= match.keys()
    assert (match["evidence"][0]["kind"], match["evidence"][0]["page"]) == ("figure", 4)


def test_what_was_left_out_is_said_once_and_before_the_encoding(fusion, jsonl, monkeypatch):
    assert fusion("add", "absent.pdf").err.count("absent.pdf") == 1

    def interrupt(job):
        raise KeyboardInterrupt

    monkeypatch.setattr(Import, "encode_pending", interrupt)
    lost, stopped = fusion("add", "absent.pdf", jsonl({"id": "A", "text": "x"})).err.splitlines()
    assert lost.startswith("absent.pdf")
    assert stopped.startswith("Stopped.")


def test_a_prediction_is_printed_only_if_likelier_than_not(library, jsonl):
    library.add(jsonl({"id": "A", "text": "laser"}))
    predicted = {
        "damage": {"value": "Minor", "probability": 0.6},
        "injury": {"value": "Fatal", "probability": 0.44},
    }
    text = answer_text(replace(library.search(text="laser"), predicted=predicted))
    assert "if it was an accident: damage Minor (60%)\n" in text


def test_show_prints_a_record_that_add_reads_back(fusion, filled, jsonl):
    record = fusion("show", "FIRST", "--json").json
    assert (record["id"], record["photos"][0]["caption"]) == ("A", "The wing")
    assert fusion("add", jsonl(record), "--json").json["unchanged"] == 1


def test_text_for_people_marks_what_was_inferred_and_cannot_steer_the_terminal(fusion, filled):
    shown, found = fusion("show", "A").out, fusion("search", "--text", '"a ditch"').out
    assert "page 4  The wing" in shown
    assert " 1. A  Ditch" in found and "Words: It nosed over in a ditch." in found
    for out in (shown, found):
        assert "category: Airplane (inferred)" in out and "\x1b" not in out


def test_whatever_is_skipped_gives_status_1_and_the_rest_is_done(fusion, filled, jsonl):
    added = fusion("add", jsonl({"id": "C"}, "{broken"), "--json")
    assert (added.status, added.json["added"], len(added.json["problems"])) == (1, 1, 1)
    assert "line 2" in added.err
    removed = fusion("remove", "absent", "c", "--json")
    assert (removed.status, removed.json) == (1, {"removed": ["C"]})


def test_a_table_that_is_not_understood_names_the_option(fusion, filled, tmp_path):
    (tmp_path / "log.csv").write_text("Nr,Was\nX1,Rauch.\n")
    assert "--column FIELD=HEADER" in fusion("add", tmp_path / "log.csv").err


def test_export_writes_once(fusion, filled, tmp_path):
    assert fusion("export", tmp_path / "out", "--json").json == {"exported": 2}
    assert fusion("export", tmp_path / "out").status == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("show", "absent"),
        ("search", "--photo", "absent.jpg"),
        ("search", "--fact", "colour=red"),
        ("search", "--text", "ditch", "--without", "text"),
        ("search", "--batch", "absent.jsonl"),
        ("add", "x", "--encoder", "./absent"),
    ],
    ids=" ".join,
)
def test_a_refusal_gives_status_1_and_is_json_too(fusion, arguments):
    run = fusion(*arguments, "--json")
    assert (run.status, run.json) == (1, {"error": run.err.strip()})
    assert fusion(*arguments).out == ""


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("add",),
        ("search",),
        ("search", "--fact", "make"),
        ("search", "--text", "x", "--top", "0"),
        ("search", "--text", "x", "--batch", "y"),
        ("fetch", "--to", "2024-01-01"),
        ("fetch", "--from", "yesterday"),
    ],
    ids=" ".join,
)
def test_wrong_usage_gives_status_2_and_makes_no_library(fusion, arguments, tmp_path):
    run = fusion(*arguments)
    assert (run.status, run.out, "usage:" in run.err) == (2, "", True)
    assert not (tmp_path / "library").exists()


def test_a_batch_gives_an_answer_a_line_in_order(fusion, filled, jsonl):
    queries = [{"id": 1, "photos": ["red.png"], "text": None}, "", {"Text": '"zebra"', "top": 1.0}]
    run = fusion("search", "--batch", jsonl(*queries))
    first, second = map(json.loads, run.out.splitlines())
    assert (run.status, len(first["results"])) == (0, 2)
    assert second == fusion("search", "--text", '"zebra"', "--top", 1, "--json").json


def test_an_empty_batch_is_refused(fusion, jsonl):
    run = fusion("search", "--batch", jsonl(""))
    assert (run.status, "holds no queries" in run.err) == (1, True)


def test_a_lines_filters_add_to_the_commands(fusion, filled, jsonl):
    batch = jsonl({"text": "ditch", "where": {"make": "Cessna"}})
    assert fusion("search", "--batch", batch, "--where", "date=1999").json["results"] == []


def test_a_bad_line_gets_an_error_in_the_place_of_its_answer(fusion, filled, jsonl):
    bad = {
        "{broken": "not valid JSON",
        "[]": "JSON object",
        '{"photos": [7]}': "list of paths",
        '{"photos": "absent.jpg"}': "no such file",
        '{"text": "ditch", "photo": "red.png"}': 'meant to be "photos"',
        '{"text": "ditch", "make": "Piper"}': 'inside "facts"',
    }
    run = fusion("search", "--batch", jsonl(*bad, {"text": "ditch"}))
    *errors, answer = map(json.loads, run.out.splitlines())
    for number, (message, reply) in enumerate(zip(bad.values(), errors, strict=True), 1):
        assert message in reply["error"] and f"line {number}:" in run.err
    assert (run.status, len(answer["results"])) == (1, 2)


@pytest.fixture
def ntsb(monkeypatch):
    cases = [Case("CEN24LA001", 190001), Case("CEN24LA002", 190002, "2024-04-02", "N77AB")]
    with NtsbServer(cases) as server:
        monkeypatch.setenv(STAND_IN_VARIABLE, server.address)
        monkeypatch.setenv(KEY_VARIABLE, KEY)
        yield server


def test_fetch_replaces_a_summary_with_the_official_report(fusion, filled, ntsb, jsonl):
    url = (
        "https://data.ntsb.gov/carol-repgen/api/Aviation/ReportMain/GenerateNewestReport/190001/pdf"
    )
    summary = {"id": "CEN24LA001", "text": "Ours.", "source": MODEL_WRITTEN, "url": url}
    fusion("add", jsonl(summary))
    run = fusion("fetch", "--json")
    assert (run.status, run.json["updated"], run.json["encoded"]) == (0, 1, 1)
    report = fusion("show", "CEN24LA001", "--json").json
    assert ntsb.cases[0].analysis in report["text"] and report["url"] == url
    assert (len(report["photos"]), fusion("info", "--json").json["summaries"]) == (1, 0)
    assert fusion("fetch").status == 0 and len(ntsb.asked("/pdf")) == 1


def test_fetch_by_dates_and_by_number_makes_one_report_a_case(fusion, filled, ntsb):
    by_dates = fusion("fetch", "--from", "2024-03-01", "--to", "2024-04-30", "--json")
    by_number = fusion("fetch", "cen24la002", "CEN24LA999", "--json")
    assert (by_dates.status, by_dates.json["added"]) == (0, 2)
    assert (by_number.status, by_number.json["added"], by_number.json["updated"]) == (1, 0, 1)
    assert "CEN24LA999" in by_number.err
    assert KEY not in repr((by_dates, by_number))
    assert fusion("search", "--text", "N77AB", "--json").json["results"][0]["id"] == "CEN24LA002"


def test_fetch_says_when_it_is_offline(fusion, ntsb):
    ntsb.close()
    run = fusion("fetch", "CEN24LA001")
    assert (run.status, "Stopped early" in run.err) == (1, True)


@pytest.mark.parametrize("arguments", [["--help"], ["info"], ["show", "AAR7005"]], ids=" ".join)
def test_quick_commands_import_nothing_heavy(starter_library, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "fusion", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "fusion.cli" in imported
    assert not imported & {"torch", "faiss", "gradio", "transformers", "pyarrow", "matplotlib"}


def test_a_terminal_that_lacks_a_character_still_gets_the_report(filled, tmp_path):
    command = [sys.executable, "-m", "fusion", "--library", tmp_path / "library", "show", "B"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert b"A zebra ?? crossed." in out


def test_a_finished_command_leaves_all_in_the_one_database_file(filled, tmp_path):
    folder = shutil.copytree(tmp_path / "library", tmp_path / "copy")
    subprocess.check_call([sys.executable, "-m", "fusion", "remove", "B", "--library", folder])
    assert [file.name for file in folder.glob("library.*")] == ["library.sqlite"]
