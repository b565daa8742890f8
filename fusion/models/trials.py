"""Searches whose right answers are known, made from reports and their own photos."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from fusion.models.fused import Probe
from fusion.models.model import Model
from fusion.models.profiles import Profiles
from fusion.models.ranking import Trial
from fusion.models.shelf import Shelf
from fusion.reports import Report
from fusion.reports.arrays import Floats, Integers, Mask
from fusion.reports.encoding import Encoding, Kind


class Case(NamedTuple):
    """A report with its vectors."""

    report: Report
    encoding: Encoding

    def only(self, rows: Mask) -> Self:
        """With some of its pieces."""
        return self._replace(
            encoding=Encoding(self.encoding.pieces[rows], self.encoding.vectors[rows])
        )

    def with_photos(self, every: int | None) -> Self:
        """With its first photo and each `every`th after it, or with none."""
        pieces = self.encoding.pieces
        kept = pieces["start"] % every == 0 if every else False
        return self.only((pieces["kind"] != Kind.PHOTO) | kept)

    def untitled(self) -> Self:
        """As an agency's export would have it."""
        case = self.only(self.encoding.pieces["kind"] != Kind.TITLE)
        return case._replace(report=replace(self.report, title=""))

    def shortened(self, length: int) -> Self:
        """With the passages that start within this many characters."""
        pieces = self.encoding.pieces
        case = self.only((pieces["kind"] != Kind.TEXT) | (pieces["start"] < length))
        return case._replace(report=replace(self.report, text=self.report.text[:length]))


def trial(model: Model, library: Sequence[Case], probe: Probe, answers: Integers) -> Trial:
    """The probe's queries look for their `answers`, which are places in the library."""
    reports, encodings = zip(*library, strict=True)
    profiles = Profiles.of(model.fusion, reports, encodings)
    signals = model.compare(probe, Shelf(encodings), profiles).signals
    return Trial(signals, answers, importance_of(answers))


def importance_of(answers: Integers) -> Floats:
    """A report asked for n times counts as the root of n, so that a few cannot decide."""
    return np.bincount(answers)[answers] ** np.float32(-0.5)


def photos_of(cases: Sequence[Case], which: slice = slice(None)) -> tuple[Floats, Integers]:
    """These photos of each case, and the case that each came from."""
    albums = [case.encoding.photos[which] for case in cases]
    owners = np.repeat(np.arange(len(cases)), [len(album) for album in albums])
    return np.concatenate([album for album in albums if len(album)]), owners


def photo_trials(model: Model, cases: Sequence[Case]) -> Iterator[Trial]:
    """The cases' photos look for their reports, in the kinds of library that users have.

    Which reports lose their title, their length or their photos is left to chance, so that having
    them cannot be learned as a merit.
    """
    random = np.random.default_rng(0)
    views, owners = photos_of(cases)
    probe = model.fusion.probe_photos(views)
    bare = [case.with_photos(None) for case in cases]
    yield trial(model, bare, probe, owners)

    mixed = [case.shortened(random.choice([800, 3000, 10**9])) for case in bare]
    mixed = [case.untitled() if random.random() < 0.5 else case for case in mixed]
    yield replace(trial(model, mixed, probe, owners), library="uneven")

    if any(len(case.report.photos) > 1 for case in cases):
        views, owners = photos_of(cases, slice(1, None, 2))
        pictured = [case.with_photos(2 if random.random() < 0.9 else None) for case in cases]
        probe = model.fusion.probe_photos(views)
        yield replace(trial(model, pictured, probe, owners), library="pictured")


def passage_trial(model: Model, cases: Sequence[Case]) -> Trial | None:
    """The last passage of each text that has several looks for the rest of its report."""
    library, texts, vectors, answers = last_passages(cases)
    if not texts:
        return None
    return trial(model, library, model.fusion.probe_texts(texts, vectors), answers)


def last_passages(cases: Sequence[Case]) -> tuple[list[Case], list[str], Floats, Integers]:
    """The cases without their last passages, then those passages, their vectors and their cases."""
    library, texts, vectors, answers = list(cases), [], [], []
    for place, (report, encoding) in enumerate(cases):
        if len(rows := np.flatnonzero(encoding.pieces["kind"] == Kind.TEXT)) > 1:
            start = int(encoding.pieces["start"][rows[-1]])
            library[place] = cases[place].shortened(start)
            texts.append(report.text[start:])
            vectors.append(encoding.vectors[rows[-1]])
            answers.append(place)
    return library, texts, np.array(vectors, np.float32), np.array(answers, np.int64)


def folds(cases: Sequence[Case], count: int) -> list[list[int]]:
    """The cases dealt out by how many photos they have, so that each fold has its share."""
    order = sorted(range(len(cases)), key=lambda case: -len(cases[case].encoding.photos))
    return [order[first::count] for first in range(count)]
