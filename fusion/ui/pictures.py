"""Photos as a browser can show them. They are encoded anew, whatever a file claims to be."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from PIL import Image

from fusion.encoders.photos import load_photo

PREVIEW_SIDE, FULL_SIDE = 480, 2000


def preview(path: Path, side: int = PREVIEW_SIDE) -> Image.Image:
    """The photo, upright, with no side longer than this."""
    picture = load_photo(path, side)
    picture.thumbnail((side, side))
    return picture


def jpeg(picture: Image.Image) -> bytes:
    """Without the original's metadata."""
    buffer = BytesIO()
    picture.save(buffer, "JPEG", quality=85, comment="")
    return buffer.getvalue()


def data_url(content: bytes, media_type: str = "image/jpeg") -> str:
    """What is one visitor's goes inside the page, and has no address for another to open."""
    return f"data:{media_type};base64,{b64encode(content).decode()}"
