"""The questions that can be put to a library's hypergraph."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fusion.encoders.identity import ModelUnavailable
from fusion.models.hypergraph import (
    MOST_NEIGHBOURS,
    OPERATORS,
    PREDICTED,
    Operator,
    Prediction,
)
from fusion.models.trials import Case
from fusion.reports import FusionError
from fusion.reports.arrays import Floats
from fusion.reports.facts import FACT_KEYS
from fusion.reports.modalities import MODALITIES
from fusion.search.engine import Engine, Sensed
from fusion.search.graph.atlas import Atlas
from fusion.search.graph.keeper import Keeper, Snapshot
from fusion.search.graph.results import LibraryMap, Neighbourhood
from fusion.search.graph.surroundings import Centre, surroundings
from fusion.search.graph.walk import influence
from fusion.search.query import Query

MOST_HOPS = 3
_NEAR_ON_THE_MAP = 0.03


class Explorer:
    """Safe to share between threads. A subject is a query, or a report's id or alias.

    A query that has nothing but a report to be like stands for that report. Filters do not count.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._store = engine, engine.store
        self._keeper = Keeper(engine)
        self._lock = threading.Lock()
        self._kept_atlas: Atlas | None = None

    def prepare(self) -> None:
        """Build or load the graph now, so that nothing has to wait for it."""
        self._keeper.current()

    def predictions(
        self,
        subject: Query | str,
        operator: Operator = "spectral",
        *,
        wait: bool = False,
        sensed: Sensed | None = None,
    ) -> dict[str, Prediction]:
        """Those that beat naming the commonest value, for this kind of subject.

        Unless told to `wait`, it gives none while a large library's graph is being built.
        A query that has been `sensed` is not read again.
        """
        _check("operator", operator, OPERATORS)
        if not (now := self._keeper.current() if wait else self._keeper.if_ready()):
            return {}
        if (centre := self._find(now, subject, sensed)) is None:
            return {}
        predicted = now.model.predict(now.graph, centre.subject, operator)
        return {fact: prediction for fact, prediction in predicted.items() if prediction.shown}

    def neighbourhood(
        self,
        subject: Query | str,
        k: int = 5,
        hops: int = 2,
        modalities: Iterable[str] = MODALITIES,
        operator: Operator = "spectral",
        fact: str = PREDICTED[0],
    ) -> Neighbourhood:
        """Hyperedges of `k` neighbours up to `hops` away, with the nodes' weights for `fact`."""
        chosen = {_check("modality", modality, MODALITIES) for modality in modalities}
        _check("k", k, range(1, MOST_NEIGHBOURS + 1))
        _check("number of hops", hops, range(1, MOST_HOPS + 1))
        _check("operator", operator, OPERATORS)
        _check("predicted fact", fact, PREDICTED)
        now = self._current()
        if (centre := self._find(now, subject)) is None:
            raise FusionError(
                "That has no vectors, and so no place in the hypergraph: "
                "the model is not available, or an import has yet to finish."
            )
        with self._store.database.reading():
            namer = self._atlas(now).namer
            nodes, edges = surroundings(self._store, namer, now, centre, k, hops, operator, fact)
        shown = tuple(modality for modality in MODALITIES if modality in chosen)
        near = Neighbourhood(nodes, edges, shown, k, hops, operator, fact)
        shares = zip(nodes, influence(near).tolist(), strict=True)
        return replace(near, nodes=tuple(replace(node, influence=part) for node, part in shares))

    def weights(self, fact: str = PREDICTED[0], operator: Operator = "spectral") -> Floats:
        """The underlying-feature weight for this fact of every report that has one."""
        _check("predicted fact", fact, PREDICTED)
        _check("operator", operator, OPERATORS)
        now = self._current()
        weights = now.model.underlying_weights(now.graph, operator)[fact]
        return weights[~np.isnan(weights)]

    def library_map(self, fact: str = "category", near: Neighbourhood | None = None) -> LibraryMap:
        """Every encoded report with this fact, and the centre and first hop of `near` marked."""
        _check("fact", fact, FACT_KEYS)
        now = self._current()
        return self._atlas(now).map(now.index, fact, near)

    def report_at(self, point: tuple[float, float]) -> str | None:
        """The id of the report that lies nearest to this point of the map, if any lies near."""
        now = self._current()
        distances = np.hypot(*(self._atlas(now).map(now.index, "date", None).points - point).T)
        report = self._store.reports.get(int(now.index.numbers[distances.argmin()]))
        return report.id if report and distances.min() < _NEAR_ON_THE_MAP else None

    def _current(self) -> Snapshot:
        if not (now := self._keeper.current()):
            raise FusionError("The library has no encoded reports, and so no hypergraph.")
        return now

    def _atlas(self, now: Snapshot) -> Atlas:
        with self._lock:
            if not (self._kept_atlas and self._kept_atlas.serves(now.index)):
                self._kept_atlas = Atlas(self._store, now.index)
            return self._kept_atlas

    def _find(
        self, now: Snapshot, subject: Query | str, sensed: Sensed | None = None
    ) -> Centre | None:
        """Without the encoder, the rest of a query counts."""
        if isinstance(subject, str):
            return self._find_report(now, subject)
        try:
            photos, passages, _ = (sensed or self._engine.sense(subject)).given
        except ModelUnavailable:
            return None
        if photos is None and passages is None and not subject.facts:
            return self._find(now, subject.like) if subject.like else None
        return Centre(now.model.query_features(photos, passages, subject.facts))

    def _find_report(self, now: Snapshot, name: str) -> Centre | None:
        with self._store.database.reading():
            number = self._store.reports.find(name)
            if len(nodes := np.flatnonzero(now.graph.numbers == number)):
                return Centre(int(nodes[0]), number)
            if number not in now.index.numbers:
                return None
            case = Case(self._store.reports[number], *self._store.encodings.of([number]))
        return Centre(now.model.features([case]), number)


def _check(what: str, value: object, choices: Sequence[object]) -> object:
    if value not in choices:
        span = f"{choices[0]} to {choices[-1]}"
        known = span if isinstance(choices, range) else ", ".join(map(str, choices))
        raise FusionError(f"{value!r} cannot be the {what}: choose from {known}.")
    return value
