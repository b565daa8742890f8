"""Matches as CSV."""

import csv
from io import StringIO

from fusion.reports.facts import FACT_KEYS
from fusion.search.answer import Answer

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def to_csv(answer: Answer) -> bytes:
    """With a byte order mark, by which Excel knows UTF-8."""
    buffer = StringIO()
    # Quoted, a cell stays whole for a spreadsheet that expects semicolons.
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
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
