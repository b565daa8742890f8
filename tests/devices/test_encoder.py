"""The encoder on a GPU, and on its way back from one."""

import re

import numpy as np
import pytest
import torch
from PIL import Image

from fusion.encoders import clip
from fusion.encoders.clip import ClipEncoder
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.photos import load_photo
from fusion.encoders.runtime import Runtime, processor_runtime
from fusion.library import Library
from fusion.reports.assets import ASSETS

TEXTS = [f"engine {number} lost power over the lake" for number in range(30)]
PHOTOS = [Image.effect_mandelbrot((40, 30), (-2, -1, n, 1), 20).convert("RGB") for n in range(5)]


def vectors(encoder, photos=PHOTOS):
    seen = encoder.encode_photos(photos).reshape(-1, encoder.width)
    return np.concatenate([seen, encoder.encode_texts(TEXTS)])


@pytest.fixture(scope="module")
def processors(tiny_model):
    return vectors(ClipEncoder(tiny_model, processor_runtime()))


def test_it_moves_to_the_gpu_and_agrees_with_fp32(any_torch_card, tiny_model):
    encoder = ClipEncoder(tiny_model)
    cosines = (vectors(encoder) * vectors(ClipEncoder(tiny_model, Runtime()))).sum(axis=1)
    assert encoder.runtime == Runtime("cuda", torch.float16)
    assert cosines.min() > 0.999


@pytest.mark.gpu
def test_the_default_model_agrees_with_fp32_in_every_view(real_encoder):
    photos = [load_photo(ASSETS / "examples" / "helicopter-snow.png")]
    plain = ClipEncoder(DEFAULT_ENCODER.folder(), Runtime())
    assert (vectors(real_encoder, photos) * vectors(plain, photos)).sum(axis=1).min() > 0.995
    assert real_encoder.runtime.on_gpu


@pytest.mark.parametrize(
    ("fail", "line"),
    [
        (lambda card: card.fill_up(uploads=5), "The encoder .* out of memory"),
        (lambda card: card.fill_up(products=2), "The encoder .* out of memory"),
        (lambda card: card.break_down(products=2), "Everything .* illegal memory access"),
        (lambda card: setattr(card, "overflows", True), "The encoder .* NaN"),
    ],
    ids=["while loading", "in mid-run", "for good", "NaN"],
)
def test_after_a_failure_the_vectors_are_the_processors_own(
    tiny_model, processors, torch_card, said, fail, line
):
    encoder = ClipEncoder(tiny_model)
    fail(torch_card)
    assert np.array_equal(vectors(encoder), processors)
    assert len(said()) == 1 and re.fullmatch(f"{line}.*", said()[0])
    assert not torch_card.storages


def test_a_tower_that_was_doing_well_comes_back_too(tiny_model, processors, torch_card):
    encoder = ClipEncoder(tiny_model)
    encoder.encode_photos(PHOTOS)
    torch_card.fill_up(uploads=3)
    encoder.encode_texts(TEXTS)
    assert np.array_equal(vectors(encoder), processors)


def test_a_failure_between_batches_loses_and_repeats_no_text(tiny_model, torch_card, monkeypatch):
    monkeypatch.setattr(clip, "_GPU_BATCH", 7)
    encoder = ClipEncoder(tiny_model)
    expected = encoder.encode_texts(TEXTS)
    torch_card.fill_up(uploads=2)
    assert np.array_equal((expected @ encoder.encode_texts(TEXTS).T).argmax(0), range(len(TEXTS)))
    assert not encoder.runtime.on_gpu


def test_an_interrupted_conversion_starts_again(tiny_model, processors, monkeypatch):
    def spoil_and_interrupt(_runtime, tower):
        next(tower.parameters()).data = torch.zeros(1)
        raise KeyboardInterrupt

    encoder = ClipEncoder(tiny_model, processor_runtime())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Runtime, "prepare", spoil_and_interrupt)
        encoder.encode_photos(PHOTOS)
    assert np.array_equal(vectors(encoder), processors)


def test_an_import_gives_the_gpu_large_batches(tiny_model, torch_card, tmp_path, jsonl):
    library = Library(tmp_path / "library", encoder=str(tiny_model))
    reports = ({"id": str(n), "text": f"Engine {n} quit at {n} feet."} for n in range(150))
    assert library.add(jsonl(*reports)).encoded == 150
    passes = [(shape[0], dtype) for shape, dtype in torch_card.products if len(shape) == 3]
    assert min(size for size, _ in passes) > 50
    assert {dtype for _, dtype in passes} == {torch.float16}
    assert library.info().encoder_last_ran.endswith("on the GPU (Stand-in), in float16")
