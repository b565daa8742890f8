"""The lines of a scanned page, read by RapidOCR with the models in its wheel."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any

from PIL import Image

from fusion.ingest.pdf.layout import Box, Line, Page, join_rows

MAX_SCANNED_PAGES = 400
PIXELS = 1400
"""The longer side of the rendered page."""


def installed() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime"))


@cache
def _engine() -> Any:
    # ONNX Runtime reports to its maker unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})


def recognise(page: Page, scan: Image.Image) -> Page:
    """The page with the lines that its scan shows."""
    found = _engine()(scan)
    scale = max(page.box) / max(scan.size)
    lines = []
    for index, text in enumerate(found.txts or ()):
        corners = found.boxes[index] * scale
        box = Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())
        lines.append(Line(text.strip(), box, float(corners[3, 1] - corners[0, 1])))
    box = Box(0, 0, scan.width * scale, scan.height * scale)
    return Page(page.number, box, join_rows(_by_column(lines, box)))


def _by_column(lines: list[Line], page: Box) -> list[Line]:
    """OCR reads straight across, which would shuffle the lines of two columns together."""
    if not lines:
        return lines
    block = Box.around(line.box for line in lines)
    centre, slack = (block.left + block.right) / 2, page.width / 50
    prose = [line.box for line in lines if line.box.width > block.width / 3]
    left = sum(box.right < centre + slack for box in prose)
    right = sum(box.left > centre - slack for box in prose)
    if min(left, right) <= len(prose) / 4:
        return lines
    return sorted(lines, key=lambda line: line.box.left > centre - slack)
