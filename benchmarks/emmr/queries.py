"""Queries that have a photo, words and facts, and the kinds of library that they search."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, repeat
from typing import NamedTuple

import numpy as np

from benchmarks.cases import encoded
from fusion.models.imputer import Given
from fusion.models.trials import Case, last_passages, photos_of
from fusion.reports.arrays import Floats, Integers
from fusion.reports.encoding import Kind

_STATED = ("category", "make", "model", "damage", "injury", "phase", "weather")
_MOST_FACTS = 3


class Queries(NamedTuple):
    """One for each photo."""

    owners: Integers
    views: Floats
    texts: list[str]
    vectors: Floats
    facts: list[dict[str, str]]

    def given(self, modalities: Sequence[str]) -> list[Given]:
        whole = map(Given, self.views[:, 0], self.vectors, self.facts)
        return [Given(**{name: getattr(one, name) for name in modalities}) for one in whole]


def withhold(cases: Sequence[Case]) -> tuple[list[Case], Queries]:
    """Reports without title or last passage, and queries whose words are one of those two."""
    random = np.random.default_rng(0)
    sayings = [
        [(report.title, encoding.of(Kind.TITLE)[0])] if report.title else []
        for report, encoding in cases
    ]
    shortened, passages, vectors, places = last_passages(cases)
    for passage, vector, place in zip(passages, vectors, places, strict=True):
        sayings[place].append((passage, vector))
    views, owners = photos_of(cases)
    words = [sayings[owner][random.integers(len(sayings[owner]))] for owner in owners]
    facts = []
    for recorded in (cases[owner].report.facts for owner in owners):
        keys = random.permutation([key for key in _STATED if key in recorded]).tolist()
        facts.append({key: recorded[key] for key in keys[: random.integers(_MOST_FACTS) + 1]})
    texts, embedded = zip(*words, strict=True)
    queries = Queries(owners, views, list(texts), np.array(embedded, np.float32), facts)
    return [case.untitled() for case in shortened], queries


def libraries(cases: list[Case], owners: Integers) -> dict[str, tuple[list[Case], Integers]]:
    """Each kind of library, with the queries that may ask it: none whose photo it holds."""
    bare, everyone = [case.with_photos(None) for case in cases], np.arange(len(owners))
    random = np.random.default_rng(0)

    def keeping(shares: Iterable[float]) -> list[Case]:
        """Encoded again, since a report's facts have a vector too."""
        reports = []
        for (report, _), share in zip(cases, shares, strict=False):
            facts = {key: value for key, value in report.facts.items() if random.random() < share}
            reports.append(replace(report, facts=facts, photos=()))
        return encoded(reports)

    odd = (everyone - np.searchsorted(owners, owners)) % 2 == 1
    return {
        "Text and facts": (bare, everyone),
        "With photos": ([case.with_photos(2) for case in cases], everyone[odd]),
        "Half of the facts unknown": (keeping(repeat(0.5)), everyone),
        "Half of the reports without facts": (keeping(cycle((0, 1))), everyone),
    }
