"""How the NTSB identifies a case."""

import re

NTSB_NUMBER = re.compile(r"\b[A-Z]{3}\d\d[A-Z][A-Z#][A-Z0-9#]{2,3}\d[A-D]?\b", re.IGNORECASE)
"""Office, fiscal year, kind of investigation and serial number, as in CEN15FA316 or DCA99MA060."""

_EVENT_ID_WITH_MKEY = re.compile(r"20[2-9]\d[01]\d[0-3]\d(\d{6})")


def report_url(mkey: int | str) -> str:
    """The address of a case's official PDF, which takes the mkey and not the NTSB number."""
    return f"https://data.ntsb.gov/carol-repgen/api/Aviation/ReportMain/GenerateNewestReport/{mkey}/pdf"


def mkey_in(event_id: str) -> str:
    """The mkey that ends an ev_id issued since 2020, or "" for an older one, which holds none."""
    match = _EVENT_ID_WITH_MKEY.fullmatch(event_id)
    return match[1] if match else ""


def split_number(number: str) -> tuple[str, str]:
    """The case's number in capitals, and the letter that older exports add for each aircraft."""
    number = number.upper()
    has_letter = NTSB_NUMBER.fullmatch(number) and number[-1].isalpha()
    return (number[:-1], number[-1]) if has_letter else (number, "")
