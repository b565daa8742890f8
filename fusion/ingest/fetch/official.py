"""Whether a downloaded PDF is the report that was asked for, and the record that it then makes."""

import re
from collections.abc import Iterable
from dataclasses import replace

from fusion.ingest.fetch.web import Failed
from fusion.ingest.ntsb import NTSB_NUMBER, split_number
from fusion.reports import Report
from fusion.reports.vocabulary import fold

_KINDS = (NTSB_NUMBER, re.compile(r"[A-Z]{3}\d{4}"))
"""A case's number, and that of a board report, such as AAR0302."""
_OPENING = 1000


def official_version(wanted: Report, pdf: Report) -> Report:
    """The PDF's text and photos under the wanted report's ids, link and recorded facts."""
    own, stated = _ids(wanted), _ids(pdf)
    rivals = [i for kind in _KINDS if _of(kind, own) for i in _of(kind, stated) if i not in own]
    if set(own).isdisjoint(stated):
        if rivals:
            raise Failed(f"the PDF at its link is the report of another case, {rivals[0]}")
        if not _is_same_occurrence(wanted, pdf):
            raise Failed("the PDF at its link does not give this case's number, or its date")
    learnt = [i for i in (pdf.id, *pdf.aliases) if i.upper() not in (*own, *rivals)]
    recorded = {key: fact for key, fact in wanted.facts.items() if key not in wanted.inferred}
    return replace(
        pdf,
        id=wanted.id,
        aliases=(*wanted.aliases, *learnt),
        url=wanted.url,
        cause=pdf.cause if wanted.model_written else wanted.cause or pdf.cause,
        facts={**pdf.facts, **recorded},
    )


def _ids(report: Report) -> list[str]:
    return [split_number(one)[0] for one in (report.id, *report.aliases)]


def _of(kind: re.Pattern[str], ids: Iterable[str]) -> list[str]:
    return [one for one in ids if kind.fullmatch(one)]


def _is_same_occurrence(wanted: Report, pdf: Report) -> bool:
    """For a PDF whose own number was not found, or is of the other kind, as in old reports."""
    opening = fold(pdf.text[:_OPENING])
    if any(fold(number) in opening for kind in _KINDS for number in _of(kind, _ids(wanted))):
        return True
    agreement = [
        fold(wanted.facts[key]) == fold(pdf.facts[key])
        for key in ("registration", "date")
        if key in wanted.facts and key in pdf.facts
    ]
    return bool(agreement) and all(agreement)
