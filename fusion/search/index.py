"""The FAISS indexes of a library, which follow it without encoding anything again."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Self

import numpy as np

from fusion.models.model import Model
from fusion.models.profiles import Profiles
from fusion.reports.arrays import Floats, Halves, Integers, Mask
from fusion.reports.progress import Progress
from fusion.store.files import replacing
from fusion.store.index import VectorIndex
from fusion.store.store import Store

_PROFILED_AT_ONCE = 500
_CHANGES_WORTH_SAVING = 50


class OwnedIndex:
    """Vectors of which a report may have any number."""

    def __init__(self, vectors: Halves, counts: Integers) -> None:
        self._index = VectorIndex(vectors)
        self._owners = np.repeat(np.arange(len(counts)), counts)

    def nearest(self, queries: Floats, count: int, allowed: Mask) -> Integers:
        """The places of the allowed reports that own the nearest vectors."""
        return self._owners[self._index.nearest(queries, count, allowed[self._owners])]


class Index:
    """The encoded reports of one moment, in the order of their numbers."""

    def __init__(
        self,
        model: Model,
        numbers: Integers,
        stamps: Integers,
        profiles: Profiles,
        unsaved: int = 0,
    ) -> None:
        self.model = model
        self.numbers = numbers
        self.stamps = stamps
        self.profiles = profiles
        self.unsaved = unsaved
        self.fused = VectorIndex(profiles.fused)
        self.sections = OwnedIndex(profiles.sections, profiles.section_counts)
        self.photos = OwnedIndex(profiles.photos, profiles.photo_counts)

    @classmethod
    def current(
        cls, store: Store, model: Model, known: Self | None, progress: Progress
    ) -> Self | None:
        """Made from the `known` index or the saved one, by adding and dropping what has changed."""
        if not (wanted := store.encodings.stamps()):
            return None
        numbers, stamps = np.array(list(wanted)), np.array(list(wanted.values()))
        path = store.derived / f"index-{store.encoder[2]}-{model.version}.npz"
        known = known if known and known.model is model else cls._load(path, model)
        old = zip(known.numbers.tolist(), known.stamps.tolist(), strict=True) if known else []
        kept = {
            number: place
            for place, (number, stamp) in enumerate(old)
            if wanted.get(number) == stamp
        }
        if known and len(kept) == len(known.numbers) == len(wanted):
            return known
        fresh = [number for number in wanted if number not in kept]
        parts = [known.profiles[np.array(list(kept.values()))]] if known and kept else []
        parts += _profile(store, model, fresh, progress)
        profiles = Profiles.joined(parts)[np.argsort([*kept, *fresh])]
        index = cls(model, numbers, stamps, profiles, len(fresh) + (known.unsaved if known else 0))
        if index.unsaved >= _CHANGES_WORTH_SAVING:
            index._save(path)
        return index

    @classmethod
    def _load(cls, path: Path, model: Model) -> Self | None:
        """A missing or damaged file is no error: the ZIP's checksums tell, and it is made again."""
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                if arrays.zip.testzip():
                    return None
                profiles = Profiles(*(arrays[field.name] for field in fields(Profiles)))
                return cls(model, arrays["numbers"], arrays["stamps"], profiles)
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None

    def _save(self, path: Path) -> None:
        with suppress(OSError):  # a full or read-only disk only makes the next start slower
            with replacing(path) as draft, draft.open("wb") as file:
                np.savez(file, numbers=self.numbers, stamps=self.stamps, **vars(self.profiles))
            for outdated in set(path.parent.glob("index-*.npz")) - {path}:
                outdated.unlink()
        self.unsaved = 0


def _profile(
    store: Store, model: Model, numbers: Sequence[int], progress: Progress
) -> list[Profiles]:
    parts = []
    for start in range(0, len(numbers), _PROFILED_AT_ONCE):
        batch = numbers[start : start + _PROFILED_AT_ONCE]
        reports = [store.reports[number] for number in batch]
        parts.append(Profiles.of(model.fusion, reports, store.encodings.of(batch)))
        progress("Indexing reports", start + len(batch), len(numbers))
    return parts
