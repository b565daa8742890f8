"""Counts and causes, as messages for the user give them."""

import re


def counted(count: int, noun: str) -> str:
    """Such as "1 report" and "1,200 reports"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cause_of(error: BaseException) -> str:
    """What the system or a library said, without an error number."""
    said = getattr(error, "strerror", None) or str(error)
    return re.sub(r"\[(?:Errno|WinError) -?\d+\] ", "", said)
