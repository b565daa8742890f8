"""The compiled steps against torch's, and 8-bit blocks against the blocks that they replace."""

import numpy as np
import pytest
import torch
from open_clip.transformer import QuickGELU, ResidualAttentionBlock
from timm.layers import GluMlp
from timm.models.vision_transformer import Block
from torch import nn

from fusion.encoders import kernels
from fusion.encoders.int8 import Int8Blocks
from fusion.encoders.runtime import processor_runtime

needs_vnni = pytest.mark.skipif(not processor_runtime().int8, reason="this processor has no VNNI")
WIDTH, LENGTH = 48, 7


def bare_norm(width, **_):
    return nn.LayerNorm(width, elementwise_affine=False)


USUAL = {
    "timm": lambda: Block(WIDTH, 4, qkv_bias=True),
    "timm without a bias": lambda: Block(WIDTH, 2),
    "timm with bare norms": lambda: Block(WIDTH, 2, norm_layer=bare_norm),
    "open_clip": lambda: ResidualAttentionBlock(WIDTH, 3),
    "quick GELU": lambda: ResidualAttentionBlock(WIDTH, 3, act_layer=QuickGELU),
}


@pytest.fixture(autouse=True)
def seeded_inference():
    with torch.random.fork_rng([]), torch.no_grad():
        torch.manual_seed(0)
        yield


def loud_and_quiet(width):
    return torch.randn(6, width) * torch.tensor([0, 1e-3, 1, 10, 100, 1e4])[:, None]


def assert_within_a_level(levels, expected):
    step = expected.abs().amax(1, keepdim=True) / 127
    found = (levels.values.astype(int) - kernels.ZERO) * levels.scales[:, None]
    assert (np.abs(found - expected.numpy()) <= 0.55 * step.numpy() + 1e-9).all()


@pytest.mark.parametrize("width", [5, 67])
def test_normalising_and_activating_lose_only_the_rounding(width):
    tokens, (gain, shift) = loud_and_quiet(width), torch.randn(2, width)
    normalised = kernels.normalise(tokens.numpy(), gain.numpy(), shift.numpy(), 1e-6)
    assert_within_a_level(normalised, nn.functional.layer_norm(tokens, [width], gain, shift, 1e-6))
    products = kernels.Products(tokens.numpy().copy(), np.full(6, 2, np.float32), shift.numpy())
    assert_within_a_level(kernels.activate(products, 1.702, 0.0), QuickGELU()(2 * tokens + shift))


@pytest.mark.parametrize(
    ("dtype", "bits", "error"),
    [(torch.float32, torch.uint32, 3e-4), (torch.bfloat16, torch.uint16, 5e-3)],
)
@pytest.mark.parametrize("offset", [-500, 0, 500])
def test_softmax_is_torchs(dtype, bits, error, offset):
    scores = (loud_and_quiet(67) + offset).to(dtype)
    expected = scores.float().softmax(1)
    kernels.softmax(scores.view(bits).numpy())
    torch.testing.assert_close(scores.float(), expected, rtol=error, atol=1e-12)


@needs_vnni
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", USUAL)
@pytest.mark.parametrize("read", [slice(None), slice(-1, None)])
def test_blocks_change_tokens_as_their_originals_do(kind, dtype, read):
    blocks = [USUAL[kind]().eval() for _ in range(2)]
    for parameter in nn.ModuleList(blocks).parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    mask = torch.full((LENGTH, LENGTH), -torch.inf).triu(1)
    expected = tokens = torch.randn(3, LENGTH, WIDTH)
    for block in blocks:
        expected = block(expected, attn_mask=mask)
    found = Int8Blocks.of(blocks, dtype, read)(tokens, mask.to(dtype))
    assert (found - expected[:, read]).norm() < 0.04 * (expected - tokens)[:, read].norm()


@needs_vnni
@pytest.mark.parametrize(
    "unusual",
    [
        lambda: Block(WIDTH, 4, qk_norm=True),
        lambda: Block(WIDTH, 4, init_values=0.1),
        lambda: Block(WIDTH, 4, act_layer=nn.SiLU),
        lambda: Block(WIDTH, 4, mlp_layer=GluMlp),
        lambda: ResidualAttentionBlock(WIDTH, 4, is_cross_attention=True),
        lambda: nn.TransformerEncoderLayer(WIDTH, 4),
    ],
)
def test_blocks_with_any_other_layer_are_left_alone(unusual):
    assert Int8Blocks.of([USUAL["timm"](), unusual()], torch.float32, slice(None)) is None
