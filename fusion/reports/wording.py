"""Counts and causes, as messages for the user give them."""

import re

from fusion.reports.errors import FusionError


def counted(count: int, noun: str) -> str:
    """Such as "1 report" and "1,200 reports"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cause_of(error: BaseException) -> str:
    """What the system or a library said, without an error number."""
    said = getattr(error, "strerror", None) or str(error)
    return re.sub(r"\[(?:Errno|WinError) -?\d+\] ", "", said)


def why_unread(error: Exception) -> str:
    """Why a file or a part of one was not read. Each format's library has its own errors."""
    if isinstance(error, FusionError | OSError):
        return cause_of(error)
    return f"it could not be read and may be damaged ({str(error) or type(error).__name__:.200})"
