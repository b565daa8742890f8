"""Flickr8k as HG-RRF sees it: ResNet features of the photos, Fisher vectors of the captions.

Rows run through train, dev and test in turn, and caption j belongs to photo j // 5. Everything
that is fitted sees the training rows only.
"""

import hashlib
import io
import itertools
import re
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from sklearn.decomposition import FastICA
from sklearn.preprocessing import normalize
from timm.data.config import resolve_model_data_config
from torchvision.transforms import functional as pictures
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from benchmarks.cache import CACHE
from benchmarks.data import flickr8k, flickr8k_file
from fusion.methods.fisher import fisher_vectors
from fusion.methods.hardware import best_device, fast_products
from fusion.methods.mixtures import GMM
from fusion.store.drafts import replacing

SPLITS = {"train": slice(0, 6000), "dev": slice(6000, 7000), "test": slice(7000, 8000)}
CAPTIONS = 5
RESNET = "resnet50.a1_in1k"
STAGE_WIDTHS = (512, 1024, 2048)
STAGE_WEIGHTS = (1, 2, 1)
WORD_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WORD_WIDTH = 300
WIDTH = 1024
"""What PCA leaves of each modality."""

Rows = NDArray[np.float32]


def caption_rows(split: str) -> slice:
    return slice(CAPTIONS * SPLITS[split].start, CAPTIONS * SPLITS[split].stop)


class Flickr8k:
    """The data set's features, with whatever is slow to compute kept on disk between runs."""

    def __init__(self, data: Path) -> None:
        self._column = partial(flickr8k, data)
        files = b"".join(flickr8k_file(data, split).read_bytes() for split in SPLITS)
        self.cache = CACHE / f"flickr8k-{hashlib.sha256(files).hexdigest()[:12]}"
        self.cache.mkdir(parents=True, exist_ok=True)

    def cached(self, name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        file = self.cache / f"{name}.npy"
        if not file.exists():
            with replacing(file) as draft, draft.open("wb") as stream:
                np.save(stream, compute())
        rows: NDArray[Any] = np.load(file)
        return rows

    @cached_property
    def photos(self) -> Rows:
        """Coarse and fine ResNet stages side by side, each as unit-length square roots."""
        pooled = np.sqrt(np.concatenate([self._pooled(split) for split in SPLITS]))
        stages = np.split(pooled, np.cumsum(STAGE_WIDTHS)[:-1], axis=1)
        weighted = [w * normalize(stage) for w, stage in zip(STAGE_WEIGHTS, stages, strict=True)]
        return principal_components(np.hstack(weighted), SPLITS["train"])

    def captions(self, mixtures: list[GMM]) -> Rows:
        """The Fisher vectors of one mixture, or those of several side by side."""
        each = [self._fisher_vectors(mixture) for mixture in mixtures]
        if len(each) == 1:
            return each[0]
        return self.cached(
            "+".join(map(_cache_name, mixtures)),
            lambda: principal_components(np.hstack(each), caption_rows("train")),
        )

    def _pooled(self, split: str) -> Rows:
        return self.cached(f"{RESNET}-{split}", lambda: resnet_stages(self._column(split, "image")))

    def _fisher_vectors(self, mixture: GMM) -> Rows:
        def compute() -> Rows:
            words, sentences, seen = self._words
            vectors = fisher_vectors(mixture.fit(words[seen]), words, sentences)
            return principal_components(vectors, caption_rows("train"))

        return self.cached(_cache_name(mixture), compute)

    @cached_property
    def _words(self) -> tuple[Rows, list[list[int]], list[int]]:
        """Word vectors, the captions as rows of them, and the rows that occur in training."""
        captions = [c for split in SPLITS for five in self._column(split, "captions") for c in five]
        tokens = [re.findall(r"[a-z0-9]+", caption.lower()) for caption in captions]
        rows = {word: row for row, word in enumerate(sorted(set(itertools.chain(*tokens))))}
        sentences = [[rows[word] for word in caption] for caption in tokens]
        seen = sorted(set(itertools.chain(*sentences[caption_rows("train")])))
        vectors = word_vectors(list(rows))
        # The mixtures take dimensions to be independent, and ICA makes them more nearly so.
        rotation = FastICA(WORD_WIDTH, tol=1e-3, random_state=0).fit(vectors[seen])
        return normalize(rotation.transform(vectors)), sentences, seen


def _cache_name(mixture: GMM) -> str:
    model = WORD_MODEL.rpartition("/")[2]
    return f"{model}-{WORD_WIDTH}-{type(mixture).__name__}{mixture.n_components}-{WIDTH}"


@torch.inference_mode()
def resnet_stages(photos: list[bytes], batch: int = 8) -> Rows:
    """The last three stages' feature maps, each averaged over the picture."""
    device = best_device()
    resnet = timm.create_model(RESNET, pretrained=True, features_only=True, out_indices=(2, 3, 4))
    resnet = resnet.eval().to(device).to(memory_format=torch.channels_last)
    config = resolve_model_data_config(resnet)
    mean, spread = config["mean"], config["std"]
    features = []
    with fast_products(device):
        for start in tqdm(range(0, len(photos), batch), "ResNet", leave=False):
            opened = (Image.open(io.BytesIO(photo)) for photo in photos[start : start + batch])
            pixels = torch.stack([pictures.to_tensor(photo.convert("RGB")) for photo in opened])
            pixels = pictures.normalize(pixels, mean, spread)
            maps = resnet(pixels.to(device).to(memory_format=torch.channels_last))
            features.append(torch.cat([m.mean((2, 3), dtype=torch.float32) for m in maps], dim=1))
    return torch.cat(features).cpu().numpy()


@torch.inference_mode()
def word_vectors(words: list[str], batch: int = 256) -> Rows:
    """Each word read alone, so that, as with word2vec, the model adds no context."""
    device = best_device()
    tokenizer = AutoTokenizer.from_pretrained(WORD_MODEL)
    model = AutoModel.from_pretrained(WORD_MODEL).to(device)
    sums = []
    with fast_products(device):
        for start in range(0, len(words), batch):
            tokens = tokenizer(words[start : start + batch], padding=True, return_tensors="pt")
            states = model(**tokens.to(device)).last_hidden_state.float()
            sums.append((states * tokens["attention_mask"].unsqueeze(2)).sum(dim=1))
    return torch.nn.functional.normalize(torch.cat(sums)).cpu().numpy()


def principal_components(features: Rows, fitted: slice) -> Rows:
    """Randomised PCA to `WIDTH` columns. The large products run in bfloat16, unlike a library's."""
    device = best_device()
    rows = torch.from_numpy(features - features[fitted].mean(axis=0)).to(device)
    known = rows[fitted]
    sample = np.random.default_rng(0).choice(len(known), WIDTH * 3 // 2, replace=False)
    with fast_products(device):
        span = known.T @ (known @ known[sample].T)
    basis = torch.linalg.qr(span.float()).Q
    with fast_products(device):
        rows = (rows @ basis).float()
    axes = torch.linalg.eigh(rows[fitted].T @ rows[fitted]).eigenvectors
    components: Rows = (rows @ axes[:, -WIDTH:]).cpu().numpy()
    return components
