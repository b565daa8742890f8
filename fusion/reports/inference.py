"""The category of an aircraft, worked out from its make and model by `categories.toml`."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from fusion.reports.report import Report
from fusion.reports.vocabulary import fold, load


@dataclass(frozen=True)
class _Rule:
    category: str
    makes: frozenset[str]
    make: re.Pattern[str]
    model: re.Pattern[str]

    def fits(self, make: str, model: str) -> bool:
        named = not self.makes or make in self.makes
        return bool(named and self.make.search(make) and self.model.search(model))


def with_inferred(report: Report) -> Report:
    """The report with a missing category filled in and marked, if the rules can tell it."""
    if "category" in report.facts:
        return report
    category = infer_category(report.facts.get("make", ""), report.facts.get("model", ""))
    if not category:
        return report
    inferred = tuple(dict.fromkeys((*report.inferred, "category")))
    return replace(report, facts={**report.facts, "category": category}, inferred=inferred)


@lru_cache(maxsize=16384)
def infer_category(make: str, model: str) -> str:
    """The category of a canonical make and a model, or "" when unsure."""
    make, model = fold(make), fold(model)
    return next((rule.category for rule in _rules() if rule.fits(make, model)), "")


@cache
def _rules() -> tuple[_Rule, ...]:
    return tuple(
        _Rule(
            category=rule["category"],
            makes=frozenset(map(fold, rule.get("makes", ()))),
            make=re.compile(rule.get("make", "")),
            model=re.compile(rule.get("model", "")),
        )
        for rule in load("categories")["rules"]
    )
