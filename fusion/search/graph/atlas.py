"""What is worked out from the library as a whole, on first use: the namer and the map."""

import threading
from collections import Counter
from dataclasses import replace

import numpy as np

from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers
from fusion.reports.facts import FACT_KEYS
from fusion.search.graph.naming import Namer, decade
from fusion.search.graph.projection import Projection, among, regions
from fusion.search.graph.results import LibraryMap, Neighbourhood, Region
from fusion.search.index import Index
from fusion.store.store import Store

_SAMPLE, _SAMPLE_TO_A_REGION = 500, 40
_REPORTS_TO_A_REGION, _MOST_REGIONS = 20, 16
_STILL_KNOWN = 0.8


class Atlas:
    """It serves until a fifth of the library is new, so that adding a report moves no point."""

    def __init__(self, store: Store, index: Index) -> None:
        self._store, self._model, self._numbers = store, index.model, index.numbers
        self.namer = Namer(self._sample(index.numbers, _SAMPLE), index.model.fusion.keywords)
        self._lock = threading.Lock()
        self._projection: Projection | None = None
        self._placed: tuple[Integers, dict[str, LibraryMap]] | None = None

    def serves(self, index: Index) -> bool:
        """Whether this is still much the library that it was made for."""
        common = np.isin(index.numbers, self._numbers).sum()
        most = max(len(index.numbers), len(self._numbers))
        return bool(index.model is self._model and common >= _STILL_KNOWN * most)

    def map(self, index: Index, fact: str, near: Neighbourhood | None) -> LibraryMap:
        """A query lies amid the largest group of its nearest reports."""
        with self._lock:
            if not self._placed or self._placed[0] is not index.numbers:
                self._placed = index.numbers, self._maps(index)
            plain = self._placed[1][fact]
        if not near:
            return plain
        first = (edge.members for edge in near.shown_edges.values() if edge.hop == 1)
        places = {}
        for member in sorted({0}.union(*first)):
            if len(rows := np.flatnonzero(index.numbers == near.nodes[member].number)):
                places[member] = plain.points[rows[0]]
        if near.nodes[0].report is None and places:
            weights = np.array([[near.nodes[member].influence for member in places]], np.float32)
            places = {0: among(np.array([list(places.values())]), weights)[0], **places}
        marked = [(near.nodes[member], _pair(place)) for member, place in places.items()]
        return replace(plain, marked=tuple(marked) if 0 in places else ())

    def _maps(self, index: Index) -> dict[str, LibraryMap]:
        self._projection = self._projection or Projection(index.profiles.fused)
        points, known = self._projection(index.profiles.fused), self._store.reports.facts()
        facts = [known.get(number, {}) for number in index.numbers.tolist()]
        named = self._regions(index.numbers, points)
        maps = {}
        for key in FACT_KEYS:
            column = [row.get(key, "") for row in facts]
            column = list(map(decade, column)) if key == "date" else column
            values = tuple(value for value, _ in Counter(filter(None, column)).most_common())
            places = {value: place for place, value in enumerate(values)}
            codes = np.array([places.get(value, -1) for value in column])
            maps[key] = LibraryMap(points, key, values, codes, named)
        return maps

    def _regions(self, numbers: Integers, points: Floats) -> tuple[Region, ...]:
        named: dict[str, Region] = {}
        if count := min(len(points) // _REPORTS_TO_A_REGION, _MOST_REGIONS):
            for rows in regions(points, count):
                shared = self.namer.words(self._sample(numbers[rows], _SAMPLE_TO_A_REGION), 0.2)
                if name := ", ".join(term for term, _ in shared):
                    named.setdefault(name, Region(name, _pair(np.median(points[rows], axis=0))))
        return tuple(named.values())

    def _sample(self, numbers: Integers, size: int) -> list[Report]:
        chosen = np.random.default_rng(0).permutation(numbers)[:size].tolist()
        return list(filter(None, map(self._store.reports.get, chosen)))


def _pair(point: Floats) -> tuple[float, float]:
    return float(point[0]), float(point[1])
