"""Files for the examples to read, made to suit their names. Their text is model-written."""

import json
import shutil
import zipfile
from pathlib import Path

from openpyxl import Workbook

from fusion.encoders.photos import load_photo
from tests.docs.pages import ROOT
from tests.ingest.pdf_pages import PROSE, pdf, text

EXAMPLES = Path("assets", "examples")
_STORY = "The airplane nosed over in soft ground."
_ROW = {"id": "SAMPLE-1", "text": _STORY}


def furnish(folder):
    """What a reader has who stands in the checkout."""
    shutil.copytree(ROOT / EXAMPLES, folder / EXAMPLES)


def provide(name, columns=None):
    """Makes the file or folder, unless it is there or belongs to the checkout.

    `columns` gives a table's header for each field.
    """
    path = Path(name)
    if path.exists() or path.is_relative_to("assets"):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".xlsx":
        _workbook(path, columns or {"text": "Narrative"})
    else:
        MAKERS[path.suffix](path)


def _photo(path):
    load_photo(ROOT / EXAMPLES / "glider-trees.png").reduce(4).save(path)


def _folder(path):
    path.mkdir()
    (path / "notes.txt").write_text(_STORY)


def _archive(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("cases.jsonl", json.dumps(_ROW))


def _workbook(path, columns):
    provide(path.with_name("pictured.jpg"))
    cells = _ROW | {"photos": "pictured.jpg", "date": "2020-05-01"}
    book = Workbook()
    book.active.append(list(columns.values()))
    book.active.append([cells.get(field, "") for field in columns])
    book.save(path)


MAKERS = dict.fromkeys((".jpg", ".jpeg", ".png", ".heic"), _photo) | {
    "": _folder,
    ".zip": _archive,
    ".pdf": lambda path: path.write_bytes(pdf([text(*PROSE)])),
    ".csv": lambda path: path.write_text(f"{','.join(_ROW)}\n{','.join(_ROW.values())}\n"),
    ".jsonl": lambda path: path.write_text(json.dumps(_ROW)),
    ".txt": lambda path: path.write_text(_STORY),
}
