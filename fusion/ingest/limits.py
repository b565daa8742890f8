"""How large an imported file may be. The NTSB's whole database fits with room to spare."""

from pathlib import Path

from fusion.reports import FusionError

MB = 1_000_000
MAX_FILE_BYTES = 2_000 * MB
MAX_TEXT_FILE_BYTES = 1_000 * MB
MAX_JSON_BYTES = 300 * MB
MAX_RECORD_CHARS = 20 * MB
MAX_UNPACKED_BYTES = 4_000 * MB
MAX_EXPANSION = 200
MAX_ARCHIVE_FILES = 100_000
MAX_ID_CHARS = 200


def check_size(path: Path, limit: int) -> None:
    """Refuse a file before any of it is read."""
    size = path.stat().st_size
    if size > limit:
        raise FusionError(
            f"its {size / MB:,.0f} MB are over the limit of {limit // MB:,} MB: split the file"
        )
