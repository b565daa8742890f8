"""A query's photos and words as vectors. Recent ones are remembered; the examples' are shipped."""

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.loader import EncoderLoader
from fusion.encoders.photos import checked_photo_file, load_photo
from fusion.reports import FusionError
from fusion.reports.arrays import Floats
from fusion.reports.assets import ASSETS
from fusion.reports.progress import Progress
from fusion.store.files import digest

KNOWN_VECTORS = ASSETS / "vectors.safetensors"
"""The default encoder's vectors of the example pictures, by digest, and of everyday subjects."""
EVERYDAY = "everyday"
_REMEMBERED = 256


def everyday_subjects() -> list[str]:
    """What a query with no close match is more like than any report."""
    lines = (ASSETS / "everyday.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


class Senses:
    """Only vectors are remembered, in memory: never a photo."""

    def __init__(self, loader: EncoderLoader, progress: Progress) -> None:
        self.loader = loader
        self.progress = progress
        is_default = loader.identity.fingerprint == DEFAULT_ENCODER.fingerprint
        self._shipped = load_file(KNOWN_VECTORS) if is_default else {}
        self._recent: dict[str, Floats] = {}
        self._lock = threading.Lock()
        self.text = lru_cache(_REMEMBERED)(self._text)

    def photos(self, paths: Sequence[Path]) -> Floats:
        """Vectors (photos, views, width)."""
        return np.stack([self._photo(path) for path in paths])

    @cached_property
    def everyday(self) -> Floats:
        """The vectors of the everyday subjects."""
        if EVERYDAY in self._shipped:
            return self._shipped[EVERYDAY].astype(np.float32)
        return self.loader.get(self.progress).encode_texts(everyday_subjects())

    def _photo(self, path: Path) -> Floats:
        try:
            content = digest(checked_photo_file(path))
            if (known := self._shipped.get(content, self._recent.get(content))) is not None:
                return known.astype(np.float32)
            picture = load_photo(path)
        except FusionError as error:
            raise FusionError(f"{path.name}: {error}.") from error
        views: Floats = self.loader.get(self.progress).encode_photos([picture])[0]
        with self._lock:
            self._recent[content] = views
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
        return views

    def _text(self, text: str) -> tuple[list[str], Floats]:
        """The text's passages, and their vectors."""
        encoder = self.loader.get(self.progress)
        passages = [text[start:end] for start, end in encoder.split(text)]
        return passages, encoder.encode_texts(passages)
