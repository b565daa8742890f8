"""The one photo loader, for imports, queries and previews."""

import os
import warnings
from math import ceil
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from fusion.reports import FusionError
from fusion.reports.wording import cause_of

MAX_BYTES = 500_000_000
MAX_PIXELS = 210_000_000
MAX_ASPECT = 100
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "BMP", "GIF")
ENCODING_SIDE = 336
_STRIP_ROWS = 32

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # refused below


def checked_photo_file(path: Path) -> Path:
    """The path, if it is a file that can be read and is not too large to be a photo."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        raise FusionError("there is no such file")
    if not os.access(path, os.R_OK):
        raise FusionError("you may not read this file")
    if not (size := path.stat().st_size):
        raise FusionError("the file is empty")
    if size > MAX_BYTES:
        raise FusionError(f"the photo is larger than {MAX_BYTES // 10**6} MB")
    return path


def load_photo(path: Path, side: int = ENCODING_SIDE) -> Image.Image:
    """An upright 8-bit RGB picture, shrunk as far as is cheap while both sides stay over `side`.

    The format is told from the content, not the name.
    """
    checked_photo_file(path)
    try:
        # Given a path, Pillow maps an uncompressed TIFF, and scrambles one that lies on its side.
        with path.open("rb") as file, Image.open(file, formats=FORMATS) as picture:
            _check_size(*picture.size)
            picture.draft(None, (side, side))
            _turn_upright(picture)
            return _reduced(picture, max(1, min(picture.size) // side))
    except FusionError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise FusionError(f"the photo has more than {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise FusionError(
            "this is not a JPEG, PNG, WebP, TIFF, AVIF or HEIC photo, or it is damaged"
        ) from None
    except Exception as error:  # each format's decoder has its own errors for a damaged file
        cause = cause_of(error)
        raise FusionError(f"the photo is damaged or cannot be read ({cause:.200})") from error


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise FusionError(f"{width:,} by {height:,} pixels is too thin for a photo")


def _turn_upright(picture: Image.Image) -> None:
    """Pillow would write the other tags back, and fail on any that a camera got wrong."""
    picture.getexif()  # parsed now, and remembered
    picture.info.pop("exif", None)
    ImageOps.exif_transpose(picture, in_place=True)


def _reduced(picture: Image.Image, factor: int) -> Image.Image:
    """Converted in strips, since a large picture's copies would each take a gigabyte."""
    is_deep = picture.mode.startswith(("I", "F"))
    width, height = picture.size
    small = Image.new("F" if is_deep else "RGB", (ceil(width / factor), ceil(height / factor)))
    for top in range(0, small.height, _STRIP_ROWS):
        strip = picture.crop((0, top * factor, width, min((top + _STRIP_ROWS) * factor, height)))
        small.paste((strip.convert("F") if is_deep else _as_rgb(strip)).reduce(factor), (0, top))
    return _as_8_bit(small).convert("RGB") if is_deep else small


def _as_rgb(picture: Image.Image) -> Image.Image:
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _as_8_bit(picture: Image.Image) -> Image.Image:
    """Pillow would clip deep grey to white. Sensors fill 10 to 16 bits, so scale by those used."""
    levels = np.nan_to_num(np.asarray(picture, np.float32), posinf=0).clip(min=0)
    white = 2 ** max(1, int(levels.max())).bit_length() - 1
    return Image.fromarray((levels * (255 / white)).round().clip(max=255).astype(np.uint8))
