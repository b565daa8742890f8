"""A file as people really save it gives what a clean one does."""

import codecs
import json
import zipfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fusion.cli.batch import batch_query
from fusion.ingest.text import open_text
from fusion.reports import FusionError
from fusion.search.query import Query
from tests.ingest.readers import samples

ENGLISH = [[f"R-{n}", "The airplane ran off the runway and nosed over."] for n in range(5000)]
SENTENCES = {
    "cp1252": "The pilot’s “mayday” came 10–20 miles from Montréal.",
    "mac_roman": "L’hélicoptère a heurté un câble près de la forêt.",
    "cp1250": "Samolot wylądował poza pasem i został uszkodzony.",
    "cp1251": "Вертолёт задел провода и упал в поле.",
    "cp1253": "Το ελικόπτερο χτύπησε σε καλώδια.",
    "cp932": "着陸時に滑走路を逸脱し、機体が損傷した。",
    "gbk": "飞机着陆时冲出跑道，起落架受损。",
    "cp950": "飛機降落時衝出跑道，起落架受損。",
    "cp949": "항공기가 착륙 중 활주로를 이탈하였다.",
    "utf-16": "Straße, Øresund 🛩",
    "utf-16-le": "Straße, Øresund 🛩",
    "utf-32": "Straße, Øresund 🛩",
}


@pytest.mark.parametrize("rows_before", [1, 5000])
@pytest.mark.parametrize("encoding", SENTENCES)
def test_one_sentence_among_english_rows_tells_the_encoding(saved, encoding, rows_before):
    text = samples.delimited([["id", "text"], *ENGLISH[:rows_before], ["Z", SENTENCES[encoding]]])
    with open_text(saved("a.csv", text, encoding)) as file:
        assert file.read() == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), st.integers(0, 99))
@example("BMW engine, +AGE- ~{ab~} \x1b[1m", 0)
@example('<meta charset="koi8-r"> é', 0)
def test_utf_8_is_never_taken_for_anything_else(tmp_path_factory, text, spaces):
    text = text + " " * spaces + text
    (path := tmp_path_factory.mktemp("texts") / "a.txt").write_bytes(text.encode())
    with open_text(path) as file:
        assert file.read() == text


@pytest.mark.parametrize(
    "content",
    [
        "id,text\nA,Near Montréal.\n".encode().decode("cp1252").encode("utf-8-sig"),
        "id,text\nA,Near Montréal.\n".encode() + "B,Near Zürich.\n".encode("cp1252"),
        codecs.BOM_UTF8 + "id,text\nA,Near Montréal.\n".encode() + b"B,Near Z\xfcrich.\n",
        "id,text\nA,Near Montréal.\nC,À Orléans et à Genève.\n".encode("cp1252")
        + b"B,A stray \x81 byte.\n",
    ],
    ids=["opened and saved in Excel", "two files joined", "and a mark", "undefined byte"],
)
def test_a_mix_of_encodings_spoils_no_other_row(imported, saved, content):
    assert imported(saved("a.csv", content))["A"].text == "Near Montréal."


def test_a_header_may_be_wrapped(imported, saved):
    report = imported(saved("a.csv", 'Title\nid,"Event\ndate",text\nA,2024,Words.\n')).only
    assert (report.id, report.facts) == ("A", {"date": "2024"})


def test_the_lines_of_a_cell_that_is_cut_short_are_not_rows(imported, saved):
    found = imported(saved("a.csv", 'id,text,date\nA,Words.,2024\nB,"One line\nand then, another'))
    assert [report.id for report in found.reports] == ["A"] and len(found.problems) == 2


@pytest.mark.parametrize(
    ("count", "injury"),
    [("2.00", "Fatal"), ("2,0", "Fatal"), ("2E+00", "Fatal"), ("０", None), ("0.00E+01", None)],
)
def test_a_count_in_any_format(imported, saved, count, injury):
    report = imported(saved("a.csv", f"id;text;deaths\nA;Words.;{count}\n")).only
    assert report.facts.get("injury") == injury


def test_totals_under_any_kind_of_id_are_no_report(imported, saved):
    text = "Event.Id,Accident.Number,Make,Model\n1,SEA87LA080,Bell,47\nTotal,,,47"
    assert [report.id for report in imported(saved("a.csv", text)).reports] == ["SEA87LA080"]


def test_json_objects_may_follow_one_another(imported, saved):
    text = "\n".join(json.dumps(record, indent=2) for record in samples.OWN)
    clean = imported(saved("a.jsonl", samples.json_lines(samples.OWN)))
    assert imported(saved("a.json", text)) == clean and len(clean.reports) == 6


def test_xml_keeps_every_row_paragraph_and_photo(imported, saved):
    saved("a.jpg"), saved("b.jpg")
    text = (
        "<all><about><by>Us</by></about>"
        '<accident id="A"><text><p>One.</p><p>Two.</p></text><photo>a.jpg</photo>'
        "<photo>b.jpg</photo></accident>"
        '<accident id="B"><text><![CDATA[Set to ALT="5 & 6".]]></text></accident>'
        '<incident id="C"><text>Smoke.</text></incident></all>'
    )
    found = imported(saved("a.xml", text))
    assert [report.text for report in found.reports] == [
        "One.\nTwo.",
        'Set to ALT="5 & 6".',
        "Smoke.",
    ]
    assert len(found["A"].photos) == 2 and not found.problems


def test_parquet_strings_that_are_stored_as_bytes(imported, saved):
    content = samples.columnar([{"id": b"A", "text": "Café.".encode()}])
    assert imported(saved("a.parquet", content)).only.text == "Café."


def test_a_zip_that_does_not_mark_its_names_as_utf_8(imported, saved):
    members = {"t.csv": "id,text,photo\nA,Words.,hélice.jpg\n", "hXXlice.jpg": "pixels"}
    content = samples.zipped(members, zipfile.ZIP_STORED).replace(b"XX", "é".encode())
    assert imported(saved("a.zip", content)).only.photos[0].file.name == "hélice.jpg"


def test_a_batch_as_pandas_writes_it(tmp_path):
    def parsed(line):
        common = {"text": "", "facts": {}, "like": "", "without": [], "method": "fused", "top": 10}
        return Query.parse(**batch_query(json.loads(line), tmp_path, common | {"where": {}}))

    typed = '{"facts": {"model": 172.0, "make": NaN}, "where": {"date": 2015.0}, "top": NaN}'
    assert parsed(typed) == parsed('{"facts": {"model": "172"}, "where": {"date": "2015"}}')
    with pytest.raises(FusionError, match="make must be text"):
        parsed('{"facts": {"make": ["Bell", "Piper"]}}')
