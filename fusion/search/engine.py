"""A library's search, with what it keeps in memory between queries."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from fusion.encoders.identity import DEFAULT_ENCODER, ModelUnavailable
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.regions import VIEWS
from fusion.models.fused import Probe
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.reports import FusionError
from fusion.reports.arrays import Floats
from fusion.reports.progress import Progress
from fusion.search.answer import Answer, Patch, SeenWord
from fusion.search.catalogue import Catalogue
from fusion.search.index import Index
from fusion.search.matches import answer
from fusion.search.query import Query
from fusion.search.scoring import Scoring, View
from fusion.search.senses import Senses
from fusion.store.store import Store

_REPORTS_SEARCHED_FOR_PATCHES = 40
_PATCHES_TO_A_WORD = 4


class Engine:
    """Safe to share between threads. It notices what other processes write."""

    def __init__(self, store: Store, loader: EncoderLoader, progress: Progress) -> None:
        self.store = store
        self.loader = loader
        self.progress = progress
        self._lock = threading.Lock()
        self._view = View(store, Catalogue({}), None)
        self._generation = -1
        self._reports_version: object = None
        self._model: tuple[object, Model] | None = None

    @cached_property
    def senses(self) -> Senses:
        """The vectors of queries."""
        return Senses(self.loader, self.progress)

    def search(self, query: Query) -> Answer:
        """Without the model, whatever part of the query needs none still answers."""
        views, passages, notices = self._sense(query)
        with self.view() as view:
            probes: list[Probe] = []
            associations = None
            if view.index:
                fusion = view.index.model.fusion
                if query.method == "lsn" and not fusion.keywords:
                    raise FusionError("This library has no keyword model yet: run `fusion train`.")
                if views is not None:
                    probes.append(fusion.probe_photos(views))
                    associations = fusion.keywords.of_photos(views) if fusion.keywords else None
                if passages:
                    probes.append(fusion.probe_texts(*passages))
            found = answer(Scoring(view, query, probes), self.senses.everyday if probes else None)
        if pending := len(view.catalogue.numbers) - (len(view.index.numbers) if view.index else 0):
            notices.append(
                f"{pending:,} reports have no vectors yet, so only words and facts find them."
            )
        return replace(found, notices=tuple(notices), associations=associations)

    def visual_words(self, text: str) -> list[SeenWord]:
        """What these words tend to look like, with the places in library photos that show it."""
        with self.view() as view:
            if not (view.index and (keywords := view.index.model.fusion.keywords)):
                return []
            return [
                SeenWord(word.name, word.strength, self._patches(view.index, word.centre))
                for word in keywords.visual_words_of(text)
            ]

    @contextmanager
    def view(self) -> Iterator[View]:
        """The library as it is now, which stays so until the block ends."""
        with self.store.database.reading():
            with self._lock:
                self._refresh()
                view = self._view
            yield view

    def _refresh(self) -> None:
        generation, catalogue = self.store.generation, self._view.catalogue
        if generation == self._generation:
            return
        if (version := self.store.reports.version()) != self._reports_version:
            catalogue = Catalogue(self.store.reports.facts())
        index = None
        if width := self.store.encodings.width():
            index = Index.current(
                self.store, self._current_model(width), self._view.index, self.progress
            )
        self._view = View(self.store, catalogue, index)
        self._generation, self._reports_version = generation, version

    def _current_model(self, width: int) -> Model:
        """The library's own weights, or those shipped for its encoder, or none."""
        path: Path | None = self.store.weights
        if not self.store.weights.exists():
            is_default = self.store.encoder[2] == DEFAULT_ENCODER.fingerprint
            path = SHIPPED_WEIGHTS if is_default else None
        key = (path, path and path.stat().st_mtime_ns, width)
        if not self._model or self._model[0] != key:
            self._model = key, Model.load(path) if path else Model.untrained(width)
        return self._model[1]

    def _sense(
        self, query: Query
    ) -> tuple[Floats | None, tuple[list[str], Floats] | None, list[str]]:
        views, passages, notices = None, None, []
        try:
            views = self.senses.photos(query.photos) if query.photos else None
        except ModelUnavailable as error:
            if not (query.text or query.facts or query.like):
                raise
            notices.append(f"The photos were not used. {error}")
        try:
            passages = self.senses.text(query.text) if query.text else None
        except ModelUnavailable as error:
            notices.append(f"Words were matched only exactly. {error}")
        return views, passages, notices

    def _patches(self, index: Index, centre: Floats) -> tuple[Patch, ...]:
        everywhere = np.ones(len(index.numbers), bool)
        rows = index.photos.nearest(centre[None], _REPORTS_SEARCHED_FOR_PATCHES, everywhere)
        numbers = index.numbers[np.unique(rows)].tolist()
        patches = []
        for number, encoding in zip(numbers, self.store.encodings.of(numbers), strict=True):
            report = self.store.reports[number]
            for photo, fits in zip(report.photos, encoding.photos @ centre, strict=True):
                if photo.file:
                    patches.append((fits.max(), Patch(report.id, photo.file, VIEWS[fits.argmax()])))
        patches.sort(key=lambda scored: -scored[0])
        return tuple(patch for _, patch in patches[:_PATCHES_TO_A_WORD])
