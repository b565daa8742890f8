"""An open_clip model on the fast runtime."""

import json
import logging
import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import open_clip
import torch
from open_clip.transform import PreprocessCfg, image_transform_v2
from PIL.Image import Image
from safetensors.torch import load_file

from fusion.devices import gpu
from fusion.devices.record import note
from fusion.devices.threads import on_a_core_each
from fusion.encoders.identity import CONFIG, WEIGHTS, ModelUnavailable
from fusion.encoders.passages import split_passages
from fusion.encoders.pooling import pool_every_view, see_views, see_whole
from fusion.encoders.runtime import Runtime, best_runtime, processor_runtime
from fusion.reports.arrays import Floats, unit

Tower: TypeAlias = Literal["vision", "language"]

_SPECIAL_TOKENS = 2
_PROCESSOR_BATCH: dict[Tower, int] = {"vision": 4, "language": 12}
_GPU_BATCH = 256
"""A processor is fastest on batches that stay in its cache; a GPU on large ones."""


class ClipEncoder:
    """Each tower is made ready on its first use, so a photo search never waits for the text one."""

    def __init__(self, folder: Path, runtime: Runtime | None = None) -> None:
        self.runtime = runtime or best_runtime()
        self._name = f"local-dir:{folder}"
        self._weights = folder / WEIGHTS
        self._load()
        self.width: int = json.loads((folder / CONFIG).read_bytes())["model_cfg"]["embed_dim"]
        # Squashed, where CLIP would crop: the damage may be at the edge of the photo.
        settings = self._vision.preprocess_cfg | {"resize_mode": "squash"}
        self._preprocess = image_transform_v2(PreprocessCfg(**settings), is_train=False)
        self._tokenizer: Any = None
        self._lock = threading.RLock()
        self._cost = lru_cache(maxsize=200_000)(self._count_tokens)

    def encode_photos(self, photos: Sequence[Image]) -> Floats:
        """Unit vectors (photos, views, width): of each of `VIEWS`, or of the whole photo alone."""
        return self._run("vision", torch.stack([self._preprocess(photo) for photo in photos]))

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, which must be no longer than a passage."""
        if not texts:
            return np.empty((0, self.width), np.float32)
        with self._lock:
            tokens = self._ready_to_read()(list(texts))
        return self._run("language", tokens)

    def split(self, text: str) -> list[tuple[int, int]]:
        """The start and end of passages that cover the text."""
        budget = self._ready_to_read().context_length - _SPECIAL_TOKENS
        return list(split_passages(text, self._cost, budget))

    def _count_tokens(self, word: str) -> int:
        """A leading space changes the tokens, but survives cleaning only after another word."""
        before = "a" if word[0].isspace() else ""
        with self._lock:
            return len(self._tokenizer.encode(before + word)) - len(before)

    def _ready_to_read(self) -> Any:
        with self._lock:
            if self._tokenizer is None:
                self._tokenizer = _tokenizer(self._name)
        return self._tokenizer

    def _load(self) -> None:
        """Both towers as the file has them."""
        model = _mapped_model(self._name, self._weights)
        self._vision, self._language = model.visual, model
        del model.visual
        self._see = partial(see_views if pool_every_view(self._vision) else see_whole, self._vision)
        self._prepared: set[Tower] = set()
        self._is_sound = True

    def _run(self, tower: Tower, inputs: torch.Tensor) -> Floats:
        vectors: list[Floats] = []
        while len(inputs):
            with self._lock:
                vectors.append(self._next_batch(tower, inputs))
            inputs = inputs[len(vectors[-1]) :]
        note("encoder", gpu.place("encoder", self.runtime.on_gpu, f"in {self.runtime.formats}"))
        return unit(np.concatenate(vectors))

    def _next_batch(self, tower: Tower, inputs: torch.Tensor) -> Floats:
        """The vectors of as many of the first inputs as the device takes at once."""
        if self.runtime.on_gpu:
            with gpu.attempt("encoder"):
                self._prepare(tower)
                vectors = self._forward(tower, inputs[:_GPU_BATCH])
                if not np.isfinite(vectors).all():
                    raise RuntimeError("half precision gave NaN or infinity")
                return vectors
            self.runtime, self._is_sound = processor_runtime(), False
        self._prepare(tower)
        cores, size = torch.get_num_threads(), _PROCESSOR_BATCH[tower]
        if self.runtime.int8 and len(inputs) >= 2 * cores:
            batches = inputs[: cores * size].tensor_split(cores)
            return np.concatenate(on_a_core_each(partial(self._forward, tower), batches))
        return self._forward(tower, inputs[:size])

    def _prepare(self, tower: Tower) -> None:
        """Converting rounds the weights, so it is never undone or resumed: they are read again."""
        if not self._is_sound:
            self._load()
            gpu.release()
        if tower not in self._prepared:
            self._is_sound = False
            self.runtime.prepare(self._vision if tower == "vision" else self._language)
            self._prepared.add(tower)
            self._is_sound = True

    def _forward(self, tower: Tower, batch: torch.Tensor) -> Floats:
        encode = self._see if tower == "vision" else self._language.encode_text
        with torch.inference_mode():
            return encode(self.runtime.convert(batch)).float().cpu().numpy()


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
        model = open_clip.create_model(
            name, load_weights=False, pretrained_text=False, device="meta"
        )
    missing, _ = model.load_state_dict(_mapped_parts(weights), assign=True, strict=False)
    if missing or any(buffer.is_meta for buffer in model.buffers()):
        # An older layout, or a computed buffer such as CLIP's causal mask: open_clip's own loading.
        model = open_clip.create_model(name, require_pretrained=True)
    return model.eval().requires_grad_(False)


def _mapped_parts(weights: Path) -> dict[str, torch.Tensor]:
    """Each tower and the word table map the file anew, so that a converted one lets go of it."""
    state = load_file(weights)
    for part in ("visual.", "token_embedding."):
        state |= {name: tensor for name, tensor in load_file(weights).items() if part in name}
    return state
