"""The steps between a transformer's products, each compiled by Numba to one pass over memory.

As separate torch operations, they took as long as the products. Arrays are contiguous, with a row
for each token. NumPy has no bf16, so attention's arrays come as the bits of their numbers: uint16
for bf16 and uint32 for fp32.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import float32, int32, uint32
from numpy.typing import NDArray

from fusion.encoders.compiler import compiled
from fusion.reports.arrays import Floats

Bits: TypeAlias = NDArray[np.unsignedinteger[Any]]

ZERO = 128
"""The level that stands for zero, since VNNI wants unsigned inputs."""
_MAGNITUDE = 0x7FFF_FFFF


class Levels(NamedTuple):
    """Tokens in 8 bits, each with its own scale.

    That needs no calibration data, keeps one loud token from drowning the rest, and makes a vector
    independent of the batch that it was in.
    """

    values: NDArray[np.uint8]
    scales: Floats


class Products(NamedTuple):
    """A linear layer's output is `values * scales[:, None] + bias`. Reading may overwrite it."""

    values: Floats
    scales: Floats
    bias: Floats


@compiled
def normalise(tokens: Floats, gain: Floats, shift: Floats, epsilon: float) -> Levels:
    """Layer normalisation."""
    count, width = tokens.shape
    levels, row = _blank(count, width), np.empty(width, float32)
    for token in range(count):
        total, squares = float32(0), float32(0)
        for i in range(width):
            total += tokens[token, i]
        for i in range(width):
            row[i] = tokens[token, i] - total / float32(width)
            squares += row[i] * row[i]
        spread = float32(np.sqrt(squares / width + epsilon))
        for i in range(width):
            row[i] = row[i] / spread * gain[i] + shift[i]
        levels.scales[token] = _quantise(row, levels.values[token])
    return levels


@compiled
def activate(products: Products, linear: float, cubic: float) -> Levels:
    """`x * sigmoid(linear * x + cubic * x**3)`, the form of GELU and of its quick kind."""
    levels = _blank(*products.values.shape)
    for token, scale in enumerate(products.scales):
        row = products.values[token]
        for i in range(len(row)):
            x = row[i] * scale + products.bias[i]
            row[i] = x / (float32(1) + _exp(-x * (float32(linear) + float32(cubic) * x * x)))
        levels.scales[token] = _quantise(row, levels.values[token])
    return levels


@compiled
def add(tokens: Floats, products: Products) -> None:
    """The residual connection, in place."""
    for token, scale in enumerate(products.scales):
        for i in range(len(products.bias)):
            tokens[token, i] += products.values[token, i] * scale + products.bias[i]


@compiled
def split_heads(products: Products, heads: Bits) -> None:
    """Fill `heads`: (queries, keys and values; batch; heads; length; width of a head)."""
    parts, _, count, length, width = heads.shape
    biases = products.bias.reshape(parts, count, width)
    values = products.values.reshape(-1, parts, count, width)
    for token, scale in enumerate(products.scales):
        item, position = divmod(token, length)
        for part, head in np.ndindex(parts, count):
            for i in range(width):
                x = values[token, part, head, i] * scale + biases[part, head, i]
                heads[part, item, head, position, i] = _to_bits(x, heads)


@compiled
def join_heads(heads: Bits) -> Levels:
    """From (batch, heads, length, width of a head)."""
    batch, count, length, width = heads.shape
    levels, row = _blank(batch * length, count * width), np.empty((count, width), float32)
    for token, (item, position) in enumerate(np.ndindex(batch, length)):
        for head in range(count):
            for i in range(width):
                row[head, i] = _from_bits(heads[item, head, position, i], heads)
        levels.scales[token] = _quantise(row.ravel(), levels.values[token])
    return levels


@compiled
def softmax(scores: Bits) -> None:
    """Of each row, in place."""
    powers = np.empty(scores.shape[1], float32)
    for query in range(len(scores)):
        row = scores[query]
        for i in range(len(row)):
            powers[i] = _from_bits(row[i], scores)
        most, total = _largest(powers), float32(0)
        for i in range(len(row)):
            powers[i] = _exp(powers[i] - most)
            total += powers[i]
        for i in range(len(row)):
            row[i] = _to_bits(powers[i] / total, scores)


@compiled
def _blank(count: int, width: int) -> Levels:
    return Levels(np.empty((count, width), np.uint8), np.empty(count, float32))


@compiled
def _quantise(row: Floats, levels: NDArray[np.uint8]) -> float32:
    """Gives the scale. Magnitudes sort as their bits do, which are quicker to compare."""
    bits, largest = row.view(int32), float32(1e-12).view(int32)
    for i in range(len(row)):
        largest = max(largest, int32(bits[i] & _MAGNITUDE))
    scale = int32(largest).view(float32) / float32(127)
    for i in range(len(row)):
        levels[i] = int32(row[i] / scale + float32(ZERO + 0.5))
    return scale


@compiled
def _largest(row: Floats) -> float32:
    """As integers, which compare faster. Their bits sort alike once a negative's are inverted."""
    bits, most = row.view(int32), int32(-(2**31))
    for i in range(len(row)):
        most = max(most, int32(bits[i] ^ bits[i] >> 31 & _MAGNITUDE))
    return int32(most ^ most >> 31 & _MAGNITUDE).view(float32)


@compiled
def _exp(x: float32) -> float32:
    """Within 0.02% from 2**-60 to 2**60, where it stops. The C library's cannot be vectorised."""
    power = min(max(x * float32(np.log2(np.e)), float32(-60)), float32(60))
    whole = np.floor(power)
    rest = power - whole
    cubic = float32(1) + rest * (
        float32(0.69512) + rest * (float32(0.22764) + rest * float32(0.07707))
    )
    return float32(cubic * int32(int32(whole) + 127 << 23).view(float32))


@compiled
def _from_bits(bits: int, array: Bits) -> float32:
    return uint32(uint32(bits) << 32 - 8 * array.itemsize).view(float32)


@compiled
def _to_bits(x: float32, array: Bits) -> uint32:
    dropped = 32 - 8 * array.itemsize
    return uint32(uint32(float32(x).view(uint32) + (1 << dropped >> 1)) >> dropped)
