"""A library's search, with what it keeps in memory between queries."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import numpy as np

from fusion.devices.threads import one_numpy_thread, one_openmp_thread
from fusion.encoders.identity import DEFAULT_ENCODER, ModelUnavailable
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.regions import VIEWS
from fusion.models.completion import IMPUTER_FILE, Completer
from fusion.models.fused import Probe
from fusion.models.imputer import Given
from fusion.models.model import Model
from fusion.models.spaces import SPACE_FILES, SearchSpace
from fusion.reports import FusionError
from fusion.reports.arrays import Floats
from fusion.reports.assets import ASSETS
from fusion.reports.progress import Progress
from fusion.reports.wording import counted
from fusion.search.answer import Answer, Patch, SeenWord
from fusion.search.catalogue import Catalogue
from fusion.search.imagination import Imagination
from fusion.search.index import Index
from fusion.search.lifts import lifts_of
from fusion.search.matches import answer
from fusion.search.methods import weights_of
from fusion.search.query import Query
from fusion.search.scoring import Scoring
from fusion.search.senses import Senses
from fusion.search.spaces import SpaceIndex
from fusion.search.view import View
from fusion.store.store import Store
from fusion.store.weights import is_sound

_REPORTS_SEARCHED_FOR_PATCHES = 40
_PATCHES_TO_A_WORD = 4
Fitted = TypeVar("Fitted")


def weights_file(store: Store, name: str, own: bool = True) -> Path | None:
    """The library's `own` file of this name if it is sound, or the one shipped for its encoder."""
    if own and is_sound(store.folder / name):
        return store.folder / name
    is_default = store.encoder[2] == DEFAULT_ENCODER.fingerprint
    return ASSETS / name if is_default and (ASSETS / name).exists() else None


class Sensed(NamedTuple):
    """A query as the encoder saw it."""

    views: Floats | None
    passages: tuple[list[str], Floats] | None
    facts: Mapping[str, str]
    notices: tuple[str, ...]

    @property
    def given(self) -> Given:
        """What the imputer reads of it."""
        photos = None if self.views is None else self.views[:, 0]
        return Given(photos, self.passages[1] if self.passages else None, self.facts)


