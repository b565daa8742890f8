"""How long the hypergraph's plots take.

Times are this process's processor seconds, which other work on the machine disturbs less.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from io import BytesIO
from statistics import median

import numpy as np
from matplotlib.figure import Figure

from benchmarks.tables import print_table
from fusion.library import LIBRARY_VARIABLE, Library
from fusion.plots.hypergraph import hulls, incidence, library_map
from fusion.plots.hypergraph.canvas import figure_of
from fusion.plots.hypergraph.layout import Layout
from fusion.search.graph import LibraryMap, Neighbourhood
from fusion.search.graph.projection import Projection

_CENTRES = 12
_SETTINGS = ((5, 1), (5, 2), (8, 2), (12, 3))
_POINTS, _WIDTH, _GROUPS = 70_000, 1024, 30


def neighbourhoods(library: Library) -> None:
    """From a report's id to SVG, for reports drawn at random from the starter."""
    numbers = np.random.default_rng(0).permutation(library.store.reports.numbers())[:_CENTRES]
    ids = [library.store.reports[number].id for number in numbers.tolist()]
    _hulls(library, ids[0], 5, 2)  # builds the graph and loads the font
    rows = []
    for k, hops in _SETTINGS:
        nears = [library.graph.neighbourhood(id_, k, hops) for id_ in ids]
        drawn = [_seconds(partial(_hulls, library, id_, k, hops)) for id_ in ids]
        matrix = median(_seconds(partial(_incidence, near)) for near in nears)
        size = median(len(near.nodes) for near in nears)
        times = (f"{seconds:.2f} s" for seconds in (median(drawn), max(drawn), matrix))
        rows.append([k, hops, f"{size:.0f}", *times])
    head = ["k", "Hops", "Reports", "Hulls, median", "Hulls, slowest", "Incidence view, median"]
    print_table(head, rows)


def large_map() -> None:
    """Synthetic vectors in groups: the time says nothing of how real reports would look."""
    random = np.random.default_rng(0)
    groups = random.integers(_GROUPS, size=_POINTS)
    vectors = random.standard_normal((_POINTS, _WIDTH), np.float32).astype(np.float16)
    vectors += (0.5 * random.standard_normal((_GROUPS, _WIDTH))).astype(np.float16)[groups]
    start = time.process_time()
    points = Projection(vectors)(vectors)
    placed = time.process_time()
    chart = LibraryMap(points, "make", tuple(map(str, range(_GROUPS))), groups)
    size = len(_svg(library_map.draw(chart, "Group")))
    drawn = time.process_time()
    print(f"\n{_POINTS:,} points: placed in {placed - start:.1f} s,", end=" ")
    print(f"drawn in {drawn - placed:.2f} s as {size / 1e3:.0f} kB of SVG")


def _hulls(library: Library, id_: str, k: int, hops: int) -> bytes:
    near = library.graph.neighbourhood(id_, k, hops)
    return _svg(figure_of(hulls.panel(near, Layout.of(near))))


def _incidence(near: Neighbourhood) -> bytes:
    return _svg(figure_of(incidence.panel(near)))


def _svg(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="svg")
    return buffer.getvalue()


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ[LIBRARY_VARIABLE] = folder
        neighbourhoods(Library())
    large_map()


if __name__ == "__main__":
    main()
