"""Which pictures are photos of the occurrence, and what their captions say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from fusion.ingest.pdf.layout import CAPTION, Box, Line, Page, Picture
from fusion.ingest.pdf.mosaic import assemble
from fusion.ingest.pdf.text import OPENER, paragraphs

LONGEST_SIDE = 2048
"""Larger photos are scaled down; the PDF keeps the original."""
_MIN_PIXELS = 100
_MIN_POINTS = 50
_EMBLEM_POINTS = 110
_MAX_ASPECT = 4
_WHOLE_PAGE = 0.75
_COVER_WORDS = 150
_CAPTION_LENGTH = 500


@dataclass(frozen=True)
class Figure:
    """A photograph that has been saved, and where it stood."""

    file: Path
    page: int
    box: Box
    likeness: np.ndarray
    """A unit vector that is nearly the same for the same picture at another size."""


def save_photographs(pieces: Sequence[Picture], page: Page, folder: Path) -> list[Figure]:
    """Write out the page's pictures that look like photographs, in reading order."""
    figures: list[Figure] = []
    for picture in sorted(assemble(pieces), key=lambda p: (round(p.box.top / 40), p.box.left)):
        whole_page = picture.box.area > _WHOLE_PAGE * page.box.area
        under_text = whole_page and len(page.text) > _CAPTION_LENGTH
        if under_text or _is_ornament(picture, page):
            continue
        if is_photograph(picture.image, whole_page):
            file = folder / f"page{page.number}-{len(figures) + 1}.jpg"
            picture.image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            picture.image.save(file, quality=92)
            figures.append(Figure(file, page.number, picture.box, _likeness(picture.image)))
    return figures


def _is_ornament(picture: Picture, page: Page) -> bool:
    """Too small or too long for a photo, or confined to the head or the foot of the page."""
    box = picture.box
    shorter, longer = sorted((box.width, box.height))
    return (
        min(picture.size) < _MIN_PIXELS
        or shorter < _MIN_POINTS
        or longer > _MAX_ASPECT * shorter
        or box.bottom < 0.16 * page.box.height
        or box.top > 0.84 * page.box.height
    )


def is_photograph(image: Image.Image, whole_page: bool = False) -> bool:
    """Whether a picture has a body of many tones, and not only background, lines and fills.

    A whole page is a scan unless that body is most of it.
    """
    grey = image.resize((128, 128), Image.Resampling.NEAREST).convert("L")
    levels = np.asarray(grey).astype(int)
    background = np.convolve(np.bincount(levels.ravel(), minlength=256), [1] * 5, "same").argmax()
    plain = abs(levels - background) <= 4
    if plain.mean() < 0.3:
        body = levels.ravel()
    else:
        solid = Image.fromarray(~plain).convert("L").filter(ImageFilter.MinFilter(7))
        body = levels[np.asarray(solid) > 0]
    least = 0.5 if whole_page else 0.08
    commonest = np.sort(np.bincount(body // 4))[-4:].sum()
    return bool(commonest < 0.6 * body.size and body.size > least * levels.size)


def _likeness(image: Image.Image) -> np.ndarray:
    colours = np.asarray(image.resize((16, 16), Image.Resampling.BOX), np.float32).ravel()
    colours -= colours.mean()
    return colours / (float(np.linalg.norm(colours)) or 1)


def captioned(figures: Sequence[Figure], pages: Sequence[Page]) -> list[tuple[Figure, str]]:
    """The figures with their captions, less repeats, recurring emblems and cover art."""
    if not figures:
        return []
    likenesses = np.stack([figure.likeness for figure in figures])
    originals = [int((likenesses @ figure.likeness > 0.995).argmax()) for figure in figures]
    places = {(original, figure.page) for original, figure in zip(originals, figures, strict=True)}
    page_counts = Counter(original for original, _ in places)
    kept: dict[int, tuple[Figure, str]] = {}
    for original, figure in zip(originals, figures, strict=True):
        page = pages[figure.page - 1]
        caption = _caption(figure.box, page)
        decoration = (
            page_counts[original] > 2
            or max(figure.box.width, figure.box.height) < _EMBLEM_POINTS
            or _is_cover_art(figure.box, page, len(pages))
        )
        if CAPTION.match(caption) or not decoration:
            kept.setdefault(original, (figure, caption))
    return list(kept.values())


def _is_cover_art(box: Box, page: Page, page_count: int) -> bool:
    words = len(page.text.split())
    if page.number == 1:
        return box.bottom < page.box.height / 4 or (page_count > 3 and words < _COVER_WORDS)
    return page.number == page_count > 10 and words < 5


def _caption(box: Box, page: Page) -> str:
    """The nearest labelled caption, or else a short line of its own right under the picture."""
    beside = [line for line in page.lines if line.box.shared_width(box) > 0]
    blocks = paragraphs(beside)
    labelled, plain = [], []
    for block in blocks:
        place, text = Box.around(line.box for line in block), _joined(block)
        below, above = place.top - box.bottom, box.top - place.bottom
        gap = max(below, above)
        if CAPTION.match(text) and not _is_reference(text) and gap < 100:
            labelled.append((abs(gap), text))
        elif -5 < below < 30 and _is_label(text, place, box):
            plain.append((gap, text))
    return min(labelled or plain, default=(0, ""))[1][:_CAPTION_LENGTH]


def _joined(block: Sequence[Line]) -> str:
    return " ".join(line.text for line in block)


def _is_reference(text: str) -> bool:
    """A sentence such as "Figure 7 shows the wing" is not a caption."""
    return bool(re.match(r"\S+ \d+[a-z]? (?:shows|is|depicts|illustrates|presents|and)\b", text))


def _is_label(text: str, place: Box, picture: Box) -> bool:
    """Whether a paragraph is set like a caption, and not like a heading or the next sentence."""
    centred = abs(place.left + place.right - picture.left - picture.right) < 30
    brief = len(text) < 120 and text[0].isupper() and not OPENER.match(text)
    return brief and (centred or not text.endswith((".", ":")))
