"""The fast runtime against stock open_clip in fp32."""

import numpy as np
import open_clip
import pytest
import torch

from fusion.encoders.clip import ClipEncoder
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.photos import load_photo
from fusion.encoders.regions import VIEWS
from fusion.encoders.runtime import Runtime, processor_runtime
from fusion.reports.assets import ASSETS

TEXTS = ["a helicopter on its side in deep snow", "el avión se salió de la pista", "发动机叶片断裂"]
needs_vnni = pytest.mark.skipif(not processor_runtime().int8, reason="this processor has no VNNI")


@pytest.fixture(scope="module")
def photos():
    names = ("helicopter-snow.png", "engine-fan-blades.png")
    return [load_photo(ASSETS / "examples" / name) for name in names]


def stock_vectors(folder, photos):
    name = f"local-dir:{folder}"
    model, preprocess = open_clip.create_model_from_pretrained(name, image_resize_mode="squash")
    with torch.inference_mode():
        seen = model.eval().encode_image(torch.stack([preprocess(p) for p in photos]), True)
        return seen.numpy(), model.encode_text(open_clip.get_tokenizer(name)(TEXTS), True).numpy()


@pytest.fixture(scope="module")
def stock(real_encoder, photos):
    return stock_vectors(DEFAULT_ENCODER.folder(), photos)


def least_cosine(encoder, photos, stock):
    ours = encoder.encode_photos(photos)[:, 0], encoder.encode_texts(TEXTS)
    return (np.concatenate(ours) * np.concatenate(stock)).sum(axis=1).min()


def test_this_machines_runtime_agrees_with_stock(real_encoder, photos, stock):
    assert least_cosine(real_encoder, photos, stock) > 0.98


@needs_vnni
def test_int8_with_fp32_activations_agrees_with_stock(photos, stock):
    encoder = ClipEncoder(DEFAULT_ENCODER.folder(), Runtime(int8=True))
    assert least_cosine(encoder, photos, stock) > 0.98


def test_the_fallback_is_stock_itself(photos, stock):
    assert least_cosine(ClipEncoder(DEFAULT_ENCODER.folder(), Runtime()), photos, stock) > 0.9999


@pytest.mark.parametrize(
    "runtime",
    [
        Runtime(),
        Runtime(dtype=torch.bfloat16),
        pytest.param(Runtime(int8=True), marks=needs_vnni),
        pytest.param(Runtime(dtype=torch.bfloat16, int8=True), marks=needs_vnni),
    ],
    ids=str,
)
def test_a_plain_clip_model_agrees_with_stock_on_every_runtime(tiny_model, photos, runtime):
    encoder = ClipEncoder(tiny_model, runtime)
    assert least_cosine(encoder, photos, stock_vectors(tiny_model, photos)) > 0.995


def test_a_vector_does_not_depend_on_its_batch(real_encoder):
    texts = [f"{number}: {text}" for number in range(9) for text in TEXTS]
    alone = np.concatenate([real_encoder.encode_texts([text]) for text in texts])
    assert (alone * real_encoder.encode_texts(texts)).sum(axis=1).min() > 0.999


def test_a_region_sees_its_own_part_of_the_photo(real_encoder, photos):
    snow, engine = (photo.resize((224, 224)) for photo in photos)
    collage = snow.resize((448, 448))
    collage.paste(engine, (224, 0))
    views, [engine_alone, *_] = real_encoder.encode_photos([collage, engine])
    top_right, bottom_left = (views[3] @ engine_alone, views[7] @ engine_alone)
    assert len(views) == len(VIEWS)
    assert top_right > bottom_left + 0.05
