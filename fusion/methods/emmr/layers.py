"""From each modality's features to one sequence in the common space, and from there to a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import ceil

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm


@dataclass(frozen=True)
class Layout:
    """The sizes of the networks. The paper has a width of 300 and hidden layers of 256, 128, 64."""

    features: tuple[int, ...]
    """The length of each modality's vectors."""
    classes: int
    width: int = 48
    tokens: int = 2
    """The length of each modality's span in the joined sequence."""
    heads: int = 4
    hidden: tuple[int, ...] = (96, 80, 64)
    """An autoencoder's layers down to its bottleneck."""
    blocks: int = 5
    """The autoencoders of MMIN."""
    dropout: float = 0.1

    def __post_init__(self) -> None:
        if len(self.features) < 2:
            raise ValueError(f"Imputing takes two modalities or more, not {len(self.features)}.")

    @property
    def length(self) -> int:
        """The length of the joined sequence."""
        return len(self.features) * self.tokens


class SelfAttention(nn.Module):
    """`x + MHA(x, x, x)` on (n, length, width).

    Written out, because on sequences this short `nn.MultiheadAttention` is slower.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.heads = layout.heads
        self.project = nn.Linear(layout.width, 3 * layout.width)
        self.mix = nn.Linear(layout.width, layout.width)

    def forward(self, sequence: Tensor) -> Tensor:
        projected = self.project(normalised(sequence)).unflatten(2, (3, self.heads, -1))
        with torch.autocast(sequence.device.type, enabled=False):
            query, key, value = projected.float().permute(2, 0, 3, 1, 4)
            attention = (key @ query.mT / key.shape[-1] ** 0.5).softmax(-2).mT
            attended = (attention @ value).transpose(1, 2).flatten(2)
        mixed: Tensor = self.mix(attended)
        return sequence + mixed


class CommonSpace(nn.Module):
    """Self-attention within each modality, then a projection shared with each of the others.

    From one (n, steps, features) for each modality to X, (n, length, width). No modality's span
    depends on another modality.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        count, width = len(layout.features), layout.width
        self.embed = nn.ModuleList(nn.Linear(f, layout.tokens * width) for f in layout.features)
        self.attend = nn.ModuleList(SelfAttention(layout) for _ in layout.features)
        self.dropout = nn.Dropout(layout.dropout)
        pairs = list(combinations(range(count), 2))
        self.pairs_of = [[p for p, pair in enumerate(pairs) if m in pair] for m in range(count)]
        shared = torch.randn(len(pairs), ceil(width / (count - 1)), width) / width**0.5
        self.shared = nn.Parameter(shared)

    def forward(self, modalities: Sequence[Tensor]) -> Tensor:
        tokens, width = self.layout.tokens, self.layout.width
        spans = []
        for m, steps in enumerate(modalities):
            sequence = self.embed[m](steps).reshape(len(steps), -1, width)
            attended = self.attend[m](sequence).unflatten(1, (-1, tokens)).mean(1)
            spans.append(attended @ self.shared[self.pairs_of[m]].flatten(0, 1)[:width].T)
        joined: Tensor = self.dropout(normalised(torch.cat(spans, dim=1).float()))
        return joined


class Pooling(nn.Module):
    """(n, length, width) to (n, width), by a softmax over time of `r . (U h * sigmoid(M h))`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GLU(), nn.Linear(width, 1, bias=False)
        )

    def forward(self, sequence: Tensor) -> Tensor:
        weights: Tensor = self.score(sequence).float().softmax(1)
        return (weights * sequence).sum(1)


class Teacher(nn.Module):
    """A classifier of complete samples: `softmax(FC([E_1 || ... || E_m]))`."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.common = CommonSpace(layout)
        self.head = nn.Linear(layout.length * layout.width, layout.classes)

    def forward(self, modalities: Sequence[Tensor]) -> Tensor:
        logits: Tensor = self.head(self.common(modalities).flatten(1))
        return logits


def normalised(sequence: Tensor) -> Tensor:
    return layer_norm(sequence, sequence.shape[-1:])
