"""The fastest arithmetic that this machine has for a transformer.

A GPU runs it in half precision. A processor with VNNI multiplies in 8-bit integers, and one with
bf16 keeps the rest in that. Any other runs plain fp32, since emulating either is slower.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, cast

import torch
from torch import Tensor, nn

from fusion.devices import gpu


@dataclass(frozen=True)
class Runtime:
    """Where a model runs, and in which number formats."""

    device: str = "cpu"
    dtype: torch.dtype = torch.float32
    int8: bool = False

    def __str__(self) -> str:
        return f"{self.device}, {self.formats}"

    @property
    def formats(self) -> str:
        """Such as "int8 and bfloat16"."""
        return "int8 and " * self.int8 + str(self.dtype).removeprefix("torch.")

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    def prepare(self, tower: nn.Module) -> None:
        """Convert a model, or a part of one, in place."""
        if self.int8:
            _quantise_blocks(tower)
        # On a processor the word table stays in its mapped file: it is half of the model.
        parts = [m for m in tower.modules() if not isinstance(m, nn.Embedding)]
        for part in tower.modules() if self.on_gpu else parts:
            part._apply(self.convert, recurse=False)
        if self.dtype is torch.bfloat16:
            _suit_bf16_kernels(tower)
        _skip_unread_tokens(tower)

    def convert(self, tensor: Tensor) -> Tensor:
        """A weight or an input, as a prepared model needs it."""
        return tensor.to(self.device, self.dtype if tensor.is_floating_point() else None)


def best_runtime() -> Runtime:
    """The runtime for this machine."""
    return Runtime("cuda", torch.float16) if gpu.serves("encoder") else processor_runtime()


@cache
def processor_runtime() -> Runtime:
    """The runtime for this machine without its GPU."""
    has = torch.cpu.get_capabilities().get
    return Runtime(
        dtype=torch.bfloat16 if has("avx512_bf16") else torch.float32,
        int8=bool(has("avx512_vnni") or has("avx_vnni")) and torch.backends.mkldnn.is_available(),
    )


class Int8Weight:
    """Stands in for the weight of `torch.nn.functional.linear`, and multiplies in 8 bits.

    Each output channel has its own scale, and so has each token, found as it passes. That needs no
    calibration data, keeps one loud token from drowning the rest, and makes a vector independent
    of the batch that it was in.
    """

    def __init__(self, weight: Tensor) -> None:
        weight = weight.detach().float()
        self.scales = weight.abs().amax(1).clamp_(min=1e-12) / 127
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        levels = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any, kwargs: Any = None) -> Any:
        if function is not nn.functional.linear:
            return NotImplemented
        inputs, weight, bias = args
        return weight.multiply(inputs, bias)

    def multiply(self, inputs: Tensor, bias: Tensor | None) -> Tensor:
        """`inputs @ weight.T + bias`."""
        # 126, not 127: bf16 rounding may carry the largest value one level up.
        scales = _largest(inputs).clamp_(min=1e-12) / 126
        levels = (inputs / scales).round_().to(torch.int8)
        unsigned = levels.view(torch.uint8).bitwise_xor_(128)  # adds 128: VNNI wants unsigned
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 128, self.packed, self.scales, self.zero_points,
            None, 1.0, 0, inputs.dtype, "none", [], "",
        )  # fmt: skip
        if bias is None:
            return products.mul_(scales)
        return torch.addcmul(bias, products, scales, out=products)


def _largest(inputs: Tensor) -> Tensor:
    """Each token's largest magnitude. Their bits sort alike as integers, which compare faster."""
    bits = inputs.abs().view(torch.int16 if inputs.itemsize == 2 else torch.int32)
    return bits.amax(-1, keepdim=True).view(inputs.dtype)


def _quantise_blocks(tower: nn.Module) -> None:
    """Swap the matrices inside transformer blocks. Embeddings and heads are cheap, and stay."""
    from open_clip.transformer import Attention, ResidualAttentionBlock
    from timm.models.vision_transformer import Block

    blocks = [m for m in tower.modules() if isinstance(m, Block | ResidualAttentionBlock)]
    for layer in (layer for block in blocks for layer in block.modules()):
        if isinstance(layer, nn.Linear):
            _replace(layer, "weight", Int8Weight(layer.weight))
        elif isinstance(layer, Attention) and layer.in_proj_weight is not None:
            for name, weight in zip("qkv", layer.in_proj_weight.chunk(3), strict=True):
                _replace(layer, f"{name}_proj_weight", Int8Weight(weight))
            layer.in_proj_weight = None
    for block in blocks:
        # open_clip asks a block for its dtype, which it would read off a weight.
        _replace(block, "get_weight_dtype", lambda block=block: next(block.parameters()).dtype)


def _skip_unread_tokens(tower: nn.Module) -> None:
    """A text tower that keeps only its last token need work out no other in its last block."""
    from open_clip.transformer import ResidualAttentionBlock, TextTransformer

    for text in tower.modules():
        if isinstance(text, TextTransformer) and text.pool_type == "last":
            block = text.transformer.resblocks[-1]
            is_masked = text.attn_mask is not None or text.use_pad_mask or text.cls_emb is not None
            if isinstance(block, ResidualAttentionBlock) and not is_masked:
                _replace(block, "forward", partial(_last_token, block))


def _last_token(block: Any, tokens: Tensor, attn_mask: None) -> Tensor:
    normed = block.ln_1(tokens)
    last = tokens[:, -1:] + block.ls_1(block.attn(normed[:, -1:].contiguous(), normed, normed))
    return cast(Tensor, last + block.ls_2(block.mlp(block.ln_2(last))))


def _replace(module: nn.Module, name: str, value: object) -> None:
    module._parameters.pop(name, None)
    setattr(module, name, value)


def _suit_bf16_kernels(tower: nn.Module) -> None:
    """On a processor, plain products beat torch's fused attention at these lengths."""
    for name, module in tower.named_modules():
        if isinstance(module, nn.GELU):  # the exact form has a fast kernel, and is within 0.0005
            module.approximate = "none"
        for switch in ("fused_attn", "use_sdpa"):
            if hasattr(module, switch):
                setattr(module, switch, False)
        if name.endswith("trunk.patch_embed"):  # its transposed output slows every later sum
            module.register_forward_hook(lambda _module, _inputs, tokens: tokens.contiguous())
