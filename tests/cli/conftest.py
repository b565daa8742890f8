import json
from dataclasses import dataclass

import pytest

from fusion.cli import main
from tests.encoders.fake import paint


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def fusion(tmp_path, capfd):
    """Runs a command on a library of the test's own."""

    def run(*arguments):
        try:
            status = main([*map(str, arguments), "--library", str(tmp_path / "library")])
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capfd.readouterr())

    return run


@pytest.fixture
def filled(fusion, jsonl, tiny_model, tmp_path):
    """Two reports, encoded by another open_clip model than the default."""
    paint(tmp_path / "red.png", "red"), paint(tmp_path / "blue.png", "blue")
    cessna = {
        "id": "A",
        "aliases": ["first"],
        "title": "Ditch \x1b[2J",
        "text": "It nosed over in a ditch.",
        "photos": [{"file": "red.png", "page": 4, "caption": "The wing"}],
        "facts": {"make": "Cessna", "model": "172", "date": "2012-05-01"},
    }
    path = jsonl(cessna, {"id": "B", "text": "A zebra 斑马 crossed.", "photos": ["blue.png"]})
    added = fusion("add", path, "--encoder", tiny_model)
    assert (added.status, added.out) == (0, "2 added, 0 updated, 0 unchanged.\n")
