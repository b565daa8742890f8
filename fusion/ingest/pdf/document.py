"""Everything that touches PDFium, which is not thread-safe."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from threading import RLock

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from fusion.ingest.pdf.layout import Box, Line, Page, Picture, join_rows
from fusion.reports import FusionError

MAX_MEGABYTES = 500
MAX_PAGES = 3000
MAX_PAGE_MEGAPIXELS = 200

_LOCK = RLock()
_LINE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
"""PDFium writes U+FFFE for a hyphen at the end of a line, and no line break after it."""


class Document:
    """An open PDF. The lock is taken a page at a time, so that a long report blocks no other."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise FusionError(f"the PDF is larger than the limit of {MAX_MEGABYTES} MB")
        with _LOCK:
            try:
                self._pdf = pdfium.PdfDocument(path)
            except pdfium.PdfiumError as error:
                raise FusionError(_why_unreadable(path, error)) from error
            self.page_count = len(self._pdf)
        if self.page_count > MAX_PAGES:
            self.close()
            raise FusionError(f"the PDF has {self.page_count} pages; the limit is {MAX_PAGES}")

    def close(self) -> None:
        with _LOCK:
            self._pdf.close()

    @contextmanager
    def sheet(self, number: int) -> Iterator["Sheet"]:
        """One page, counted from 1. It and its pictures are usable only inside the block."""
        with _LOCK:
            try:
                with closing(self._pdf[number - 1]) as page:
                    yield Sheet(page, number)
            except pdfium.PdfiumError as error:
                raise FusionError("the page is damaged") from error


def _why_unreadable(path: Path, error: pdfium.PdfiumError) -> str:
    with path.open("rb") as file:
        start = file.read(1024)
    if b"%PDF-" not in start:
        kind = "a web page, not a PDF" if b"<html" in start.lower() else "not a PDF"
        return f"the file is {kind if start else 'empty'}; download the report again"
    if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
        return "the PDF is encrypted; open it with its password and save a copy without one"
    return "the PDF is damaged or cut short; download it again"


class Sheet:
    """A loaded page, turned so that most of its text is upright."""

    def __init__(self, page: pdfium.PdfPage, number: int) -> None:
        self._page = page
        self._text = page.get_textpage()
        spans = list(self._spans())
        turns: Counter[int] = Counter()
        for text, first, _ in spans:
            angle = raw.FPDFText_GetCharAngle(self._text, first)
            turns[-round(math.degrees(angle) / 90) % 4 * 90] += len(text)
        self._turn = max(turns, key=turns.__getitem__, default=page.get_rotation())
        turned = pdfium.PdfMatrix().rotate(self._turn).scale(1, -1)
        left, top, right, bottom = turned.on_rect(*page.get_bbox())
        self._upright = turned.translate(-left, -top)
        lines = join_rows(self._line(*span) for span in spans)
        self.page = Page(number, Box(0, 0, right - left, bottom - top), lines)

    def _spans(self) -> Iterator[tuple[str, int, int]]:
        """Each line's text, with the indices of its first and last character."""
        text = self._text.get_text_range(errors="replace")
        # PDFium counts UTF-16 units, so a character beyond U+FFFF takes two places.
        aligned = re.sub("[\U00010000-\U0010ffff]", "  ", text)
        for match in _LINE.finditer(aligned):
            first = raw.FPDFText_GetCharIndexFromTextIndex(self._text, match.start())
            last = raw.FPDFText_GetCharIndexFromTextIndex(self._text, match.end() - 1)
            if 0 <= first <= last:
                yield " ".join(match[0].replace("\ufffe", "-").split()), first, last

    def _line(self, text: str, first: int, last: int) -> Line:
        boxes = [
            Box(*self._upright.on_rect(*self._text.get_charbox(index, loose=True)))
            for index in (first, (first + last) // 2, last)
        ]
        return Line(text, Box.around(boxes), sorted(box.height for box in boxes)[1])

    @cached_property
    def object_count(self) -> int:
        return int(raw.FPDFPage_CountObjects(self._page))

    def pictures(self) -> list[Picture]:
        """Every image on the page, the way up that a reader sees it."""
        images = self._page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])
        pictures = [self._picture(image) for image in images]
        megapixels = sum(math.prod(picture.size) for picture in pictures) / 1e6
        if megapixels > MAX_PAGE_MEGAPIXELS:
            raise FusionError(
                f"its pictures have {megapixels:.0f} megapixels; "
                f"the limit for a page is {MAX_PAGE_MEGAPIXELS}"
            )
        return [picture for picture in pictures if picture.box.area and min(picture.size)]

    def _picture(self, image: pdfium.PdfImage) -> Picture:
        matrix, holder = image.get_matrix(), image.container
        while holder is not None:
            matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
        matrix = matrix.multiply(self._upright)
        sideways = abs(matrix.b) > abs(matrix.a)
        # The matrix places a unit square whose y axis runs against the image's rows.
        rightward, downward = (-matrix.c, matrix.b) if sideways else (matrix.a, -matrix.d)
        steps = [
            (sideways, Image.Transpose.TRANSPOSE),
            (rightward < 0, Image.Transpose.FLIP_LEFT_RIGHT),
            (downward < 0, Image.Transpose.FLIP_TOP_BOTTOM),
        ]

        def decode() -> Image.Image:
            pixels = _pixels(image.get_bitmap())
            for needed, step in steps:
                pixels = pixels.transpose(step) if needed else pixels
            return pixels

        width, height = image.get_px_size()
        size = (height, width) if sideways else (width, height)
        return Picture(Box(*matrix.on_rect(0, 0, 1, 1)), size, decode)

    def render(self, longer_side: int) -> Image.Image:
        """The page as a viewer shows it."""
        return _pixels(self._page.render(scale=longer_side / max(self._page.get_size())))


def _pixels(bitmap: pdfium.PdfBitmap) -> Image.Image:
    """A copy that outlives the bitmap, which must be freed while the lock is held."""
    bitmap.warn_on_close = False
    with closing(bitmap):
        pixels: Image.Image = bitmap.to_pil().convert("RGB")
        return pixels
