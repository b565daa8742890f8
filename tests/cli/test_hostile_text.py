"""What the commands print and write, for reports, names and queries that a terminal would obey."""

import json
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.encoders.fake import paint
from tests.hostile import CODES, FILE_NAME, HOSTILE, MARKUP, hostile_record

NAME = f"$x^$ {MARKUP}"


@pytest.fixture
def added(fusion, jsonl, tiny_model, tmp_path):
    paint(tmp_path / FILE_NAME, "red")
    records = (hostile_record(f"{NAME}{end}") for end in ("", " \x9b2J", " 3"))
    assert fusion("add", jsonl(*records), "--encoder", tiny_model).status == 0


def assert_only_text(printed):
    assert printed.replace("\n", "").isprintable()
    assert "\nForged" not in printed


def test_no_command_steers_the_terminal_or_forges_a_line(fusion, added, tmp_path):
    (tmp_path / f"{FILE_NAME}.pdf").write_text("not a PDF")
    for status, *arguments in (
        (0, "search", "--text", f"numbat {HOSTILE}", "--fact", f"make={HOSTILE}"),
        (0, "search", "--like", NAME, "--where", f"model={HOSTILE}", "--json"),
        (0, "show", NAME, "--json"),
        (1, "search", "--photo", tmp_path / f"{FILE_NAME}.pdf"),
        (1, "add", tmp_path / f"{FILE_NAME}.pdf"),
        (1, "remove", HOSTILE, f"{NAME} \x9b2J"),
        (2, "info", FILE_NAME),
    ):
        run = fusion(*arguments)
        assert (run.status, "onerror" in run.out + run.err) == (status, True)
        assert_only_text(run.out + run.err)
    fields, _, text = fusion("show", NAME).out.partition("\n\n")
    assert_only_text(fields)
    assert all(map(str.isprintable, text.split("\n"))) and MARKUP in text


def test_an_export_has_a_line_for_each_report_whoever_reads_it(fusion, added, tmp_path):
    fusion("export", tmp_path / "out")
    lines = (tmp_path / "out" / "reports.jsonl").read_text("utf-8").splitlines()
    assert len(lines) == 3 and not set("".join(lines)) & set("\x1b\x07\x9b")
    assert json.loads(lines[0])["title"] == fusion("show", NAME, "--json").json["title"]
    assert [path.stem.isalnum() for path in (tmp_path / "out").glob("*/*")] == [True]
    assert fusion("add", tmp_path / "out", "--json").json["unchanged"] == 3


def test_the_files_of_a_graph_hold_the_text_and_nothing_that_it_asks_for(fusion, added, tmp_path):
    for suffix in ("svg", "png", "json"):
        assert fusion("graph", NAME, "-o", tmp_path / f"near.{suffix}").status == 0
    tags = {one.tag.split("}")[1] for one in ElementTree.parse(tmp_path / "near.svg").iter()}
    assert "path" in tags and not tags & {"img", "b", "script", "a"}
    assert "<!-- $x^$" in (tmp_path / "near.svg").read_text("utf-8")
    Image.open(tmp_path / "near.png").verify()
    assert json.loads((tmp_path / "near.json").read_text("ascii"))["metadata"]["centre"] == NAME


def test_the_servers_log_quotes_a_visitor_as_text(fusion, monkeypatch):
    monkeypatch.setattr("fusion.ui.serve", lambda *_, **__: print("Bad", CODES, file=sys.stderr))
    logged = fusion("serve").err
    assert "owned" in logged
    assert_only_text(logged)
