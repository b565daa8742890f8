"""Text files, and the characters in them that no library should keep."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from fusion.ingest import limits
from fusion.reports.vocabulary import normalised

ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "iso8859-1",
    "koi8-r", "mac-roman", "cp932", "euc-jp", "gb18030", "big5hkscs", "cp949",
)  # fmt: skip
"""Those that programs still save in. Each further one would be mistaken for these at times."""

_BLOCK = 48
_BLOCKS_SAMPLED = 4000
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD_HYPHEN = "\x1e"  # the non-breaking hyphen of text pasted from Word
_LINE_END = re.compile(r"\r\n?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff]")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A file in any of the `ENCODINGS`, past its byte order mark, line ends untouched."""
    import chardet

    limits.check_size(path, limits.MAX_TEXT_FILE_BYTES)
    sample = b"".join(islice(_telling_blocks(path), _BLOCKS_SAMPLED))
    encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]
    with path.open(encoding=encoding or "cp1252", errors="replace", newline="") as file:
        yield file


def _telling_blocks(path: Path) -> Iterator[bytes]:
    """The start, and whatever is not ASCII: chardet would not look that far into English text."""
    with path.open("rb") as file:
        follows = True  # a character may end in the next block
        for block in iter(partial(file.read, _BLOCK), b""):
            if follows or not block.isascii():
                yield block
                follows = not block.isascii()


def lines_of(file: TextIO) -> Iterator[str]:
    """The lines. One that is too long for a record is cut, but still comes out too long."""
    read = partial(file.readline, limits.MAX_RECORD_CHARS + 1)
    for line in iter(read, ""):
        yield line
        while len(line) > limits.MAX_RECORD_CHARS and line[-1] not in "\r\n":
            line = read()


def encodable(text: str) -> str:
    """Replace the lone surrogates that JSON escapes and file names can hold. Offsets stay."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def mended(text: str) -> str:
    """Undo the "MontrÃ©al" that Excel makes of UTF-8, and a ZIP file of a Mac's file names."""
    if text.isascii():
        return text
    from ftfy import fix_encoding

    return fix_encoding(text)


def tidy(text: str) -> str:
    """The same text whichever program saved it."""
    text = mended(text)
    if not text.isprintable():
        text = encodable(text).replace("\xa0", " ").replace(_WORD_HYPHEN, "-")
        text = _LINE_END.sub("\n", _INVISIBLE.sub("", text))
    return normalised("NFC", text).strip()
