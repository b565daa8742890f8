"""What is worked out from the library as a whole, on first use: the namer and the map."""

import threading
from collections import Counter
from dataclasses import replace

import numpy as np

from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers
from fusion.reports.facts import FACT_KEYS
from fusion.search.graph.naming import Namer, decade
from fusion.search.graph.projection import Projection, regions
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
        """A query lies where a blend of its nearest reports would."""
        with self._lock:
            projection = self._projection = self._projection or Projection(index.profiles.fused)
            if not self._placed or self._placed[0] is not index.numbers:
                self._placed = index.numbers, self._maps(index, projection(index.profiles.fused))
            plain = self._placed[1][fact]
        if not near:
            return plain
        first = (edge.members for edge in near.shown_edges.values() if edge.hop == 1)
        nodes = [near.nodes[member] for member in sorted({0}.union(*first))]
        placed = [node for node in nodes if node.number in index.numbers]
        rows = index.numbers.searchsorted([node.number for node in placed])
        points = plain.points[rows]
        if not placed:
            return plain
        if placed[0] is not nodes[0]:
            blend = np.array([node.influence for node in placed]) @ index.profiles.fused[rows]
            placed = [nodes[0], *placed]
            points = np.vstack([projection(blend[None].astype(np.float16)), points])
        return replace(plain, marked=tuple(zip(placed, map(_pair, points), strict=True)))

    def _maps(self, index: Index, points: Floats) -> dict[str, LibraryMap]:
        known = self._store.reports.facts(index.numbers.tolist())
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
