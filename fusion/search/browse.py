"""The library as a list, narrowed by exact words and filters."""

from dataclasses import dataclass

import numpy as np

from fusion.reports import Report
from fusion.search.catalogue import Catalogue
from fusion.search.filters import Where, parse_filters
from fusion.search.query import clean_words
from fusion.search.words import Words
from fusion.store.reports import ReportTable


@dataclass(frozen=True)
class Listing:
    """One page of reports, and how many there are on all pages."""

    reports: tuple[Report, ...]
    total: int


def browse(
    reports: ReportTable, catalogue: Catalogue, text: str, where: Where, start: int, count: int
) -> Listing:
    """The most recently stored come first."""
    numbers = catalogue.numbers[catalogue.passing(parse_filters(where))[0]]
    if (words := Words.of(clean_words(text))).terms:
        numbers = numbers[np.isin(numbers, reports.having(words.all))]
    page = numbers[::-1][start : start + count].tolist()
    return Listing(tuple(reports[number] for number in page), len(numbers))
