"""The stock recipe: open_clip in fp32, as its README uses it, and a flat FAISS index."""

import sys
from collections.abc import Sequence
from pathlib import Path

import faiss
import numpy as np
import open_clip
import torch
from PIL import Image

from fusion.reports.arrays import Floats, Integers

_BATCH = 32


class Stock:
    """Encodes in batches, and finds the nearest of all the vectors that it was given."""

    def __init__(self, folder: Path) -> None:
        self.model, _, self.preprocess = open_clip.create_model_and_transforms(
            f"local-dir:{folder}"
        )
        self.model.eval()
        self.tokenizer = open_clip.get_tokenizer(f"local-dir:{folder}")
        self.index: faiss.Index | None = None

    @torch.inference_mode()
    def photos(self, files: Sequence[Path]) -> Floats:
        """A unit vector for each."""
        batches = (files[start : start + _BATCH] for start in range(0, len(files), _BATCH))
        pixels = (torch.stack([self.preprocess(Image.open(file)) for file in b]) for b in batches)
        return np.concatenate([self.model.encode_image(p, normalize=True).numpy() for p in pixels])

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each, which is cut to the model's context."""
        batches = self.tokenizer(list(texts)).split(_BATCH)
        return np.concatenate([self.model.encode_text(b, normalize=True).numpy() for b in batches])

    def add(self, vectors: Floats) -> None:
        """Index these vectors."""
        self.index = self.index or faiss.IndexFlatIP(vectors.shape[1])
        self.index.add(vectors)

    def nearest(self, query: Floats) -> Integers:
        """The ten nearest vectors."""
        assert self.index is not None
        return np.asarray(self.index.search(query, 10)[1][0])


if __name__ == "__main__":  # MODEL_FOLDER PHOTO: the least that a stock command must do
    Stock(Path(sys.argv[1])).photos([Path(sys.argv[2])])
