"""How large an imported file may be. The NTSB's whole database fits with room to spare."""

from pathlib import Path

from fusion.reports import FusionError

MB = 1_000_000
MAX_FILE_BYTES = 2_000 * MB
MAX_TEXT_FILE_BYTES = 1_000 * MB
MAX_RECORD_CHARS = 20 * MB
MAX_HEADER_CHARS = 50_000
MAX_UNPACKED_BYTES = 4_000 * MB
MAX_EXPANSION = 200
MAX_ARCHIVE_FILES = 100_000
MAX_WORKBOOK_STRINGS_BYTES = 500 * MB
MAX_SHEET_ROWS = 1_048_576
MAX_DEPTH = 100
MAX_ID_CHARS = 200


def check_size(path: Path, limit: int) -> None:
    """Refuse a file before any of it is read."""
    if path.stat().st_size > limit:
        raise FusionError(f"it is over the limit of {limit // MB:,} MB: split the file")


def check_unpacked(size: int) -> None:
    """Refuse a compressed file by the size that it declares."""
    if size > MAX_UNPACKED_BYTES:
        raise FusionError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // MB:,} MB")


def check_record(characters: int) -> None:
    if characters > MAX_RECORD_CHARS:
        raise FusionError(f"the record is over the limit of {MAX_RECORD_CHARS:,} characters")


def check_depth(depth: int) -> None:
    """For folders and elements, which are gone through by recursion."""
    if depth > MAX_DEPTH:
        raise FusionError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
