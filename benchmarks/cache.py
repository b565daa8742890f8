"""Vectors kept between benchmark runs, which would otherwise spend most of their time encoding."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL.Image import Image
from platformdirs import user_cache_path

from fusion.encoders.clip import ClipEncoder
from fusion.encoders.identity import DEFAULT_ENCODER, fingerprint
from fusion.encoders.runtime import Runtime
from fusion.reports.arrays import Floats, unit

CACHE = user_cache_path("aerofusion") / "benchmarks"
Item = TypeVar("Item")


class CachedEncoder(ClipEncoder):
    """Encodes each text and photo once for each model and runtime. Never used for timings."""

    def __init__(self, folder: Path, runtime: Runtime | None = None) -> None:
        super().__init__(folder, runtime)
        CACHE.mkdir(parents=True, exist_ok=True)
        name = f"{fingerprint(folder)} {self.runtime}.sqlite".replace(",", "").replace(" ", "-")
        self._cache = sqlite3.connect(CACHE / name, timeout=120, check_same_thread=False)
        self._cache.execute("PRAGMA journal_mode = WAL")
        self._cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest PRIMARY KEY, vector)")

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        return self._recall(texts, [text.encode() for text in texts], super().encode_texts)[:, 0]

    def encode_photos(self, photos: Sequence[Image]) -> Floats:
        pixels = [b"views" + photo.tobytes() for photo in photos]
        return self._recall(photos, pixels, super().encode_photos)

    def _recall(
        self, items: Sequence[Item], contents: list[bytes], encode: Callable[[list[Item]], Floats]
    ) -> Floats:
        digests = [hashlib.sha256(content).digest()[:16] for content in contents]
        select = "SELECT digest, vector FROM vectors WHERE digest = ?"
        known = dict(row for digest in digests for row in self._cache.execute(select, [digest]))
        if new := {d: item for d, item in zip(digests, items, strict=True) if d not in known}:
            vectors = encode(list(new.values())).astype(np.float16)
            fresh = dict(zip(new, map(np.ndarray.tobytes, vectors), strict=True))
            with self._cache:
                self._cache.executemany(
                    "INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items()
                )
            known |= fresh
        stored = np.array([np.frombuffer(known[d], np.float16) for d in digests], np.float32)
        return unit(stored.reshape(len(digests), -1, self.width))


@cache
def default_encoder() -> CachedEncoder:
    """The product's default model on this machine's runtime."""
    return CachedEncoder(DEFAULT_ENCODER.folder())
