"""Matches as CSV."""

import csv
import re
from io import StringIO

from fusion.reports.facts import FACT_KEYS
from fusion.search.answer import Answer

_SIGN = "[-=+@＝＋－＠]"
_BEFORE_A_FORMULA = re.compile(rf'^(?=\s*{_SIGN})|(?<=[;\t\r\n])(?="*{_SIGN})')
"""A spreadsheet that expects semicolons or tabs sees no quotes, and starts cells inside ours."""


def to_csv(answer: Answer) -> bytes:
    """With a byte order mark, by which Excel knows UTF-8."""
    buffer = StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    texts = ("inferred", "cause", "evidence", "source", "url")
    writer.writerow(("rank", "score", "id", "title", *FACT_KEYS, *texts))
    for rank, match in enumerate(answer.results, 1):
        report = match.report
        evidence = " | ".join(
            f"{reason.text or reason.kind}{f' (page {reason.page})' if reason.page else ''}"
            for reason in match.evidence
        )
        facts = (match.facts.get(key, "") for key in FACT_KEYS)
        rest = (", ".join(report.inferred), report.cause, evidence, report.source, match.url)
        cells = map(_as_text, (match.id, match.title, *facts, *rest))
        writer.writerow((rank, round(match.score, 3), *cells))
    return buffer.getvalue().encode("utf-8-sig", "replace")


def _as_text(cell: str) -> str:
    return _BEFORE_A_FORMULA.sub("'", cell)
