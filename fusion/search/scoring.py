"""Candidates from FAISS, FTS5 and the facts, each then scored in full."""

from collections.abc import Collection
from concurrent.futures import Future

import numpy as np

from fusion.models.fused import Probe, Side
from fusion.models.model import Model
from fusion.models.ranking import Comparison, Weights, score
from fusion.models.shelf import Shelf
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Integers, leading
from fusion.reports.registration import REGISTRATION
from fusion.search.candidates import CANDIDATES, VectorSearch, candidates_among
from fusion.search.filters import Filter
from fusion.search.index import Index
from fusion.search.methods import LIKENESS_OF_REPORTS, weights_of
from fusion.search.query import Query
from fusion.search.spaces import SpaceIndex
from fusion.search.view import View
from fusion.search.words import Words

_EXACT_MATCH = 30.0
"""Enough to put a report with the very registration or part number before any likeness."""


class Scoring:
    """Every array here has a place for each report of the catalogue."""

    def __init__(
        self,
        view: View,
        query: Query,
        probes: list[Probe],
        candidates: int = CANDIDATES,
        space: SpaceIndex | None = None,
        bm25: Future[Floats] | None = None,
    ) -> None:
        """`bm25` is `View.bm25`, if that has been started already."""
        self.view = view
        self.query = query
        self.words = Words.of(query.text)
        self.allowed, self.left_out_unknown = view.catalogue.passing(query.filters)
        self.found = np.zeros_like(self.allowed)
        self.exact = np.zeros_like(self.allowed)
        self.parts: dict[str, Floats] = {}
        """What each part of the query gives, above what it gives a typical candidate."""
        self.totals = np.zeros(len(self.allowed), np.float32)
        """From what was really given."""
        self.shelf: Shelf | None = None
        self.shelved = np.empty(0, np.int64)
        """The places of the reports on the shelf."""
        self.comparisons: dict[Side, Comparison] = {}
        self.like_fit: Floats | None = None
        """How well each row of the shelf fits the report to be like."""
        allowed = int(np.count_nonzero(self.allowed))
        self._count = max(candidates_among(allowed, probes, candidates), 2 * query.top)
        self.probes = probes
        self._space = space

        like = self._liked() if query.like else None
        index = view.index if probes or like is not None else None
        if query.facts:
            self._nominate("facts", view.catalogue.agreement(query.facts))
        if index:  # before the words, which `bm25` is looking up meanwhile
            self._find_nearest(index, like)
        if query.text:
            self._score_words(bm25.result() if bm25 else view.bm25(query))
        if index:
            self._score_vectors(index, like)

    def best(self, lifts: Collection[Floats] = ()) -> Integers:
        """The places of the top reports, best first. `lifts` may bring in some not yet found."""
        places = np.flatnonzero(self.found | (sum(lifts) > 0) if lifts else self.found)
        totals = self.totals[places] + sum(lift[places] for lift in lifts)
        return places[np.argsort(-totals, kind="stable")[: self.query.top]]

    def _liked(self) -> Floats:
        """The fused embedding of the report to be like, which is itself left out."""
        index, number = self.view.index, self.view.store.reports.find(self.query.like)
        if not index or number not in index.numbers:
            raise FusionError(f"{self.query.like} has no vectors yet: let its import finish.")
        self.allowed[self.view.catalogue.places([number])] = False
        return index.profiles.fused[np.searchsorted(index.numbers, [number])].astype(np.float32)

    def _score_words(self, bm25: Floats) -> None:
        index, reports, catalogue = self.view.index, self.view.store.reports, self.view.catalogue
        read = index and any(probe.side == "text" for probe in self.probes)
        weight = self._weights(index.model, "text").get("words", 0.0) if index and read else 1.0
        scores = weight * bm25
        for term in self.words.exact:
            anywhere, own = (catalogue.places(reports.having(e)) for e in (term, f"labels: {term}"))
            scores[anywhere] += _EXACT_MATCH
            scores[own] += _EXACT_MATCH / 2
            self.exact[anywhere] = True
        if marks := tuple(REGISTRATION.findall(self.query.text.upper())):
            # FTS5's stemmer reads N7315S as the plural of N7315.
            registered, _ = catalogue.passing([Filter("registration", marks)])
            scores += _EXACT_MATCH / 2 * registered
        self._nominate("text", scores)

    def _score_vectors(self, index: Index, like: Floats | None) -> None:
        if not len(rows := np.flatnonzero(self.view.rows(self.found))):
            return
        self.shelved, profiles = self.view.encoded[rows], index.profiles[rows]
        self.shelf = Shelf(self.view.store.encodings.of(index.numbers[rows].tolist()))
        if like is not None:
            self.like_fit = self.shelf.scores(like[:, : index.model.fusion.width])[0]
            likeness = (profiles.fused * like).sum(axis=1)
            if self._space:
                likeness = self._space.cosines(self._space.query([], like), rows)[0]
            self._add_shelved("like", LIKENESS_OF_REPORTS * likeness)
        for probe in self.probes:
            comparison = index.model.compare(probe, self.shelf, profiles)
            if self._space:
                points = self._space.space.of_probe(probe)
                comparison.signals["space"] = self._space.cosines(points, rows)
            self.comparisons[probe.side] = comparison
            scores = score(comparison.signals, self._weights(index.model, probe.side))
            # Photos of one scene are not independent witnesses: n count as the root of n.
            self._add_shelved(probe.side, scores.sum(axis=0) / len(scores) ** 0.5)

    def _find_nearest(self, index: Index, like: Floats | None) -> None:
        view, facts = self.view, self.parts.get("facts")
        agreeing = None if facts is None else view.rows(facts > facts.max(initial=0) / 2)
        search = VectorSearch(index, self._space, self.query.method, self.probes, like)
        rows = search.nearest(self._count, view.rows(self.allowed), agreeing)
        self.found[view.encoded[rows]] = True

    def _weights(self, model: Model, side: Side) -> Weights:
        return weights_of(self.query.method, model, side)

    def _nominate(self, part: str, scores: Floats) -> None:
        """Count these scores, and make candidates of the allowed reports that they favour most."""
        places = np.flatnonzero(self.allowed & (scores > 0))
        self.found[leading(scores, places, self._count // 2)] = True
        self.parts[part] = scores
        self.totals += scores

    def _add_shelved(self, part: str, scores: Floats) -> None:
        """A candidate that has no vectors yet counts as typical."""
        typical = np.median(scores)
        lifts = np.zeros_like(self.totals)
        lifts[self.shelved] = scores - typical
        self.parts[part] = self.parts.get(part, 0) + lifts
        self.totals += lifts + typical
