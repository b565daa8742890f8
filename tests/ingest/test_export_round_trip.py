from dataclasses import replace
from pathlib import Path

import pytest

from fusion import FusionError, Library
from fusion.encoders.identity import DEFAULT_ENCODER, DEFAULT_WIDTH
from fusion.encoders.loader import EncoderLoader
from tests.encoders.fake import FakeEncoder, fake_library, paint
from tests.ntsb_server import Case


def contents(library):
    """Every report, with the content of its files in the place of their paths."""

    def read(file):
        return file and (file.name, Path(file).read_bytes())

    return [
        replace(
            report,
            document=read(report.document),
            photos=[replace(photo, file=read(photo.file)) for photo in report.photos],
        )
        for report in map(library.store.reports.__getitem__, library.store.reports.numbers())
    ]


def test_adding_an_export_gives_the_same_library(library, jsonl, tmp_path):
    case = Case("CEN24LA001", 190001)
    (tmp_path / "case.pdf").write_bytes(case.pdf())
    paint(tmp_path / "a.png", "red")
    awkward = {
        "id": "机 1/2",
        "aliases": ["x"],
        "text": ' Two\r\nlines\u2028and "quotes"\t=1+1 ',
        "photos": [{"file": "a.png", "page": 2, "caption": "The wing"}],
        "facts": {"make": "ROBINSON", "model": "r44", "date": "March 2020"},
    }
    library.add(jsonl(case.carol()), jsonl(awkward, {"id": "bare"}), tmp_path / "case.pdf")
    library.add(paint(tmp_path / "loose.jpg", "blue"))
    assert library.export(tmp_path / "export") == 4

    copy = fake_library(tmp_path / "copy")
    assert copy.add(tmp_path / "export").problems == []
    assert contents(copy) == contents(library)
    assert copy.get("x").inferred == ("category",)
    assert copy.get(case.number).document and copy.get(case.number).photos
    assert library.add(tmp_path / "export").unchanged == 4


def test_the_starter_survives_with_the_figures_that_have_no_file(starter_library, tmp_path):
    count = starter_library.export(tmp_path / "export")
    copy = Library(tmp_path / "copy")
    copy.model = EncoderLoader(DEFAULT_ENCODER, FakeEncoder(DEFAULT_WIDTH))
    assert copy.add(tmp_path / "export").problems == []
    assert contents(copy) == contents(starter_library)
    for report in contents(copy):
        ours, theirs = (one.store.encodings.latest(report.id) for one in (copy, starter_library))
        assert ours.photos.tolist() == theirs.photos.tolist()
    assert starter_library.add(tmp_path / "export").unchanged == count


def test_another_encoder_takes_the_starter_without_its_figures(starter_library, library, tmp_path):
    count = starter_library.export(tmp_path / "export")
    outcome = library.add(tmp_path / "export")
    assert (outcome.added, library.info().photos) == (count, 0)
    assert len(outcome.problems) == starter_library.info().photos


def test_an_export_overwrites_nothing(library, jsonl, tmp_path):
    own = jsonl({"id": "A"})
    with pytest.raises(FusionError, match="not empty"):
        library.export(tmp_path)
    with pytest.raises(FusionError, match=own.name):
        library.export(own)
    assert own.read_text() == '{"id": "A"}\n'
