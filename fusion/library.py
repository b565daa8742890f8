"""The front door, through which the page, the command line and Python all go."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from fusion.devices.record import last_runs, recording
from fusion.encoders.identity import DEFAULT_ENCODER, EncoderIdentity, identify
from fusion.encoders.loader import Encoder, EncoderLoader
from fusion.ingest import starter
from fusion.ingest.export import export
from fusion.ingest.pipeline import Import, Imported
from fusion.ingest.reading import Reading, Records
from fusion.reports import MODEL_WRITTEN, FusionError, Report
from fusion.reports.progress import Progress, silent
from fusion.search.answer import Answer, SeenWord
from fusion.search.browse import Listing, browse
from fusion.search.filters import Where
from fusion.search.query import FilePath, Query, clean_words
from fusion.store import database
from fusion.store.store import Store

if TYPE_CHECKING:
    from fusion.models.spaces import Agreement
    from fusion.search.engine import Engine
    from fusion.search.graph import Explorer
    from fusion.search.missing import Explanation
    from fusion.search.training import Trained

LIBRARY_VARIABLE = "FUSION_LIBRARY"


@dataclass(frozen=True)
class Info:
    """What a library holds."""

    folder: str
    format: int
    reports: int
    photos: int
    pending: int
    """Reports that have no vectors yet."""
    summaries: int
    """Reports whose text is still a model-written summary."""
    encoder: str
    encoder_fingerprint: str
    trained: bool
    """Whether `fusion train` has given it weights of its own."""
    encoder_last_ran: str
    """When and on what hardware, as that run recorded it. So too for the next two."""
    training_last_ran: str
    index_last_ran: str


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
    ) -> Answer:
        """The reports that best match any mix of photos, words, facts and another report.

        `facts` steer the ranking, while `where` filters before the `top` are cut. With `impute`,
        a modality that is switched off or not given is imagined from the others. With `predict`,
        the hypergraph guesses the damage, injury and phase.
        """
        from fusion.search.graph import predicted_json

        given = (photos or (), text or "", facts or {}, like or "")
        query = Query.parse(*given, without, where or {}, method, top, impute)
        with recording(self.store.derived):
            answer = self.engine.search(query)
        if not (predict and answer.close_match):  # a photo of a dog has no damage to predict
            return answer
        return replace(answer, predicted=predicted_json(self.graph.predictions(query)))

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
    ) -> Imported:
        """Add or update the reports in files and folders, and finish any interrupted import.

        `columns` maps a field or fact to a table's header. With a `boundary`, no path that a file
        mentions may lead out of that folder. With `ray`, the cluster at that address does the work.
        """
        from fusion.ingest.cluster import import_on_ray
        from fusion.ingest.files import read_paths
        from fusion.ingest.jobs import Runner, in_turn

        def read(scratch: Path, run: Runner = in_turn) -> Records:
            reading = Reading(scratch, boundary, columns or {})
            return read_paths(list(map(Path, paths)), reading, run)

        if ray is None:
            return self._import(read, progress)
        return import_on_ray(ray, Import(self.store, self.model, progress or self.progress), read)

    def fetch(
        self,
        numbers: Sequence[str] = (),
        between: tuple[date, date] | None = None,
        key: str | None = None,
        progress: Progress | None = None,
    ) -> Imported:
        """Download NTSB cases by number or date; with neither, the summarised reports' PDFs."""
        from fusion.ingest.fetch import KEY_VARIABLE, Ntsb

        if numbers and between:
            raise FusionError("Give case numbers or a date range, not both.")
        key = key or os.environ.get(KEY_VARIABLE)
        with Ntsb(self.folder / "downloads", key, progress=progress or self.progress) as ntsb:

            def read(scratch: Path) -> Records:
                if numbers:
                    return ntsb.cases(numbers, Reading(scratch))
                if between:
                    return ntsb.between(*between, Reading(scratch))
                summarised = self.store.reports.with_source(MODEL_WRITTEN)
                return ntsb.official_reports(
                    [self.store.reports[n] for n in summarised], Reading(scratch)
                )

            return self._import(read, progress)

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
        store = self.store
        with store.database.reading():
            name, _, fingerprint = store.encoder
            counts = (
                len(store.reports),
                store.reports.count_photos(),
                store.encodings.count_pending(),
            )
            summaries = len(store.reports.with_source(MODEL_WRITTEN))
        trained, runs = bool(store.trained), last_runs(store.derived).values()
        return Info(
            str(self.folder), database.FORMAT, *counts, summaries, name, fingerprint, trained, *runs
        )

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

    def _import(self, read: Callable[[Path], Records], progress: Progress | None) -> Imported:
        self.model.retry()
        job = Import(self.store, self.model, progress or self.progress)
        with tempfile.TemporaryDirectory(prefix="aerofusion-") as scratch:
            job.store_all(read(Path(scratch)))
        with recording(self.store.derived):
            job.encode_pending()
        return job.outcome
