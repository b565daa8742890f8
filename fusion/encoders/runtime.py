"""The fastest arithmetic that this machine has for a transformer.

A GPU runs it in half precision. A processor with VNNI multiplies in 8-bit integers, and one with
bf16 keeps the rest in that. Any other runs plain fp32, since emulating either is slower.
"""

from dataclasses import dataclass
from functools import cache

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
            _quantise_blocks(tower, self.dtype)
        for name, part in tower.named_modules():
            # On a processor open_clip's word table stays in its file: it is half of the model.
            if self.on_gpu or not name.endswith("token_embedding"):
                part._apply(self.convert, recurse=False)
        if self.dtype is torch.bfloat16:
            _suit_bf16_kernels(tower)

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


def _quantise_blocks(tower: nn.Module, dtype: torch.dtype) -> None:
    """Embeddings and heads are cheap, and stay as they are."""
    from open_clip.transformer import TextTransformer, Transformer
    from timm.models import VisionTransformer

    from fusion.encoders.int8 import Int8Blocks

    texts = [part for part in tower.modules() if isinstance(part, TextTransformer)]
    keeping_last = [text.transformer for text in texts if text.pool_type == "last"]
    for part in list(tower.modules()):
        if isinstance(part, Transformer | VisionTransformer):
            blocks = part.resblocks if isinstance(part, Transformer) else part.blocks
            read = slice(-1 if part in keeping_last else 0, None)
            if converted := Int8Blocks.of(blocks, dtype, read):
                del blocks[:]
                blocks.append(converted)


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
