"""Tiny random models of open_clip's other kinds, on this machine's runtime against stock fp32."""

import json

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from transformers import RobertaConfig

from fusion.encoders.clip import ClipEncoder
from fusion.encoders.identity import CONFIG, WEIGHTS
from fusion.encoders.regions import VIEWS
from fusion.encoders.runtime import processor_runtime

VISION = {"image_size": 32, "patch_size": 8, "width": 32, "head_width": 16, "layers": 2}
TEXT = {"context_length": 16, "width": 32, "heads": 2, "layers": 2}
LAST = TEXT | {"pool_type": "last", "no_causal_mask": True}
TEXTS = ["a helicopter in snow", "", "an engine fire on the runway at night", "x"]


def timm(name, pool, **settings):
    small = {"embed_dim": 32, "depth": 2, "num_heads": 2} | settings
    tower = {"timm_model_name": name, "timm_pool": pool, "timm_proj": "none"}
    return tower | {"image_size": 48, "timm_model_kwargs": small}


SHAPES = {
    "quick GELU and a causal mask": {"quick_gelu": True},
    "SigLIP with a pad mask, at another size": {
        "custom_text": True,
        "vision_cfg": timm("vit_base_patch16_siglip_224", "map", dynamic_img_size=True),
        "text_cfg": LAST | {"use_pad_mask": True},
    },
    "class token": {"vision_cfg": timm("vit_base_patch16_224", "map", img_size=48)},
    "NaFlex": {"vision_cfg": timm("naflexvit_base_patch16_siglip", "map")},
    "ResNet": {"vision_cfg": {"image_size": 32, "layers": [1] * 4, "width": 4, "head_width": 16}},
    "CoCa": {
        "custom_text": True,
        "vision_cfg": VISION
        | {"attentional_pool": True, "attn_pooler_heads": 2, "output_tokens": True},
        "text_cfg": TEXT | {"embed_cls": True, "output_tokens": True},
        "multimodal_cfg": TEXT,
    },
    "RoBERTa": {"text_cfg": {"hf_model_name": "roberta", "hf_pooler_type": "mean_pooler"}},
}


@pytest.fixture
def four_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


def untrained(folder, shape):
    """Saves the model, and gives it with its preprocessing."""
    config = {"embed_dim": 32, "vision_cfg": VISION, "text_cfg": TEXT} | shape
    (folder / CONFIG).write_text(json.dumps({"model_cfg": config}))
    RobertaConfig(
        vocab_size=49408, hidden_size=12, num_hidden_layers=1, intermediate_size=16, pad_token_id=0
    ).save_pretrained(folder / "roberta")
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model, _, preprocess = open_clip.create_model_and_transforms(
            f"local-dir:{folder}", pretrained_text=False, image_resize_mode="squash"
        )
    save_file(model.state_dict(), folder / WEIGHTS)
    return model.eval(), preprocess


@pytest.mark.parametrize("kind", SHAPES)
def test_vectors_agree_with_stock(kind, tmp_path, monkeypatch, four_cores):
    monkeypatch.chdir(tmp_path)
    model, preprocess = untrained(tmp_path, SHAPES[kind])
    noise = np.random.default_rng(0).integers(0, 256, (8, 4, 5, 3), np.uint8)
    photos, texts = [Image.new("RGB", (9, 9)), *map(Image.fromarray, noise)], 3 * TEXTS
    with torch.inference_mode():
        seen = model.encode_image(torch.stack([*map(preprocess, photos)]), normalize=True)
        read = model.encode_text(open_clip.get_tokenizer(f"local-dir:{tmp_path}")(texts))
    encoder = ClipEncoder(tmp_path, processor_runtime())
    views, vectors = encoder.encode_photos(photos), encoder.encode_texts(texts)
    assert torch.cosine_similarity(torch.from_numpy(views[:, 0]), seen).min() > 0.995
    assert torch.cosine_similarity(torch.from_numpy(vectors), read).min() > 0.995
    assert views.shape[1] == (len(VIEWS) if "SigLIP" in kind else 1)
    assert encoder.encode_texts([]).shape == (0, 32)
