"""What a few reports have in common, and the rest of the library mostly lacks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from fusion.models.keywords import Keywords
from fusion.models.terms import Terms, overlap
from fusion.reports import Report
from fusion.reports.arrays import Floats

Shared: TypeAlias = tuple[tuple[str, int], ...]
"""Things, most telling first, each with the number of reports that have it."""

_OPENING = 1200
"""How many characters of a narrative are read: a long report mentions every term somewhere."""
_MOST, _MOST_TERMS = 2, 3000
_LEAST_SURPRISE = 0.33
"""Of a second name, which leaves out what most of the library has."""
_PHOTOS_READ, _KEYWORDS_TO_AN_ALBUM = 6, 10


class Namer:
    """It learns from a sample of the library how rare each term and each fact is."""

    def __init__(self, sample: Sequence[Report], keywords: Keywords | None) -> None:
        self._keywords, self._size = keywords, len(sample)
        self._terms = (
            keywords.terms if keywords else Terms.fit(list(map(_prose, sample)), _MOST_TERMS)
        )
        self._usual = self._count_terms(sample) + _count_facts(sample)

    def words(self, reports: Sequence[Report], least_share: float = 0.3) -> Shared:
        """Terms in their texts."""
        return self._telling(self._count_terms(reports), len(reports), least_share)

    def facts(self, reports: Sequence[Report]) -> Shared:
        """Damage, injury and phase take no part in the hyperedges, and so none in their names."""
        return self._telling(_count_facts(reports), len(reports), 0.5)

    def photos(self, albums: Sequence[Floats]) -> Shared:
        """Keywords of each report's (photos, views, width), if there is a model for them."""
        if not self._keywords:
            return ()
        seen = (self._keywords.of_photos(a[:_PHOTOS_READ], _KEYWORDS_TO_AN_ALBUM) for a in albums)
        counts = Counter(keyword.term for album in seen for keyword in album.keywords)
        return self._telling(counts, len(albums), 0.3)

    def _count_terms(self, reports: Sequence[Report]) -> Counter[str]:
        used = self._terms.weigh(list(map(_prose, reports))).indices
        return Counter(self._terms.names[term] for term in used)

    def _telling(self, counts: Counter[str], size: int, least_share: float) -> Shared:
        def surprise(thing: str) -> float:
            share, expected = counts[thing] / size, (self._usual[thing] + 1) / (self._size + 2)
            return float(share**1.5 * np.log(share / expected)) * (1.2 if " " in thing else 1)

        common = [thing for thing, count in counts.items() if count >= max(2, least_share * size)]
        chosen: list[str] = []
        for thing in sorted(common, key=lambda thing: (-surprise(thing), thing)):
            if len(chosen) == _MOST or (chosen and surprise(thing) < _LEAST_SURPRISE):
                break
            if not any(_repeats(thing, other) for other in chosen):
                chosen.append(thing)
        return tuple((thing, counts[thing]) for thing in chosen)


def _repeats(one: str, other: str) -> bool:
    return overlap(one, other) or bool(set(one.split()) & set(other.split()))


def _prose(report: Report) -> str:
    return ". ".join(part[:_OPENING] for part in (report.title, report.cause, report.text))


def _count_facts(reports: Iterable[Report]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for facts in (report.facts for report in reports):
        aircraft = f"{facts.get('make', '')} {facts['model']}".strip() if "model" in facts else ""
        stated = map(facts.get, ("make", "category", "weather", "country"))
        counts.update(
            {value for value in (aircraft, *stated, decade(facts.get("date", ""))) if value}
        )
    return counts


def decade(date: str) -> str:
    """Such as 1990s. Nothing for no date."""
    return date and f"{date[:3]}0s"
