"""A library at one moment: all that a search reads."""

from dataclasses import dataclass
from functools import cached_property

from fusion.reports.arrays import Floats, Integers, Mask
from fusion.search.catalogue import Catalogue
from fusion.search.imagination import Imagination
from fusion.search.index import Index
from fusion.search.query import Query
from fusion.search.words import Words
from fusion.store.store import Store


@dataclass(frozen=True)
class View:
    """It has no index until a report has been encoded."""

    store: Store
    catalogue: Catalogue
    index: Index | None
    imagination: Imagination | None = None

    @cached_property
    def encoded(self) -> Integers:
        """The place in the catalogue of each row of the index."""
        return self.catalogue.places(self.index.numbers if self.index else [])

    def rows(self, reports: Mask) -> Mask:
        """A mask over the catalogue as one over the index."""
        return reports if len(reports) == len(self.encoded) else reports[self.encoded]

    def bm25(self, query: Query) -> Floats:
        """What the query's exact words give each report."""
        allowed, _ = self.catalogue.passing(query.filters)
        return Words.of(query.text).scores(self.store.reports, self.catalogue, allowed)
