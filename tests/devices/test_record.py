"""What `fusion info` says of where things ran."""

import json
from datetime import date

import pytest

from fusion.cli import main
from fusion.devices.record import NOT_RECORDED
from fusion.encoders.runtime import processor_runtime
from fusion.library import Library


@pytest.fixture
def filled(library, jsonl, without_gpu):
    with without_gpu():
        library.add(jsonl({"id": "A", "text": "It nosed over."}, {"id": "B", "text": "A fire."}))
        yield library


def test_info_tells_where_each_job_last_ran_and_why(
    tiny_model, torch_card, tmp_path, jsonl, capsys
):
    torch_card.error = "CUDA error: no kernel image is available"
    library = Library(tmp_path / "library", encoder=str(tiny_model))
    library.add(jsonl({"id": "A", "text": "It nosed over."}))
    library.search(text="over")
    assert main(["info", "--json", "--library", str(library.folder)]) == 0
    info = json.loads(capsys.readouterr().out)
    where, why = f"{date.today()}, on the processor", f"(the GPU failed: {torch_card.error})"
    assert info["encoder_last_ran"] == f"{where}, in {processor_runtime().formats} {why}"
    assert info["index_last_ran"] == f"{where}, exact {why}"
    assert info["training_last_ran"] == NOT_RECORDED


def test_a_search_with_no_news_writes_nothing(filled):
    filled.search(text="fire")
    first = (filled.store.derived / "hardware.json").stat()
    filled.search(text="over")
    assert (filled.store.derived / "hardware.json").stat().st_ino == first.st_ino


@pytest.mark.parametrize("damage", [b"", b"[1]", b"7", b"\xff{"])
def test_a_damaged_record_is_written_anew(filled, damage):
    filled.store.derived.mkdir(exist_ok=True)
    (filled.store.derived / "hardware.json").write_bytes(damage)
    assert filled.info().index_last_ran == NOT_RECORDED
    filled.search(text="fire")
    assert filled.info().index_last_ran.endswith("on the processor, exact")


def test_a_library_works_where_no_record_can_be_written(filled):
    filled.store.derived.write_text("in the way, even of a user who may write anywhere")
    assert filled.search(text="fire").results[0].id == "B"
    assert filled.info().index_last_ran == NOT_RECORDED
