"""Small PDFs, drawn for the reader's tests. All their text is model-written."""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from fusion.ingest.pdf import read_pdf
from fusion.ingest.reading import Reading
from fusion.reports import Report

_SCRATCH = tempfile.TemporaryDirectory()

PROSE = [
    "The tail skid touched first and the pilot then lost sight of the far hedge,",
    "which stood a little higher than the chart had led the crew to expect.",
]


def photo(seed, size=(320, 240)):
    """Smooth blotches of colour, which have a photograph's range of tones."""
    coarse = np.random.default_rng(seed).integers(0, 255, (6, 8, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def text(*lines, top=700, size=11, left=72):
    def draw(canvas):
        canvas.setFont("Helvetica", size)
        for index, line in enumerate(lines):
            canvas.drawString(left, top - index * size * 1.25, line)

    return draw


def picture(image, box=(100, 300, 320, 240), matrix=(1, 0, 0, 1, 0, 0)):
    def draw(canvas):
        canvas.saveState()
        canvas.transform(*matrix)
        canvas.drawImage(ImageReader(image), *box)
        canvas.restoreState()

    return draw


def pdf(*pages, **options):
    """Each page is a list of things to draw."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(612, 792), **options)
    for page in pages:
        for draw in page:
            draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def records(content, name="report.pdf"):
    folder = Path(tempfile.mkdtemp(dir=_SCRATCH.name))
    (folder / name).write_bytes(content)
    return list(read_pdf(folder / name, Reading(folder)))


def read(*pages):
    (report,) = records(pdf(*pages))
    assert isinstance(report, Report), report
    return report
