"""The library's graph, kept current in the background and saved between runs."""

import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fusion.models.hypergraph import SHIPPED, Graph, GraphModel
from fusion.models.hypergraph.graph import ARRAYS
from fusion.models.trials import Case
from fusion.reports import FusionError
from fusion.reports.arrays import Integers
from fusion.search.engine import Engine, weights_file
from fusion.search.index import Index
from fusion.store import derived

BATCH = 1000
MOST_NODES = 100_000
"""The build takes time with the square of this. Any other report joins as a query does."""
PATIENCE = 1.0
"""Seconds from the start of a build, after which a hurried caller does without."""


@dataclass(frozen=True)
class Snapshot:
    """The graph of the reports in `index`, or of a sample, in the order in which they joined."""

    index: Index
    model: GraphModel
    graph: Graph


class Keeper:
    """One build runs at a time. It joins only the reports that are new or changed."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._store = engine, engine.store
        self._lock = threading.Lock()
        self._build: Future[Snapshot | None] | None = None
        self._built_for: object = None
        self._deadline = 0.0
        # Only the building thread touches these.
        self._model: tuple[object, GraphModel] | None = None
        self._graph: Graph | None = None
        self._stamps: Integers = np.empty(0, np.int64)
        self._unsaved = 0

    def current(self) -> Snapshot | None:
        """However long it takes. A library with no encoded report has none."""
        wait([self._start()])  # one that was already running may have missed the latest changes
        return self._start().result()

    def if_ready(self) -> Snapshot | None:
        """The same, but nothing while a large library's is being built."""
        with self._engine.view() as view:
            is_small = len(view.catalogue.numbers) <= BATCH
        if is_small:
            return self.current()
        with suppress(TimeoutError):
            return self._start().result(max(self._deadline - time.monotonic(), 0))
        return None

    def _start(self) -> Future[Snapshot | None]:
        state = (self._store.generation, self._weights())
        with self._lock:
            last = self._build
            if last and not (last.done() and (last.exception() or state != self._built_for)):
                return last
            self._build, self._built_for = Future(), state
            self._deadline = time.monotonic() + PATIENCE
            threading.Thread(target=self._run, args=[self._build], name="hypergraph").start()
            return self._build

    def _run(self, build: Future[Snapshot | None]) -> None:
        try:
            with self._engine.view() as view:
                snapshot = self._follow(view.index) if view.index else None
        except Exception as error:  # raised again in whoever waits
            build.set_exception(error)
        else:
            build.set_result(snapshot)

    def _weights(self) -> tuple[Path, int] | None:
        """The library's own, or those shipped for its encoder, with when they were written."""
        path = weights_file(self._store, SHIPPED.name)
        return (path, path.stat().st_mtime_ns) if path else None

    def _follow(self, index: Index) -> Snapshot:
        weights, width = self._weights(), index.model.fusion.width
        key = (weights, self._store.encoder[2])
        if not self._model or self._model[0] != key:
            model = GraphModel.load(weights[0]) if weights else GraphModel.untrained(width)
            self._model = key, model
            self._load(self._path(model))
        model = self._model[1]
        wanted = _sample(index)
        self._drop_outdated(index, wanted)
        fresh = np.setdiff1d(wanted, self._graph.numbers if self._graph else [])
        for start in range(0, len(fresh), BATCH):
            if start and not threading.main_thread().is_alive():
                self._save(self._path(model))  # the next run goes on from here
                raise FusionError("The program ended before the hypergraph was built.")
            self._join(model, index, batch := fresh[start : start + BATCH])
            self._engine.progress("Building the hypergraph", start + len(batch), len(fresh))
        if derived.is_worth_saving(self._unsaved, len(wanted)):
            self._save(self._path(model))
        assert self._graph
        return Snapshot(index, model, self._graph)

    def _drop_outdated(self, index: Index, wanted: Integers) -> None:
        if self._graph:
            numbers = self._graph.numbers
            kept = index.holds(numbers, self._stamps) & np.isin(numbers, wanted)
            self._graph, self._stamps = self._graph.without(numbers[~kept]), self._stamps[kept]
            self._unsaved += int((~kept).sum())

    def _join(self, model: GraphModel, index: Index, numbers: Integers) -> None:
        reports = [self._store.reports[number] for number in numbers.tolist()]
        encodings = self._store.encodings.of(numbers.tolist())
        features = model.features(list(map(Case, reports, encodings)))
        join = self._graph.extended if self._graph else Graph.of
        self._graph = join(features, numbers)
        self._stamps = np.append(self._stamps, index.stamps[index.numbers.searchsorted(numbers)])
        self._unsaved += len(numbers)

    def _path(self, model: GraphModel) -> Path:
        return self._store.derived / f"graph-{self._store.encoder[2]}-{model.version}.npz"

    def _load(self, path: Path) -> None:
        self._graph, self._stamps = None, np.empty(0, np.int64)
        if arrays := derived.load(path, {"stamps", *ARRAYS}):
            self._graph, self._stamps = Graph.from_arrays(arrays), arrays["stamps"]

    def _save(self, path: Path) -> None:
        assert self._graph
        derived.save(path, self._graph.arrays() | {"stamps": self._stamps})
        self._unsaved = 0


def _sample(index: Index) -> Integers:
    """Reports with photos, then others by their stamps: at random, yet the same from run to run."""
    lots = np.where(index.profiles.photo_counts > 0, -1 - index.stamps, index.stamps)
    return index.numbers[np.argpartition(lots, min(MOST_NODES, len(lots)) - 1)[:MOST_NODES]]
