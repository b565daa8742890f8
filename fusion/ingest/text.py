"""Text files, and the characters in them that no library should keep."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fusion.ingest import limits

_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD_HYPHEN = "\x1e"  # the non-breaking hyphen of text pasted from Word
_LINE_END = re.compile(r"\r\n?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff]")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A UTF-8, UTF-16 or Windows-1252 file, past its byte order mark, line ends untouched."""
    from ftfy import guess_bytes  # slow to import, and `show` needs only the writers

    limits.check_size(path, limits.MAX_TEXT_FILE_BYTES)
    with path.open(encoding=guess_bytes(path.read_bytes())[1], newline="") as file:
        if file.read(1) != "\ufeff":
            file.seek(0)
        yield file


def encodable(text: str) -> str:
    """Replace the lone surrogates that JSON escapes and file names can hold. Offsets stay."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def tidy(text: str) -> str:
    """The same text whichever program saved it."""
    if not text.isprintable():
        text = encodable(text).replace("\xa0", " ").replace(_WORD_HYPHEN, "-")
        text = _LINE_END.sub("\n", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", text).strip()
