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
    """A report asked for n times counts as the root of n, so that a few cannot decide."""
    reports, encodings = zip(*library, strict=True)
    profiles = Profiles.of(model.fusion, reports, encodings)
    signals = model.compare(probe, Shelf(encodings), profiles).signals
    return Trial(signals, answers, np.bincount(answers)[answers] ** np.float32(-0.5))


def photos_of(
    cases: Sequence[Case], askers: Sequence[int], which: slice = slice(None)
) -> tuple[Floats, Integers]:
    """These photos of these cases, and the case that each came from."""
    albums = [cases[asker].encoding.photos[which] for asker in askers]
    owners = np.repeat(askers, [len(album) for album in albums])
    return np.concatenate([album for album in albums if len(album)]), owners


def photo_trials(
    model: Model, cases: Sequence[Case], askers: Sequence[int], seed: int = 0
) -> Iterator[Trial]:
    """The askers' photos look for their reports, in the kinds of library that users have.

    Which reports lose their title, their length or their photos is left to chance, so that having
    them cannot be learned as a merit.
    """
    random = np.random.default_rng(seed)
    views, owners = photos_of(cases, askers)
    probe = model.fusion.probe_photos(views)
    bare = [case.with_photos(None) for case in cases]
    yield trial(model, bare, probe, owners)

    mixed = [case.shortened(random.choice([800, 3000, 10**9])) for case in bare]
    yield trial(model, [c.untitled() if random.random() < 0.5 else c for c in mixed], probe, owners)

    if any(len(cases[asker].encoding.photos) > 1 for asker in askers):
        views, owners = photos_of(cases, askers, slice(1, None, 2))
        pictured = [case.with_photos(2 if random.random() < 0.75 else None) for case in cases]
        yield trial(model, pictured, model.fusion.probe_photos(views), owners)


def folds(cases: Sequence[Case], count: int) -> list[list[int]]:
    """The cases dealt out by how many photos they have, so that each fold has its share."""
    order = sorted(range(len(cases)), key=lambda case: -len(cases[case].encoding.photos))
    return [order[first::count] for first in range(count)]
