"""A transformer's blocks with their products in 8 bits, by oneDNN. Attention's stay floating."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import torch
from open_clip.transformer import ResidualAttentionBlock
from timm.layers.attention import Attention
from timm.layers.mlp import Mlp
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from fusion.encoders import kernels
from fusion.encoders.kernels import Bits, Levels, Products
from fusion.reports.arrays import Floats

_GELU = (1.5957691, 0.0713548)
_ACTIVATIONS = {"GELU": _GELU, "GELUTanh": _GELU, "QuickGELU": (1.702, 0.0)}
"""By class name, the factors of `kernels.activate`. The exact GELU is within 0.0005 of these."""


class _Linear:
    """Each output channel has its own scale."""

    def __init__(self, weight: Tensor, bias: Tensor | None, factors: Tensor | float = 1.0) -> None:
        """The outputs are multiplied by `factors`."""
        weight = weight.float()
        scales = weight.abs().amax(1).clamp_(min=1e-12) / 127
        levels = (weight / scales[:, None]).round_().to(torch.int8)
        zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, None), scales * factors, zero_points
        self._bias = _floats((zero_points if bias is None else bias) * factors)

    def __call__(self, tokens: Levels) -> Products:
        products = torch.ops.onednn.qlinear_pointwise(
            torch.from_numpy(tokens.values), 1.0, kernels.ZERO, *self._weight,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return Products(products.numpy(), tokens.scales, self._bias)


class _Norm(NamedTuple):
    gain: Floats
    shift: Floats
    epsilon: float

    @classmethod
    def of(cls, layer: nn.LayerNorm) -> Self:
        gain = torch.ones(layer.normalized_shape) if layer.weight is None else layer.weight
        shift = torch.zeros_like(gain) if layer.bias is None else layer.bias
        return cls(_floats(gain), _floats(shift), layer.eps)


@dataclass(frozen=True)
class _Block:
    """`x += mix(attention(project(norm(x))))`, then `x += narrow(activation(widen(norm(x))))`."""

    heads: int
    first_norm: _Norm
    project: _Linear
    mix: _Linear
    second_norm: _Norm
    widen: _Linear
    activation: tuple[float, float]
    narrow: _Linear

    @classmethod
    def of(cls, block: Any) -> Self | None:
        """From timm's or open_clip's block, unless it has any other layers than these."""
        is_timm = type(block) is Block and (type(block.attn), type(block.mlp)) == (Attention, Mlp)
        if not (is_timm or type(block) is ResidualAttentionBlock):
            return None
        leaves = (layer for layer in block.modules() if not any(layer.children()))
        layers = [layer for layer in leaves if not isinstance(layer, nn.Identity | nn.Dropout)]
        attention = block.attn
        if is_timm:
            layers.remove(attention.qkv)
            weight, bias = attention.qkv.weight, attention.qkv.bias
        else:
            weight, bias = attention.in_proj_weight, attention.in_proj_bias
        match layers:
            case [nn.LayerNorm() as first, mix, nn.LayerNorm() as second, widen, act, narrow] if (
                type(act).__name__ in _ACTIVATIONS
            ):
                factors = torch.tensor([attention.scale, 1, 1]).repeat_interleave(len(weight) // 3)
                return cls(
                    attention.num_heads,
                    _Norm.of(first),
                    _Linear(weight, bias, factors),
                    _Linear(mix.weight, mix.bias),
                    _Norm.of(second),
                    _Linear(widen.weight, widen.bias),
                    _ACTIVATIONS[type(act).__name__],
                    _Linear(narrow.weight, narrow.bias),
                )
        return None

    def __call__(
        self, tokens: Tensor, mask: Tensor | None, dtype: torch.dtype, wanted: slice
    ) -> Tensor:
        """The `wanted` positions of (batch, length, width) `tokens`, which it may overwrite."""
        projected = self.project(kernels.normalise(_rows(tokens), *self.first_norm))
        batch, length, _ = tokens.shape
        width = len(projected.bias) // (3 * self.heads)
        heads = torch.empty(3, batch, self.heads, length, width, dtype=dtype)
        kernels.split_heads(projected, _bits(heads))
        queries, keys, values = heads.flatten(1, 2)
        scores = queries[:, wanted] @ keys.mT
        if mask is not None:  # the kernels assume finite numbers
            scores += mask[..., wanted, :].clamp(min=-1e30)
        kernels.softmax(_bits(scores.flatten(0, 1)))
        attended = kernels.join_heads(_bits((scores @ values).unflatten(0, (batch, -1))))

        rows = _rows(tokens := tokens[:, wanted].contiguous())
        kernels.add(rows, self.mix(attended))
        widened = self.widen(kernels.normalise(rows, *self.second_norm))
        kernels.add(rows, self.narrow(kernels.activate(widened, *self.activation)))
        return tokens


class Int8Blocks(nn.Module):
    """Stands in for all of a transformer's blocks, in timm's list or in open_clip's."""

    def __init__(self, blocks: list[_Block], dtype: torch.dtype, read: slice) -> None:
        super().__init__()
        self._blocks, self._dtype, self._read = blocks, dtype, read

    @classmethod
    def of(cls, blocks: Iterable[nn.Module], dtype: torch.dtype, read: slice) -> Self | None:
        """If they are of the usual kind. Only the positions to be `read` come out of the last."""
        converted = [_Block.of(block) for block in blocks]
        usual = [block for block in converted if block]
        return cls(usual, dtype, read) if usual == converted else None

    def get_weight_dtype(self) -> torch.dtype:
        """open_clip asks this of a block."""
        return self._dtype

    def forward(self, tokens: Tensor, attn_mask: Tensor | None = None) -> Tensor:
        """The mask is added to the attention's scores."""
        tokens = tokens.to(torch.float32, copy=True, memory_format=torch.contiguous_format)
        for block in self._blocks:
            wanted = self._read if block is self._blocks[-1] else slice(None)
            tokens = block(tokens, attn_mask, self._dtype, wanted)
        return tokens.to(self._dtype)


def _floats(tensor: Tensor) -> Floats:
    """A copy, which lets go of the model's mapped file."""
    return tensor.to(torch.float32, copy=True).numpy()


def _rows(tokens: Tensor) -> Floats:
    return tokens.flatten(0, 1).numpy()


def _bits(tensor: Tensor) -> Bits:
    return tensor.view(torch.uint16 if tensor.itemsize == 2 else torch.uint32).numpy()
