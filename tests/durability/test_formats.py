"""The library in `format-1/` is frozen: every release must open it whole."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from fusion import FusionError, Library
from fusion.cli import main
from fusion.encoders.identity import DEFAULT_ENCODER, DEFAULT_WIDTH, MODEL_VARIABLE
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.pieces import ReportEncoder
from fusion.reports.assets import ASSETS
from fusion.reports.encoding import Kind
from fusion.store import database
from fusion.store.files import digest
from tests.durability import jobs
from tests.durability.checks import contents, fingerprints
from tests.encoders.fake import FakeEncoder

FROZEN = Path(__file__).with_name("format-1")
DRAWINGS = {"TEST-1": "helicopter-snow", "TEST-2": "balloon-power-lines", "TEST-3": "glider-trees"}


@pytest.fixture
def old(copy_of, monkeypatch, tmp_path):
    """A copy of it, on a machine without the model."""
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path / "no-model"))
    return Library(copy_of(FROZEN / "library"))


def test_the_frozen_library_is_as_it_was_released():
    assert digest(FROZEN / "library" / database.FILE_NAME) == "4c2e39978fe22305d0712a93df3de114"


def test_every_report_file_and_model_of_format_1_is_there(old):
    records = list(contents(old).values())
    vectors = [photo.pop("vector", "") for record in records for photo in record["photos"]]
    assert records == json.loads((FROZEN / "reports.json").read_bytes())
    files = [file for record in records for file in old.get(record["id"]).files]
    assert [digest(file) == file.stem for file in files] == [True] * 3
    assert [bool(vector) for vector in vectors] == [False, False, True]
    assert [old.get(alias).id for alias in ("snow-roll", "9900123")] == ["TEST-1"] * 2
    info = old.info()
    assert (info.reports, info.photos, info.pending, info.summaries) == (5, 3, 1, 1)
    assert (info.encoder, info.trained) == ("timm/ViT-B-16-SigLIP2", True)
    assert old.engine.space("cca").model.n_components == 2
    assert set(old.store.encodings.latest("TEST-1").pieces["kind"]) == set(Kind)
    assert old.store.encodings.latest("TEST-3").photos.tobytes() == (
        np.frombuffer(old.get("TEST-3").photos[0].vector, "<f2").astype(np.float32).tobytes()
    )


def test_format_1_is_searched_by_photo_words_and_facts(old):
    def found(*photos, **query):
        return [match.id for match in old.search(photos, **query).results]

    for id_, drawing in DRAWINGS.items():
        assert found(ASSETS / "examples" / f"{drawing}.png")[0] == id_
    words = {
        "electrique": ["TEST-2"],
        "shimmy": ["TEST-5"],
        "N0482X": ["TEST-1"],
        "zeppelin airship": [],
    }
    assert {text: found(text=text) for text in words} == words
    assert [reason.page for reason in old.search(text="crust").results[0].evidence] == [2]
    assert found(facts={"category": "Balloon"}) == ["TEST-2"]
    assert found(like="TEST-1", where={"date": "2000..2010"}) == ["TEST-3"]
    assert len(found(like="TEST-1", method="cca")) == 3
    assert old.graph.neighbourhood("TEST-1").nodes[0].id == "TEST-1"


def test_format_1_is_exported_added_to_and_removed_from(old, jsonl, tmp_path):
    assert old.export(tmp_path / "export") == 5
    old.model = EncoderLoader(DEFAULT_ENCODER, encoder := FakeEncoder(DEFAULT_WIDTH))
    outcome = old.add(tmp_path / "export", jsonl({"id": "snow-roll", "facts": {"injury": "None"}}))
    assert (outcome.unchanged, outcome.updated, outcome.encoded, outcome.problems) == (5, 1, 2, [])
    assert encoder.photos == [], "a photo's stored vectors were not recognised"
    old.remove("TEST-1")
    assert list(old.store.reports.folder.iterdir()) == old.get("TEST-2").files


def test_the_vectors_of_format_1_are_still_what_the_encoder_gives(real_encoder, old):
    """Otherwise old reports and new queries would drift apart, without any error."""
    stored = old.store.encodings.latest("TEST-1")
    [anew] = ReportEncoder(real_encoder).encode([old.get("TEST-1")])
    for kind in (Kind.TITLE, Kind.PHOTO):
        assert (anew.of(kind) * stored.of(kind)).sum(axis=1).min() > 0.97


def test_an_opened_old_library_has_the_schema_of_a_new_one(old, library):
    """So a change to `schema.sql` needs a new format, and a step that upgrades to it."""
    select = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name"
    schemas = [
        [re.sub(r"--.*|\s", "", sql) for (sql,) in one.store.database.rows(select)]
        for one in (old, library)
    ]
    assert schemas[0] == schemas[1]
    assert old.store.database.value("PRAGMA user_version") == database.FORMAT


def upgrade(folder):
    with closing(sqlite3.connect(folder / database.FILE_NAME)) as later_release:
        later_release.execute(f"PRAGMA user_version = {database.FORMAT + 1}")


@pytest.mark.parametrize("command", [["info"], ["remove", "R0"], ["train"], ["add", "."]])
def test_a_newer_format_is_refused_and_left_unchanged(small, copy_of, command, capsys):
    upgrade(folder := copy_of(small))
    (folder / f".{'0' * 32}.draft").write_text("the later release's own business")
    before = fingerprints(folder), sorted(folder.rglob("*"))
    assert main([*command, "--library", str(folder)]) == 1
    assert re.search(r"format 2.*format 1\. Upgrade AeroFusion", capsys.readouterr().err)
    assert (fingerprints(folder), sorted(folder.rglob("*"))) == before


def test_a_library_that_is_upgraded_while_open_is_not_written_to(small, copy_of, news):
    library = jobs.opened(copy_of(small))
    before = contents(library)
    upgrade(library.folder)
    with pytest.raises(FusionError, match="Upgrade AeroFusion"):
        library.add(news)
    assert contents(library) == before


def test_another_encoder_is_refused_and_changes_nothing(trained, copy_of, news, tiny_model, capsys):
    before = fingerprints(folder := copy_of(trained[0]))
    assert main(["add", str(news), "--encoder", str(tiny_model), "--library", str(folder)]) == 1
    assert re.search(r"fake-model.*tiny-model.*fusion export", capsys.readouterr().err)
    assert fingerprints(folder) == before


def test_another_model_cannot_stand_in_for_the_librarys(old, tiny_model, monkeypatch):
    monkeypatch.setenv(MODEL_VARIABLE, str(tiny_model))
    [photo] = old.get("TEST-2").files
    with pytest.raises(FusionError, match=f"not the one that made.*Set {MODEL_VARIABLE}"):
        old.search(photo)
    assert "not the one that made" in str(*old.add().problems) and old.info().pending == 1
