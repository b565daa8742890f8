"""An open_clip model on the fast runtime."""

import json
import logging
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import open_clip
import torch
from open_clip.transform import PreprocessCfg, image_transform_v2
from PIL.Image import Image
from safetensors.torch import load_file

from fusion.encoders.identity import CONFIG, WEIGHTS, ModelUnavailable
from fusion.encoders.passages import split_passages
from fusion.encoders.regions import VIEWS
from fusion.encoders.runtime import Runtime, best_runtime
from fusion.reports.arrays import Floats, unit

_SPECIAL_TOKENS = 2


class ClipEncoder:
    """Each tower is made ready on its first use, so a photo search never waits for the text one."""

    def __init__(self, folder: Path, runtime: Runtime | None = None) -> None:
        self.runtime = runtime or best_runtime()
        self._name = f"local-dir:{folder}"
        self._language = _mapped_model(self._name, folder / WEIGHTS)
        self.width: int = json.loads((folder / CONFIG).read_bytes())["model_cfg"]["embed_dim"]
        self._vision = self._language.visual
        del self._language.visual
        # Squashed, where CLIP would crop: the damage may be at the edge of the photo.
        settings = self._vision.preprocess_cfg | {"resize_mode": "squash"}
        self._preprocess = image_transform_v2(PreprocessCfg(**settings), is_train=False)
        self._tokenizer: Any = None
        self._sees = False
        self._lock = threading.RLock()
        self._cost = lru_cache(maxsize=200_000)(self._count_tokens)

    def encode_photos(self, photos: Sequence[Image]) -> Floats:
        """Unit vectors (photos, views, width): of each of `VIEWS`, or of the whole photo alone."""
        with self._lock:
            if not self._sees:
                self.runtime.prepare(self._vision)
                self._sees = True
        pixels = torch.stack([self._preprocess(photo) for photo in photos])
        return self._run(self._see, pixels.to(self.runtime.dtype), cpu_batch=4)

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, which must be no longer than a passage."""
        with self._lock:
            tokens = self._ready_to_read()(list(texts))
        return self._run(self._language.encode_text, tokens, cpu_batch=12)

    def split(self, text: str) -> list[tuple[int, int]]:
        """The start and end of passages that cover the text."""
        budget = self._ready_to_read().context_length - _SPECIAL_TOKENS
        return list(split_passages(text, self._cost, budget))

    def _see(self, pixels: torch.Tensor) -> torch.Tensor:
        """A model that pools its patches by attention can pool any region of them, almost free."""
        trunk: Any = getattr(self._vision, "trunk", None)
        if getattr(trunk, "attn_pool", None) is None or trunk.num_prefix_tokens:
            return cast(torch.Tensor, self._vision(pixels)[:, None])
        patches = trunk.forward_features(pixels)
        regions = patches[:, torch.tensor(_region_patches(*trunk.patch_embed.grid_size))]
        pooled = trunk.forward_head(regions.flatten(0, 1)).unflatten(0, regions.shape[:2])
        views = torch.cat([trunk.forward_head(patches)[:, None], pooled], dim=1)
        return cast(torch.Tensor, self._vision.head(views))

    def _count_tokens(self, word: str) -> int:
        """A leading space changes the tokens, but survives cleaning only after another word."""
        before = "a" if word[0].isspace() else ""
        with self._lock:
            return len(self._tokenizer.encode(before + word)) - len(before)

    def _ready_to_read(self) -> Any:
        with self._lock:
            if self._tokenizer is None:
                tokenizer = _tokenizer(self._name)
                self.runtime.prepare(self._language)
                self._tokenizer = tokenizer
        return self._tokenizer

    def _run(
        self, tower: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor, cpu_batch: int
    ) -> Floats:
        """A processor is fastest on batches that stay in its cache; a GPU on large ones."""
        vectors = []
        for batch in inputs.split(cpu_batch if self.runtime.device == "cpu" else 256):
            with self._lock, torch.inference_mode():
                vectors.append(tower(batch.to(self.runtime.device)).float().cpu().numpy())
        return unit(np.concatenate(vectors))


@cache
def _region_patches(rows: int, columns: int) -> list[list[int]]:
    """The numbers of the patches in each region."""

    def span(start: float, end: float, count: int) -> slice:
        length = round((end - start) * count)
        first = min(round(start * count), count - length)
        return slice(first, first + length)

    grid = np.arange(rows * columns).reshape(rows, columns)
    return [
        grid[span(top, bottom, rows), span(left, right, columns)].ravel().tolist()
        for left, top, right, bottom in VIEWS[1:]
    ]


def _tokenizer(name: str) -> Any:
    try:
        return open_clip.get_tokenizer(name)
    except Exception as error:  # transformers has many errors for a missing or damaged file
        raise ModelUnavailable(
            f"The tokenizer in {name.removeprefix('local-dir:')} cannot be loaded "
            f"({type(error).__name__}). Copy all of the model's files there."
        ) from error


def _mapped_model(name: str, weights: Path) -> Any:
    """The model over its memory-mapped file: no random start to draw, and nothing read unused."""
    logging.getLogger("open_clip.factory").setLevel(logging.ERROR)  # it warns of missing weights
    with torch.device("meta"):
        model = open_clip.create_model(name, load_weights=False, device="meta")
    missing, _ = model.load_state_dict(load_file(weights), assign=True, strict=False)
    if missing or any(buffer.is_meta for buffer in model.buffers()):
        # An older layout, or a computed buffer such as CLIP's causal mask: open_clip's own loading.
        model = open_clip.create_model(name, require_pretrained=True)
    return model.eval().requires_grad_(False)
