"""Where a neighbourhood's reports and names go. Nothing is drawn here.

Each gets a cell of a honeycomb to itself, so no two labels can overlap. The cells are chosen by
turns, as in k-means: every hyperedge has a middle, and an assignment puts members near theirs.
Only the whole neighbourhood counts, so switching a modality off moves nothing.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial.distance import cdist

from fusion.reports.arrays import Integers, Mask
from fusion.search.graph.results import Neighbourhood

Points: TypeAlias = NDArray[np.float64]

CELL = (1.6, 1.02)
"""Width and height in inches."""
_COLUMNS = 5
"""An odd number, few enough to leave room on a page for the incidence view."""
_CELLS_TO_AN_ITEM = 1.9
_SQUASH = 0.8
"""Below 1, distances across count for more than their cells do, which suits a page."""
_DIRECTIONS = {"photo": (-0.9, -0.6), "text": (0.9, -0.6), "facts": (0.0, 0.9)}
_STARTS, _ROUNDS = 24, 8
_DETOUR = 5.0
"""How many empty cells a hull would sooner go through than over one that is not its own."""


@dataclass(frozen=True)
class Layout:
    """In inches from the top left, with y running down."""

    size: tuple[float, float]
    nodes: Points
    names: Points
    """Where each hyperedge's name goes."""
    spines: tuple[Points, ...]
    """For each hyperedge, (segments, 2, 2) that join its members and its name."""

    @classmethod
    def of(cls, near: Neighbourhood, seed: int = 0) -> Self:
        """The best of several seeded starts: the one whose hulls have the least to bridge."""
        count = len(near.nodes)
        belongs = np.zeros((count + len(near.hyperedges), len(near.hyperedges)), bool)
        for place, edge in enumerate(near.hyperedges):
            belongs[[*edge.members, count + place], place] = True
        cells = _honeycomb(len(belongs))
        even = cells * (1, _SQUASH)
        headings = [np.multiply(_DIRECTIONS[e.modality], e.hop) for e in near.hyperedges]
        jitters = np.random.default_rng(seed).normal(0, 0.6, (_STARTS, len(headings), 2))
        starts = np.reshape(headings, (-1, 2)) + jitters
        trials = [_settle(belongs, even, middles) for middles in starts]
        taken = min(trials, key=lambda trial: _untidiness(belongs, even[trial]))
        spines = [cells[_spine(cells, taken, members)] * CELL for members in belongs.T]
        places = cells[taken] * CELL
        reached = np.vstack([places, *(spine.reshape(-1, 2) for spine in spines)])
        corner = reached.min(0) - np.divide(CELL, 2)
        width, height = np.ptp(reached, axis=0) + CELL
        places -= corner
        moved = tuple(spine - corner for spine in spines)
        return cls((width, height), places[:count], places[count:], moved)


def _honeycomb(items: int) -> Points:
    """In cells from the middle one, which comes first. Every other row is shifted by half."""
    half = max(3, ceil(items * _CELLS_TO_AN_ITEM / _COLUMNS / 2))
    cells = [
        (column + row % 2 / 2, row)
        for row in range(-half, half + 1)
        for column in range(-(_COLUMNS // 2), _COLUMNS // 2 + 1 - row % 2)
    ]
    return np.array(sorted(cells, key=lambda cell: cell != (0, 0)))


def _settle(belongs: Mask, cells: Points, middles: Points) -> Integers:
    """The cell of each item. The centre keeps the middle one."""
    taken = np.zeros(len(belongs), np.int64)
    for _ in range(_ROUNDS):
        distances = cdist(middles, cells, "sqeuclidean")
        cost = belongs @ distances + 1.5 * (~belongs @ np.exp(-distances))
        taken[1:] = linear_sum_assignment(cost[1:, 1:])[1] + 1
        middles = belongs.T @ cells[taken] / belongs.sum(0)[:, None]
    return taken


def _untidiness(belongs: Mask, places: Points) -> float:
    """Gaps between the members of a hyperedge count most, then how far it sprawls."""
    apart = cdist(places, places, "sqeuclidean")
    groups = [apart[np.ix_(members, members)] for members in belongs.T]
    return sum(minimum_spanning_tree(group).sum() + 0.3 * group.mean() for group in groups)


def _spine(cells: Points, taken: Integers, members: Mask) -> Integers:
    """Steps (from, to) between touching cells that join the members, round others if need be."""
    touching = cdist(cells, cells) < 1.2
    toll = np.full(len(cells), 1.5)
    toll[taken] = np.where(members, 0.1, _DETOUR)
    own = taken[members]
    lengths, before = dijkstra(
        touching * (toll + toll[:, None]), indices=own, return_predecessors=True
    )
    steps = [(a, b) for a in own for b in own if a < b and touching[a, b]]
    for start, end in zip(*minimum_spanning_tree(lengths[:, own]).nonzero(), strict=True):
        way = [own[end]]
        while way[-1] != own[start]:
            way.append(before[start, way[-1]])
        steps += pairwise(way)
    return np.array(steps, np.int64).reshape(-1, 2)
