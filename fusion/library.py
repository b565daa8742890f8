"""The front door, through which the page, the command line and Python all go."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from fusion.devices.record import recording
from fusion.encoders.identity import DEFAULT_ENCODER, EncoderIdentity, identify
from fusion.encoders.loader import Encoder, EncoderLoader
from fusion.ingest import starter
from fusion.ingest.export import export
from fusion.ingest.pipeline import Import, Imported
from fusion.reports import Report
from fusion.reports.progress import Progress, silent
from fusion.search.answer import Answer, SeenWord
from fusion.search.browse import Listing, browse
from fusion.search.filters import Where
from fusion.search.query import FilePath, Query, clean_words
from fusion.store.info import Info
from fusion.store.store import Store

if TYPE_CHECKING:
    from fusion.models.spaces import Agreement
    from fusion.search.engine import Engine
    from fusion.search.graph import Explorer
    from fusion.search.missing import Explanation
    from fusion.search.training import Trained

LIBRARY_VARIABLE = "FUSION_LIBRARY"


class Library:
    """Reports in a folder. One object may be shared between threads.

    A named folder starts empty. Without one, the library lies in the user's data folder (or where
    FUSION_LIBRARY says) and starts with the starter's reports. `encoder` names the open_clip model
    of a new library. `progress` hears of long jobs, unless a call is given its own.
    """

    def __init__(
        self,
        folder: FilePath | None = None,
        *,
        encoder: str | None = None,
        progress: Progress = silent,
    ) -> None:
        default = os.environ.get(LIBRARY_VARIABLE) or user_data_path("aerofusion") / "library"
        self.folder = Path(folder or default).expanduser().resolve()
        self.progress = progress
        identity = identify(encoder, progress) if encoder else DEFAULT_ENCODER
        with_starter = not folder and identity.fingerprint == DEFAULT_ENCODER.fingerprint
        self.store = Store.open(
            self.folder, astuple(identity), starter.fill if with_starter else None
        )
        if encoder:
            self.store.adopt_encoder(astuple(identity))
        self.model = EncoderLoader(EncoderIdentity(*self.store.encoder))

    def search(
        self,
        photos: Iterable[FilePath] | FilePath = (),
        text: str | None = None,
        facts: Mapping[str, object] | None = None,
        *,
        like: str | None = None,
        without: Iterable[str] = (),
        where: Where | None = None,
        method: str = "fused",
        top: int = 10,
        impute: bool = True,
        predict: bool = True,
        wait: bool = False,
    ) -> Answer:
        """The reports that best match any mix of photos, words, facts and another report.

        `facts` steer the ranking, while `where` filters before the `top` are cut. With `impute`,
        a modality that is switched off or not given is imagined from the others. With `predict`,
        the hypergraph guesses the damage, injury and phase; a large library's is built in the
        background, and gives nothing meanwhile unless the search is to `wait` for it.
        """
        from fusion.search.graph import predicted_json

        given = (photos or (), text or "", facts or {}, like or "")
        query = Query.parse(*given, without, where or {}, method, top, impute)
        with recording(self.store.derived):
            answer = self.engine.search(query, sensed := self.engine.sense(query))
        if not (predict and answer.close_match):  # a photo of a dog has no damage to predict
            return answer
        predictions = self.graph.predictions(query, wait=wait, sensed=sensed)
        return replace(answer, predicted=predicted_json(predictions))

    def explain_missing(
        self,
        photos: Iterable[FilePath] | FilePath = (),
        text: str | None = None,
        facts: Mapping[str, object] | None = None,
        *,
        without: Iterable[str] = (),
        where: Where | None = None,
    ) -> "Explanation":
        """What `search` imagines for this query, beside the real input where that is only off."""
        from fusion.search.missing import explain

        return explain(self.engine, photos or (), text or "", facts or {}, without, where or {})

    def visual_words(self, text: str) -> list[SeenWord]:
        """What these words tend to look like, as patches of the library's photos."""
        return self.engine.visual_words(clean_words(text))

    def agreements(self, method: str) -> "tuple[Agreement, ...]":
        """How well the modalities of held-out reports agree in the "dplsc" or "cca" space."""
        return space.agreements if (space := self.engine.space(method)) else ()

    def browse(
        self, text: str = "", where: Where | None = None, start: int = 0, count: int = 25
    ) -> Listing:
        """A page of the reports with all these words that pass the filters, last added first."""
        with self.engine.view() as view:
            return browse(self.store.reports, view.catalogue, text, where or {}, start, count)

    def values(self, fact: str) -> list[str]:
        """The values that this fact takes in the library, commonest first."""
        with self.engine.view() as view:
            return view.catalogue.values(fact)

    def add(
        self,
        *paths: FilePath,
        columns: Mapping[str, str] | None = None,
        boundary: Path | None = None,
        ray: str | None = None,
        progress: Progress | None = None,
        stored: Callable[[Imported], None] | None = None,
    ) -> Imported:
        """Add or update the reports in files and folders, and finish any interrupted import.

        `columns` maps a field or fact to a table's header. With a `boundary`, no path that a file
        mentions may lead out of that folder. With `ray`, the cluster at that address does the work.
        `stored` hears what went in and what was left out, before the far longer encoding.
        """
        from fusion.ingest.imports import from_files

        job = Import(self.store, self.model, progress or self.progress, stored)
        return from_files(job, list(map(Path, paths)), columns or {}, boundary, ray)

    def fetch(
        self,
        numbers: Sequence[str] = (),
        between: tuple[date, date] | None = None,
        key: str | None = None,
        progress: Progress | None = None,
    ) -> Imported:
        """Download NTSB cases by number or date; with neither, the summarised reports' PDFs."""
        from fusion.ingest.imports import from_ntsb

        job = Import(self.store, self.model, progress or self.progress)
        return from_ntsb(job, numbers, between, key)

    def train(self, progress: Progress | None = None) -> "Trained":
        """Refit the models to this library, and adopt those that win on reports held out."""
        from fusion.search.training import train

        with recording(self.store.derived):
            return train(self.engine, progress or self.progress)

    def get(self, name: str) -> Report:
        """The report with this id or alias."""
        with self.store.database.reading():
            return self.store.reports[self.store.reports.find(name)]

    def remove(self, name: str) -> str:
        """Delete the report with this id or alias, with its files, and return its id."""
        return self.store.remove(name)

    def export(self, folder: FilePath) -> int:
        """Write the library as JSON Lines with its files, and return the number of reports."""
        return export(self.store, Path(folder), self.progress)

    def info(self) -> Info:
        """Counts, what the vectors come from, and what last ran where."""
        return Info.of(self.store)

    def warm_up(self) -> None:
        """Load the index, the model (downloading it if need be) and the graph ahead of use."""
        from PIL import Image

        with self.engine.view():
            pass
        self.model.retry()
        encoder: Encoder = self.model.get(self.progress)
        with recording(self.store.derived):
            encoder.encode_photos([Image.new("RGB", (64, 64))])
            encoder.encode_texts(["aircraft"])
        self.graph.prepare()

    @cached_property
    def engine(self) -> "Engine":
        """Made on first use, since it brings in torch and FAISS."""
        from fusion.search.engine import Engine

        return Engine(self.store, self.model, self.progress)

    @cached_property
    def graph(self) -> "Explorer":
        """The hypergraph of the reports: neighbourhoods, predicted facts and the map."""
        from fusion.search.graph import Explorer

        return Explorer(self.engine)
