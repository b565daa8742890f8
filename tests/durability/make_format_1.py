"""How `format-1/` was made, once, by the release that introduced the format. Never make it again.

    python -m tests.durability.make_format_1 NEW_FOLDER

The reports are fictitious and model-written, and the pictures are our example drawings.
"""

import gc
import json
import sys
import tempfile
from pathlib import Path

from PIL import Image

from fusion import Library
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.photos import load_photo
from fusion.ingest.jsonl import to_record
from fusion.ingest.pipeline import Import
from fusion.methods.correlation import CCA
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.models.spaces import SearchSpace
from fusion.models.spaces_fit import Modalities
from fusion.models.trials import Case
from fusion.reports import Photo, Report
from fusion.reports.assets import ASSETS
from fusion.reports.progress import silent
from tests.ingest import pdf_pages

SOURCE = "Model-written test report"
PAGES = [
    "The helicopter was landing on a snowfield when blowing snow hid the ground.\n",
    "The left skid broke through the crust, and the helicopter rolled onto its side.",
]


def reports(sources, encoder):
    """Between them, they fill every column and use every kind of vector."""
    for name, saved in (("helicopter-snow", "snow.jpg"), ("balloon-power-lines", "balloon.webp")):
        with Image.open(ASSETS / "examples" / f"{name}.png") as drawing:
            drawing.convert("RGB").reduce(3).save(sources / saved)
    pdf = pdf_pages.pdf(*([pdf_pages.text(page.strip())] for page in PAGES), invariant=True)
    (sources / "report.pdf").write_bytes(pdf)
    [glider] = encoder.encode_photos([load_photo(ASSETS / "examples" / "glider-trees.png")])
    figure = Photo(
        page=7, vector=glider.astype("<f2").tobytes(), encoder=DEFAULT_ENCODER.fingerprint
    )
    facts = {
        "date": "2019-02-11", "location": "Hollow Pass, AK", "country": "United States",
        "registration": "N0482X", "make": "Bell", "model": "206B", "category": "Helicopter",
        "damage": "Substantial", "injury": "Minor", "phase": "Landing", "weather": "VMC",
    }  # fmt: skip
    yield Report("REMOVED", text="A withdrawn note about a zeppelin.")
    yield Report("TEST-2", text="A first draft about an airship.", source=SOURCE)
    yield Report(
        "TEST-1", ("Snow-Roll", "9900123"), "Rollover in a whiteout", "".join(PAGES),
        "The loss of visual references in blowing snow.", "https://example.org/test-1", SOURCE,
        (Photo(sources / "snow.jpg", 2, "The cabin on its side"),), facts,
        document=sources / "report.pdf", page_starts=(0, len(PAGES[0])),
    )  # fmt: skip
    yield Report(
        "TEST-2", title="Montgolfière contre une ligne électrique", source=SOURCE,
        text="La nacelle a heurté les câbles près de Saint-Étienne. 热气球撞上了电线。🎈",
        photos=(Photo(sources / "balloon.webp", source="Own files"),),
        facts={"date": "2021-07", "make": "Cameron"},
    )  # fmt: skip
    yield Report(
        "TEST-3", title="Glider in the trees", text="The glider sank into trees on approach.",
        source="Model-written summary of a test report", photos=(figure,), facts={"date": "2008"},
    )  # fmt: skip
    yield Report("TEST-4", source=SOURCE)


def make(folder):
    library = Library(folder / "library")
    job, store = Import(library.store, library.model, silent), library.store
    with tempfile.TemporaryDirectory() as sources:
        for report in reports(Path(sources), library.model.get()):
            Import(store, library.model, silent).store_all([report])
    job.encode_pending()
    library.remove("REMOVED")

    numbers = store.reports.numbers()
    cases = list(map(Case, map(store.reports.__getitem__, numbers), store.encodings.of(numbers)))
    views = Modalities.of(cases, Model.load(SHIPPED_WEIGHTS).fusion).views()
    space = SearchSpace(CCA(2, scale=False, shrinkage=0.7).fit(views))  # `train` needs 50 reports
    space.save(library.folder / "cca.safetensors")

    job.store_all([Report("TEST-5", text="The tailwheel shimmied. This one waits for vectors.")])
    records = [to_record(store.reports[n], library.folder) for n in store.reports.numbers()]
    for photo in (photo for record in records for photo in record["photos"]):
        photo.pop("vector", None)
    text = json.dumps(records, indent=1, ensure_ascii=False)
    (folder / "reports.json").write_text(f"{text}\n", encoding="utf-8")
    store.database.rows("VACUUM")


if __name__ == "__main__":
    make(target := Path(sys.argv[1]))
    gc.collect()
    (target / "library" / ".lock").unlink()
    (target / ".gitattributes").write_text("* -text\n")