class Engine:
    """Safe to share between threads. It notices what other processes write."""

    def __init__(self, store: Store, loader: EncoderLoader, progress: Progress) -> None:
        self.store = store
        self.loader = loader
        self.progress = progress
        self._lock = threading.Lock()
        self._view = View(store, Catalogue.of({}), None)
        self._generation = -1
        self._loaded: dict[str, tuple[object, object]] = {}
        self._untrained = cache(Model.untrained)
        self._spaces: dict[str, SpaceIndex] = {}
        self._spaces_lock = threading.Lock()  # so that no other search waits for one to be indexed

    @cached_property
    def senses(self) -> Senses:
        """The vectors of queries."""
        return Senses(self.loader, self.progress)

    def search(self, query: Query, sensed: Sensed | None = None) -> Answer:
        """Without the model, whatever part of the query needs none still answers."""
        sensed = sensed or self.sense(query)
        views, passages, notices = sensed.views, sensed.passages, list(sensed.notices)
        with self.view() as view, one_openmp_thread(), self._looking_up(view, query) as bm25:
            probes: list[Probe] = []
            associations = None
            if view.index:
                fusion = view.index.model.fusion
                if query.method == "lsn" and not fusion.keywords:
                    raise FusionError("This library has no keyword model yet: train it first.")
                if views is not None:
                    probes.append(fusion.probe_photos(views))
                    associations = fusion.keywords.of_photos(views) if fusion.keywords else None
                if passages:
                    weights = weights_of(query.method, view.index.model, "text")
                    probes.append(fusion.probe_texts(*passages, bool(weights.get("lsn"))))
            space = self._space_index(query.method, view.index)
            imagination = view.imagination if query.imputes else None
            imagined = imagination.imagine(query, sensed.given) if imagination else None
            scoring, lifts, imputed = Scoring(view, query, probes, space=space, bm25=bm25), {}, {}
            if imagination and imagined:
                lifts = lifts_of(scoring, imagination, imagined.leads)
                imputed = imagined.to_json(lifts)
            found = answer(scoring, self.senses.everyday if probes else None, lifts)
        if pending := len(view.catalogue.numbers) - (len(view.index.numbers) if view.index else 0):
            waiting = counted(pending, "report")
            notices.append(f"Only words and facts can find the {waiting} with no vectors yet.")
        return replace(found, notices=tuple(notices), associations=associations, imputed=imputed)

    def sense(self, query: Query) -> Sensed:
        """The query's vectors, as far as the model is there to make them."""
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
        return Sensed(views, passages, query.facts, tuple(notices))

    def visual_words(self, text: str) -> list[SeenWord]:
        """What these words tend to look like, with the places in library photos that show it."""
        with self.view() as view:
            if not (view.index and (keywords := view.index.model.fusion.keywords)):
                return []
            return [
                SeenWord(word.name, word.strength, self._patches(view.index, word.centre))
                for word in keywords.visual_words_of(text)
            ]

    def space(self, method: str) -> SearchSpace | None:
        """The DPLSC or CCA space in use, if there is one."""
        if method not in SPACE_FILES:
            raise FusionError(f"{method!r} is not a space: choose from {', '.join(SPACE_FILES)}.")
        with self._spaces_lock:
            return self._fitted(SPACE_FILES[method], SearchSpace.load)

    @contextmanager
    def view(self) -> Iterator[View]:
        """The library as it is now, which stays so until the block ends."""
        with self.store.database.reading(), one_numpy_thread:
            with self._lock:
                self._refresh()
                view = self._view
            yield view

    def _looking_up(
        self, view: View, query: Query
    ) -> AbstractContextManager[Future[Floats] | None]:
        """SQLite looks the words up on one core, while the vectors are dealt with on another."""
        return (
            self.store.database.beside(partial(view.bm25, query)) if query.text else nullcontext()
        )

    def _refresh(self) -> None:
        if (generation := self.store.generation) == self._generation:
            return
        self.store.check_encoder(self.loader.identity.fingerprint)
        catalogue = self._view.catalogue.following(self.store.reports)
        index, imagination = None, None
        if width := self.store.encodings.width():
            model = self._fitted(self.store.weights.name, Model.load) or self._untrained(width)
            index = Index.current(self.store, model, self._view.index, self.progress)
            if index and (completer := self._fitted(IMPUTER_FILE, Completer.load)):
                earlier = self._view.imagination
                known = earlier.remembered if earlier and earlier.completer is completer else {}
                imagination = Imagination(completer, self.store, index, catalogue, known)
        self._view = View(self.store, catalogue, index, imagination)
        self._generation = generation

    def _fitted(self, name: str, load: Callable[[Path], Fitted]) -> Fitted | None:
        """What a file of weights holds. It is read again only once it has changed."""
        if not (path := weights_file(self.store, name)):
            return None
        stamp = (path, path.stat().st_mtime_ns)
        if name not in self._loaded or self._loaded[name][0] != stamp:
            self._loaded[name] = stamp, load(path)
        return cast(Fitted, self._loaded[name][1])

    def _space_index(self, method: str, index: Index | None) -> SpaceIndex | None:
        if not (index and method in SPACE_FILES):
            return None
        if not (space := self.space(method)):
            raise FusionError(f"This library has no {method.upper()} space yet: train it first.")
        with self._spaces_lock:
            self._spaces[method] = SpaceIndex.current(space, index, self._spaces.get(method))
            return self._spaces[method]

    def _patches(self, index: Index, centre: Floats) -> tuple[Patch, ...]:
        rows = index.photos.nearest(centre[None], _REPORTS_SEARCHED_FOR_PATCHES)
        numbers = index.numbers[np.unique(rows)].tolist()
        patches = []
        for number, encoding in zip(numbers, self.store.encodings.of(numbers), strict=True):
            report = self.store.reports[number]
            for photo, fits in zip(report.photos, encoding.photos @ centre, strict=True):
                if photo.file:
                    patches.append((fits.max(), Patch(report.id, photo.file, VIEWS[fits.argmax()])))
        patches.sort(key=lambda scored: -scored[0])
        return tuple(patch for _, patch in patches[:_PATCHES_TO_A_WORD])
