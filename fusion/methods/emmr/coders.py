"""The three encoder-decoders. Each takes X, and gives a code F and a reconstruction X' like it."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from fusion.methods.emmr.layers import Layout, SelfAttention, normalised


class Coder(nn.Module):
    """All three tensors are (n, length, width)."""

    def encode(self, joined: Tensor) -> Tensor:
        """F alone."""
        code: Tensor = self(joined)[0]
        return code


class Bottleneck(nn.Module):
    """Layers that narrow and widen again. They read all of X, so that one span informs another."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        widths = (layout.length * layout.width, *layout.hidden)
        self.down = nn.Sequential(*_layers(widths))
        self.up = nn.Sequential(*_layers(widths[::-1])[:-1])


class Autoencoder(Coder):
    """`h_i = ReLU(FC(h_(i-1)))`, leaky, with F a linear map of the narrowest layer."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.block = Bottleneck(layout)
        self.code = nn.Linear(layout.hidden[-1], layout.length * layout.width)

    def forward(self, joined: Tensor) -> tuple[Tensor, Tensor]:
        narrow = self.block.down(joined.flatten(1))
        return self.code(narrow).view_as(joined), self.block.up(narrow).view_as(joined)


class MMIN(Coder):
    """Residual autoencoders in a row: `X' = X + sum_i X'_i` and `F = FC([F_1 || ... || F_5])`."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        blocks = [Bottleneck(layout) for _ in range(layout.blocks)]
        self.downs = nn.ModuleList(block.down for block in blocks)
        self.ups = nn.ModuleList(block.up for block in blocks)
        self.code = nn.Linear(layout.blocks * layout.hidden[-1], layout.length * layout.width)

    def forward(self, joined: Tensor) -> tuple[Tensor, Tensor]:
        running, narrows = joined.flatten(1), []
        for down, up in zip(self.downs, self.ups, strict=True):
            narrows.append(down(running))
            running = running + up(narrows[-1])
        return self.code(torch.cat(narrows, dim=1)).view_as(joined), running.view_as(joined)


class Transformer(Coder):
    """`F = FFN(MHA(X, X, X))` and `X' = FFN(MHA(F, F, F))`, with residual connections."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.positions = nn.Parameter(0.3 * torch.randn(layout.length, layout.width))
        self.encoder = nn.Sequential(SelfAttention(layout), _FeedForward(layout.width))
        self.decoder = nn.Sequential(SelfAttention(layout), _FeedForward(layout.width))

    def encode(self, joined: Tensor) -> Tensor:
        code: Tensor = self.encoder(joined + self.positions)
        return code

    def forward(self, joined: Tensor) -> tuple[Tensor, Tensor]:
        code = self.encode(joined)
        return code, self.decoder(code)


class _FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*_layers((width, 2 * width, width))[:-1])

    def forward(self, sequence: Tensor) -> Tensor:
        change: Tensor = self.layers(normalised(sequence))
        return sequence + change


def _layers(widths: Sequence[int]) -> list[nn.Module]:
    """Scaled so that the signal neither fades nor grows much on its way through six of them."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        linear = nn.Linear(inputs, outputs)
        nn.init.normal_(linear.weight, std=inputs**-0.5)
        layers += [linear, nn.LeakyReLU()]
    return layers
