"""Which pictures of a PDF become photos, and how they are mended."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw

from tests.ingest.pdf_pages import PROSE, pdf, photo, picture, read, records, text


def shows(found, image):
    with Image.open(found.file) as saved:
        same_size = saved.size == image.size
        return same_size and np.abs(np.asarray(saved, int) - np.asarray(image)).mean() < 3


@pytest.mark.parametrize(
    ("stored", "matrix"),
    [
        (Image.Transpose.FLIP_TOP_BOTTOM, (320, 0, 0, -240, 100, 540)),
        (Image.Transpose.FLIP_LEFT_RIGHT, (-320, 0, 0, 240, 420, 300)),
        (Image.Transpose.ROTATE_180, (-320, 0, 0, -240, 420, 540)),
        (Image.Transpose.ROTATE_90, (0, -240, 320, 0, 100, 540)),
        (Image.Transpose.ROTATE_270, (0, 240, -320, 0, 420, 300)),
    ],
)
def test_a_photo_comes_out_as_it_is_printed(stored, matrix):
    report = read([text(*PROSE), picture(photo(1).transpose(stored), (0, 0, 1, 1), matrix)])
    assert shows(*report.photos, photo(1))


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_figure_set_sideways_follows_its_caption(turn):
    def sideways(canvas):
        canvas.translate(306, 396)
        canvas.rotate(turn)
        picture(photo(1), (-160, -120, 320, 240))(canvas)
        text("Figure 2. The left flap.", top=-140, left=-100)(canvas)

    (found,) = read([sideways]).photos
    assert shows(found, photo(1))
    assert found.caption == "Figure 2. The left flap."


def test_a_photo_inside_a_flipped_form_object():
    def nested(canvas):
        canvas.beginForm("inner")
        picture(photo(1).transpose(Image.Transpose.FLIP_TOP_BOTTOM))(canvas)
        canvas.endForm()
        canvas.transform(1, 0, 0, -1, 0, 792)
        canvas.doForm("inner")

    assert shows(*read([text(*PROSE), nested]).photos, photo(1))


@pytest.mark.parametrize(("columns", "rows"), [(1, 2), (1, 240), (4, 1), (4, 3)])
def test_strips_and_tiles_become_one_photo(columns, rows):
    whole, width, height = photo(2), 320 // columns, 240 // rows
    tiles = [
        picture(
            whole.crop((x, y, x + width, y + height)), (100 + x, 540 - y - height, width, height)
        )
        for x in range(0, 320, width)
        for y in range(0, 240, height)
    ]
    assert shows(*read([text(*PROSE), *reversed(tiles)]).photos, whole)


def test_two_photos_that_touch_stay_two():
    upper, lower = picture(photo(3), (100, 400, 320, 240)), picture(photo(4), (100, 160, 320, 240))
    first, second = read([text(*PROSE), lower, upper]).photos
    assert shows(first, photo(3)) and shows(second, photo(4))


def test_cover_art_logos_blanks_drawings_and_repeats_are_left_out():
    drawing = Image.new("RGB", (320, 240), "white")
    ImageDraw.Draw(drawing).line([(10, 200), (120, 40), (300, 160)], "black", 3)
    on_white = Image.new("RGB", (320, 240), "white")
    on_white.paste(photo(9, (160, 120)), (80, 60))
    logo = picture(photo(5), (440, 560, 130, 100))
    report = read(
        [text("A Heavy Landing at Dusk", size=24), picture(photo(6))],
        [logo, picture(photo(7)), text("Figure 1: The nose leg.", top=280, left=100)],
        [logo, picture(Image.new("RGB", (320, 240), "grey"))],
        [logo, picture(drawing)],
        [logo, picture(photo(7, (480, 360)))],
        [logo, text("Photo 2 - A washer", top=550, left=100), picture(on_white)],
    )
    assert [(found.page, found.caption) for found in report.photos] == [
        (2, "Figure 1: The nose leg."),
        (6, "Photo 2 - A washer"),
    ]


def test_a_sentence_about_a_figure_is_not_its_caption():
    page = [picture(photo(1)), text("Figure 4 shows how the rod had worn.", top=280)]
    assert read(page).photos[0].caption == ""


def test_a_scan_under_its_own_text_is_not_a_photo():
    report = read([picture(photo(1), (0, 0, 612, 792)), text(*PROSE * 5)])
    assert not report.photos and PROSE[0] in report.text


def test_reading_again_or_in_threads_gives_the_same_bytes_in_fresh_folders():
    content = pdf([text(*PROSE), picture(photo(1))])
    with ThreadPoolExecutor(4) as pool:
        files = [found[0].photos[0].file for found in pool.map(records, [content] * 8)]
    assert len({file.parent for file in files}) == 8
    assert len({file.read_bytes() for file in files}) == 1


def test_a_page_without_text_follows_its_own_rotation():
    turned, file = pypdfium2.PdfDocument(pdf([picture(photo(1))])), io.BytesIO()
    turned[0].set_rotation(90)
    turned.save(file)
    (report,) = records(file.getvalue())
    assert shows(*report.photos, photo(1).transpose(Image.Transpose.ROTATE_270))
