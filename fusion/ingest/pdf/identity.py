"""The ids of a report. Reports that share one are merged, so a number merely cited is never one."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from fusion.ingest.ntsb import NTSB_NUMBER
from fusion.ingest.pdf.layout import Page

_BOARD_NUMBER = re.compile(
    r"(?:NTSB[-/ ]{1,2}|\b(?=A(?:AR|IR|AB)-))(AAR|AIR|AAB|ASR|SIR)"
    r"[-/ ]?(\d\d)[-/]([\dOl]\d|[\dO]l|\d)\b"
)
_AGENCY_NUMBERS = {
    r"ATSB|Australian Transport Safety": r"\bA[EIOR]-\d{4}-\d{3}\b",
    r"AAIB": r"\bAAIB-\d{5}\b|\bEW/[A-Z]\d{2,4}/\d\d?/\d\d?\b",
    r"TSB|BST|Canada": r"\bA\d\d[ACFHOPQW]\d{4}\b",
    r"BEA": r"\bBEA\d{4}-\d{4}\b",
    r"BFU": r"\bBFU ?(?:\d\d-\d{4}|\wX\d{3}-(?:\d/)?\d\d)(?:-\wX)?\b",
}
"""Each agency's kind of number, under the name that must be there too: some share a kind."""
_NTSB_LABEL = re.compile(r"(?:Accident|Incident|NTSB)(?: ID| Number| No\.?): *", re.IGNORECASE)
_OWN_DOCKET = re.compile(
    r"information on this report|docket for this (?:\w+ ){0,2}(?:accident|incident|investigation)"
    r"|this (?:accident|incident|investigation)[^.]{0,80} docket"
)


def stated_ids(pages: Sequence[Page], text: str, date: str) -> list[str]:
    """The report's own numbers, that of the occurrence first."""
    front = [page for page in pages if page.lines][:3]
    names = "\n".join(page.text for page in front)
    board = _own(_BOARD_NUMBER, front)
    report = [f"{board[1]}{board[2]}{_digits(board[3]):0>2}"] if board else []
    if board or _NTSB_LABEL.search(names) or "TRANSPORTATION SAFETY BOARD" in names.upper():
        case = _labelled_case(front) or _own(NTSB_NUMBER, front[:2])
        case = case or (_docket_case(text, date) if board else None)
        if case or report:
            return [case[0].upper(), *report] if case else report
    for agency, number in _AGENCY_NUMBERS.items():
        if re.search(agency, names) and (own := _own(re.compile(number), front)):
            return [own[0].replace(" ", "").replace("/", "-")]
    return []


def content_id(path: Path, registration: str) -> str:
    """An id that follows the file's bytes and not its name."""
    with path.open("rb") as file:
        return f"{registration or 'PDF'}-{hashlib.file_digest(file, 'sha256').hexdigest()[:10]}"


def _digits(scanned: str) -> str:
    return scanned.replace("O", "0").replace("l", "1")


def _own(pattern: re.Pattern[str], front: Sequence[Page]) -> re.Match[str] | None:
    """The one number that the earliest page displays, as against citing it in a sentence."""
    for page in front:
        displayed = [line.text for line in page.lines if not _is_prose(line.text)]
        matches = (match for line in displayed for match in pattern.finditer(line))
        found = {match.groups() or match[0]: match for match in matches}
        if found:
            return found.popitem()[1] if len(found) == 1 else None
    return None


def _is_prose(line: str) -> bool:
    running_words = sum(word.isalpha() and word.islower() for word in line.split())
    return running_words > 3 or line.endswith((".", ",", ";", ")")) or "see " in line.lower()


def _labelled_case(front: Sequence[Page]) -> re.Match[str] | None:
    label = _NTSB_LABEL.search(front[0].text)
    return NTSB_NUMBER.match(front[0].text, label.end()) if label else None


def _docket_case(text: str, date: str) -> re.Match[str] | None:
    """The case to whose docket the report sends its reader, if it is of the right fiscal year."""
    fiscal_year = f"{(int(date[:4]) + (date[5:7] >= '10')) % 100:02}" if date else ""
    for case in NTSB_NUMBER.finditer(text):
        before = text[max(case.start() - 200, 0) : case.start()].rpartition("\n")[2]
        after = text[case.end() : case.end() + 80].partition("\n")[0]
        if case[0][3:5] == fiscal_year and _OWN_DOCKET.search(before + after):
            return case
    return None
