import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from fusion.encoders import photos
from fusion.encoders.photos import ENCODING_SIDE, load_photo
from fusion.reports import FusionError

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF")
CORNERS = np.array([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (240, 240, 240)]], np.uint8)
AS_STORED = {
    1: lambda rows: rows,
    2: np.fliplr,
    3: lambda rows: np.rot90(rows, 2),
    4: np.flipud,
    5: lambda rows: rows.swapaxes(0, 1),
    6: np.rot90,
    7: lambda rows: np.rot90(rows, 2).swapaxes(0, 1),
    8: lambda rows: np.rot90(rows, -1),
}
"""How a camera stores an upright scene under each EXIF orientation."""


def scene(orientation=1):
    return Image.fromarray(AS_STORED[orientation](CORNERS.repeat(32, 0).repeat(48, 1)))


def corners(picture):
    assert picture.mode == "RGB"
    rows, columns = (np.array([1, 3]) * side // 4 for side in (picture.height, picture.width))
    return np.asarray(picture, int)[np.ix_(rows, columns)]


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes()


def file_of(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Loads bytes from a file whose extension is wrong for nearly all of them."""
    path = tmp_path_factory.mktemp("photos") / "photo.jpg"

    def load(content):
        path.write_bytes(content)
        return load_photo(path)

    return load


@pytest.mark.parametrize("orientation", AS_STORED)
@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_comes_out_upright(load, kind, orientation):
    picture = load(file_of(scene(orientation), kind, exif=turned(orientation)))
    assert picture.size == (96, 64)
    assert corners(picture) == pytest.approx(CORNERS, abs=12)


@pytest.mark.parametrize("orientation", AS_STORED)
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK"])
def test_a_tiff_of_any_layout_comes_out_upright(load, mode, compression, orientation):
    stored = scene(orientation).convert(mode)
    picture = load(file_of(stored, "TIFF", exif=turned(orientation), compression=compression))
    assert np.array_equal(picture, scene().convert(mode).convert("RGB"))


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("P", "PNG"), ("P", "GIF"), ("P", "BMP"), ("LAB", "TIFF")]
)
def test_other_colour_modes_keep_their_colours(load, mode, kind):
    stored = scene().quantize(4) if mode == "P" else scene().convert(mode)
    assert corners(load(file_of(stored, kind))) == pytest.approx(CORNERS, abs=12)


@pytest.mark.parametrize(
    ("kind", "dtype", "white"),
    [("PNG", "<u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "<u2", 4095), ("TIFF", "<f4", 1)],
)
def test_deep_grey_does_not_turn_white(load, kind, dtype, white):
    shares = np.array([[0, 0.25], [0.5, 0.9]])
    stored = Image.fromarray((shares * white).astype(dtype).repeat(8, 0).repeat(8, 1))
    assert corners(load(file_of(stored, kind)))[..., 0] == pytest.approx(255 * shares, abs=1)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [*(("RGBA", kind) for kind in (*FORMATS[1:], "GIF")), ("LA", "PNG"), ("P", "PNG")],
)
def test_what_is_transparent_becomes_white(load, mode, kind):
    drawing = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    drawing.paste("black", (0, 0, 32, 64))
    levels = corners(load(file_of(drawing.convert(mode), kind)))[..., 0]
    assert levels == pytest.approx(np.array([[0, 255], [0, 255]]), abs=12)


@pytest.mark.parametrize(("kind", "size"), [("JPEG", (5792, 8688)), ("PNG", (1600, 2400))])
def test_up_to_fifty_megapixels_come_out_small(load, kind, size):
    large = scene(6).resize(size, Image.Resampling.NEAREST)
    picture = load(file_of(large, kind, exif=turned(6)))
    assert ENCODING_SIDE <= picture.height < 2 * ENCODING_SIDE
    assert corners(picture) == pytest.approx(CORNERS, abs=12)


def test_a_nonsensical_exif_tag_does_not_cost_the_photo(load):
    orientation = struct.pack("<HHIHH", ExifTags.Base.Orientation, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", ExifTags.Base.XResolution, 2, 4, b"abc\0")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + resolution_as_text + bytes(4)
    picture = load(file_of(scene(6), "JPEG", exif=exif))
    assert corners(picture) == pytest.approx(CORNERS, abs=12)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "is empty"), (b"<html>Not found</html>", "not a JPEG"), (b"%!PS-Adobe-3.0", "not a JP")],
)
def test_what_is_no_photo_is_refused(load, content, message):
    with pytest.raises(FusionError, match=message):
        load(content)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_truncated_photo_is_refused(load, kind):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))
    whole = file_of(noise, kind)
    with pytest.raises(FusionError, match="damaged"):
        load(whole[: len(whole) * 2 // 3])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_any_damage_gives_a_picture_or_a_message(load, kind):
    whole = file_of(scene(6), kind, exif=turned(6))

    @given(st.dictionaries(st.integers(0, min(len(whole), 500) - 1), st.integers(0, 255)))
    def damage(changes):
        try:
            assert load(bytes(changes.get(at, old) for at, old in enumerate(whole))).mode == "RGB"
        except FusionError as error:
            assert "photo" in str(error)

    damage()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("size", "message"),
    [
        ((16_000, 16_000), "210 megapixels"),
        ((90_000, 90_000), "210 megapixels"),
        ((50_000_000, 2), "too thin"),
        ((1, 5000), "too thin"),
    ],
)
def test_an_absurd_size_is_refused_from_the_header_alone(load, size, message):
    small = file_of(scene(), "PNG")
    header = b"IHDR" + struct.pack(">II", *size) + small[24:29]
    with pytest.raises(FusionError, match=message):
        load(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@pytest.mark.parametrize("size", [(1, 1), (6000, 200)])
def test_a_single_pixel_and_a_panorama_are_photos(load, size):
    assert load(file_of(Image.new("RGB", size), "PNG")).size == size


def test_a_file_that_is_too_large_or_absent_is_refused(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(photos.MAX_BYTES + 1)
    with pytest.raises(FusionError, match="larger than 500 MB"):
        load_photo(tmp_path / "huge.jpg")
    for path in (tmp_path, tmp_path / "absent.jpg", tmp_path / ("long" * 200)):
        with pytest.raises(FusionError, match="no such file"):
            load_photo(path)
