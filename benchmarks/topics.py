"""Searches in words, in three languages, against the starter."""

import argparse
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.libraries import library_of
from benchmarks.tables import print_rows
from fusion.ingest.starter import starter
from fusion.models.trials import Case
from fusion.reports import Report

LANGUAGES = ("English", "Chinese", "Spanish")
FOR_FITTING, FOR_MEASURING = slice(0, None, 2), slice(1, None, 2)
_WRITTEN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
UNRELATED: list[str] = _WRITTEN["unrelated"]


@dataclass(frozen=True)
class Topic:
    """One thing to look for, in each language."""

    queries: dict[str, str]
    category: str
    pattern: str

    def covers(self, report: Report) -> bool:
        """Whether the report is relevant."""
        text = f"{report.title} {report.cause} {report.text}"
        of_category = self.category in ("", report.facts.get("category"))
        return of_category and bool(re.search(self.pattern, text, re.IGNORECASE))


TOPICS = [
    Topic(
        {language: row[language] for language in LANGUAGES}, row.get("category", ""), row["pattern"]
    )
    for row in _WRITTEN["topics"]
]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    topics = TOPICS[FOR_MEASURING]
    rows = {}
    with library_of(Case(*entry) for entry in starter()) as library:
        for language in LANGUAGES:
            answers = [library.search(text=topic.queries[language], top=50) for topic in topics]
            hits = np.array(
                [
                    [t.covers(m.report) for m in a.results]
                    for t, a in zip(topics, answers, strict=True)
                ]
            )
            mrr = np.mean(hits.any(axis=1) / (hits.argmax(axis=1) + 1))
            close = np.mean([answer.close_match for answer in answers])
            rows[language] = [f"{mrr:.2f}", f"{hits[:, :5].mean():.0%}", f"{close:.0%}"]
        unrelated = [library.search(text=text).close_match for text in UNRELATED[FOR_MEASURING]]
    columns = ["MRR", "Relevant in the top 5", "Called close"]
    print_rows(f"Language ({len(topics)} topics)", columns, rows)
    print(f"\nUnrelated queries called close: {sum(unrelated)} of {len(unrelated)}")


if __name__ == "__main__":
    main()
