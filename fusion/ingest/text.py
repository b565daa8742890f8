"""Text files, and the characters in them that no library should keep."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fusion.ingest import limits

_CHUNK = 1 << 18
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD_HYPHEN = "\x1e"  # the non-breaking hyphen of text pasted from Word
_LINE_END = re.compile(r"\r\n?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff]")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A UTF-8, UTF-16 or Windows-1252 file, past its byte order mark, line ends untouched."""
    limits.check_size(path, limits.MAX_TEXT_FILE_BYTES)
    with path.open(encoding=_encoding_of(path), newline="") as file:
        if file.read(1) != "\ufeff":
            file.seek(0)
        yield file


def _encoding_of(path: Path) -> str:
    """All of the file is looked at, since its last line may be the first that is not ASCII."""
    if _decodes(path, "utf-8"):
        return "utf-8"
    import ftfy.bad_codecs  # noqa: F401 (it registers the two below, and is slow to import)

    with path.open("rb") as file:
        start = file.read(_CHUNK)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if _decodes(path, "utf-8-variants"):  # as Java and some databases write it
        return "utf-8-variants"
    return "macroman" if b"\r" in start and b"\n" not in start else "sloppy-windows-1252"


def _decodes(path: Path, encoding: str) -> bool:
    try:
        with path.open(encoding=encoding, newline="") as file:
            while file.read(_CHUNK):
                pass
    except UnicodeDecodeError:
        return False
    return True


def encodable(text: str) -> str:
    """Replace the lone surrogates that JSON escapes and file names can hold. Offsets stay."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def tidy(text: str) -> str:
    """The same text whichever program saved it."""
    if not text.isprintable():
        text = encodable(text).replace("\xa0", " ").replace(_WORD_HYPHEN, "-")
        text = _LINE_END.sub("\n", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", text).strip()
