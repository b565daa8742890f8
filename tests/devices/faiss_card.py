"""A stand-in for FAISS's GPU indexes, with the real ones' limits."""

import threading
import time
from contextlib import contextmanager

import faiss
import numpy as np

OUT_OF_MEMORY = "StandardGpuResources: alloc fail type FlatData (cudaMalloc error out of memory)"


class FaissCard:
    """What all its indexes share. `overlaps` counts calls that came while another one ran."""

    def __init__(self):
        self.capacity = np.inf
        self.rows = self.searches = self.overlaps = 0
        self.pieces = []
        self.search_fails = False
        self._busy = threading.Lock()

    @contextmanager
    def call(self):
        alone = self._busy.acquire(blocking=False)
        self.overlaps += not alone
        try:
            time.sleep(0.001)  # FAISS lets other threads run
            yield
        finally:
            if alone:
                self._busy.release()


class FlatIndex:
    """Half precision, no more than 2,048 neighbours, and a selector is ignored."""

    def __init__(self, card, width, settings):
        assert settings.useFloat16
        with card.call():
            self.card, self.flat = card, faiss.IndexFlatIP(width)

    def add(self, vectors):
        with self.card.call():
            if self.card.rows + len(vectors) > self.card.capacity:
                raise RuntimeError(OUT_OF_MEMORY)
            self.card.rows += len(vectors)
            self.card.pieces.append(len(vectors))
            self.flat.add(vectors.astype(np.float16))

    def search(self, queries, k, params=None):
        with self.card.call():
            if k > 2048:
                raise RuntimeError("GPU index only supports min/max-K selection up to 2048")
            if self.card.search_fails:
                raise RuntimeError(OUT_OF_MEMORY)
            self.card.searches += 1
            return self.flat.search(queries.astype(np.float16), k)

    def __del__(self):
        with self.card.call():
            self.card.rows -= self.flat.ntotal
