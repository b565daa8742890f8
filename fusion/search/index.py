"""The FAISS indexes of a library, which follow it without encoding anything again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from fusion.models.model import Model
from fusion.models.profiles import Profiles
from fusion.models.shelf import Shelf
from fusion.reports.arrays import Floats, Halves, Integers, Mask
from fusion.reports.progress import Progress
from fusion.store import derived
from fusion.store.index import VectorIndex
from fusion.store.store import Store

_PROFILED_AT_ONCE = 500
_ARRAYS = [field.name for field in fields(Profiles)]


class OwnedIndex:
    """Vectors of which a report may have any number."""

    def __init__(self, vectors: Halves, counts: Integers) -> None:
        self._index = VectorIndex(vectors)
        self._owners = np.repeat(np.arange(len(counts)), counts)

    def nearest(self, queries: Floats, count: int, allowed: Mask | None = None) -> Integers:
        """The places of the allowed reports that own the nearest vectors."""
        owned = None if allowed is None or allowed.all() else allowed[self._owners]
        return self._owners[self._index.nearest(queries, count, owned)]


@dataclass(frozen=True, eq=False)
class Index:
    """The encoded reports of one moment, in the order of their numbers."""

    model: Model
    numbers: Integers
    stamps: Integers
    profiles: Profiles
    appeals: Floats
    """See `Model.appeals`."""
    unsaved: int = 0
    """How many reports were profiled since the index was last saved."""

    @cached_property
    def fused(self) -> VectorIndex:
        """One embedding for each report."""
        return VectorIndex(self.profiles.fused)

    @cached_property
    def sections(self) -> OwnedIndex:
        """The parts of long reports."""
        return OwnedIndex(self.profiles.sections, self.profiles.section_counts)

    @cached_property
    def photos(self) -> OwnedIndex:
        """Whitened."""
        return OwnedIndex(self.profiles.photos, self.profiles.photo_counts)

    @classmethod
    def current(
        cls, store: Store, model: Model, known: Self | None, progress: Progress
    ) -> Self | None:
        """Made from the `known` index or the saved one, by adding and dropping what has changed."""
        if not (wanted := store.encodings.stamps()):
            return None
        numbers, stamps = (np.fromiter(column, np.int64) for column in (wanted, wanted.values()))
        path = store.derived / f"index-{store.encoder[2]}-{model.version}.npz"
        known = known if known and known.model is model else cls._load(path, model)
        parts: list[tuple[Profiles, Floats]] = []
        kept: Mask = np.zeros(len(numbers), bool)
        if known:
            kept = known.holds(numbers, stamps)
            if kept.all() and len(kept) == len(known.numbers):
                return known
            rows = known.numbers.searchsorted(numbers[kept])
            parts.append((known.profiles[rows], known.appeals[rows]))
        parts += _profile(store, model, numbers[~kept].tolist(), progress)
        order = np.argsort(np.argsort(~kept, kind="stable"))
        profiles = Profiles.joined([profiles for profiles, _ in parts])[order]
        appeals = np.concatenate([appeals for _, appeals in parts])[order]
        unsaved = int(np.count_nonzero(~kept)) + (known.unsaved if known else 0)
        if derived.is_worth_saving(unsaved, len(numbers)):
            arrays = {name: getattr(profiles, name) for name in _ARRAYS}
            derived.save(path, arrays | {"numbers": numbers, "stamps": stamps, "appeals": appeals})
            unsaved = 0
        return cls(model, numbers, stamps, profiles, appeals, unsaved)

    def holds(self, numbers: Integers, stamps: Integers) -> Mask:
        """Which of these reports it has, encoded as their stamps say."""
        rows = self.numbers.searchsorted(numbers).clip(max=len(self.numbers) - 1)
        return np.asarray((self.numbers[rows] == numbers) & (self.stamps[rows] == stamps))

    @classmethod
    def _load(cls, path: Path, model: Model) -> Self | None:
        if not (arrays := derived.load(path, {"numbers", "stamps", "appeals", *_ARRAYS})):
            return None
        profiles = Profiles(*(arrays[name] for name in _ARRAYS))
        return cls(model, arrays["numbers"], arrays["stamps"], profiles, arrays["appeals"])


def _profile(
    store: Store, model: Model, numbers: Sequence[int], progress: Progress
) -> Iterator[tuple[Profiles, Floats]]:
    for start in range(0, len(numbers), _PROFILED_AT_ONCE):
        batch = numbers[start : start + _PROFILED_AT_ONCE]
        reports = [store.reports[number] for number in batch]
        profiles = Profiles.of(model.fusion, reports, encodings := store.encodings.of(batch))
        yield profiles, model.appeals(Shelf(encodings), profiles)
        progress("Indexing reports", start + len(batch), len(numbers))
