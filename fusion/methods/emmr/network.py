"""Recover what is absent three ways, check whether it was key, and decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fusion.methods.emmr.coders import MMIN, Autoencoder, Coder, Transformer
from fusion.methods.emmr.layers import CommonSpace, Layout, Pooling
from fusion.methods.emmr.linear import LinearStart
from fusion.methods.hardware import seeded

NETWORKS = ("autoencoder", "mmin", "transformer")
SOURCES = (*NETWORKS, "ensemble")
BACKBONE = NETWORKS.index("transformer")
ROWS_AT_ONCE = 1024
_GAIN_PACE = 4.0
"""Gains have further to go than weights, in as few steps."""


class Opinion(NamedTuple):
    """What one network makes of a batch. Set m lacks modality m, and the last set has them all."""

    code: Tensor
    reconstruction: Tensor
    logits: Tensor
    """(n, sets, classes)"""
    summary: Tensor
    """(n, width): the sets that lack a modality, weighted by how sure their heads are."""
    imputed: Tensor
    """(n, all features)"""


class Outcome(NamedTuple):
    """A batch's way through the whole model."""

    joined: Tensor
    """X, before any span was masked."""
    opinions: list[Opinion]
    logits: Tensor
    """The ensemble's."""
    imputed: Tensor
    """(n, sources, all features)"""


@dataclass(frozen=True)
class Prediction:
    """A row for each sample. Sources are in the order of `SOURCES`."""

    probabilities: NDArray[np.float32]
    """(n, classes): the ensemble's where a key modality is missing, and else the backbone's."""
    by_source: NDArray[np.float32]
    """(n, sources, classes)"""
    key: NDArray[np.bool_]
    """(n, modalities): it is absent, and recovering it changed the backbone's class."""
    influence: NDArray[np.float32]
    """(n, modalities): the probability that moves between classes when it is left out."""
    imputed: list[NDArray[np.float32]]
    """(n, sources, features) for each modality. It means something where that one is absent."""


class Member(nn.Module):
    """An encoder-decoder with its pooling, its class heads and its read-out of features."""

    kept: Tensor

    def __init__(self, coder: Coder, layout: Layout) -> None:
        super().__init__()
        count, span = len(layout.features), layout.tokens * layout.width
        self.coder = coder
        self.pool = Pooling(layout.width)
        self.heads = nn.Parameter(0.05 * torch.randn(count + 1, layout.width, layout.classes))
        self.biases = nn.Parameter(torch.zeros(count + 1, layout.classes))
        self.read = nn.ModuleList(nn.Linear(span, features) for features in layout.features)
        for parameter in self.read.parameters():
            nn.init.zeros_(parameter)
        self.gain = nn.Parameter(torch.zeros(sum(layout.features)))
        kept = _spans(torch.eye(count + 1, count) == 0, layout.tokens)
        self.register_buffer("kept", kept, persistent=False)

    def forward(self, joined: Tensor, present: Tensor, blank: Tensor, start: Tensor) -> Opinion:
        code, reconstruction = self.coder(joined.where(present, blank))
        recovered = joined.where(present, reconstruction)
        sets = recovered[:, None].where(self.kept, blank)
        pooled = self.pool(self.coder.encode(sets.flatten(0, 1))).unflatten(0, sets.shape[:2])
        logits = (pooled[..., None] * self.heads).sum(2) + self.biases
        sureness = logits[:, :-1].amax(2, keepdim=True).softmax(1)
        spans = reconstruction.flatten(1).chunk(len(self.read), dim=1)
        change = torch.cat([read(span) for read, span in zip(self.read, spans, strict=True)], 1)
        summary = (sureness * pooled[:, :-1]).sum(1)
        imputed = start * (_GAIN_PACE * self.gain).exp() + change
        return Opinion(code, reconstruction, logits, summary, imputed)


class EMMR(nn.Module):
    """Classifies samples that lack some modalities, and imputes those.

    A modality is (n, features) or a sequence (n, steps, features), centred, with entries of
    about 1. For a sequence, the mean over its steps is imputed. `train` fits the model.
    """

    def __init__(self, layout: Layout, seed: int = 0) -> None:
        super().__init__()
        self.layout = layout
        with seeded(seed):
            self.common = CommonSpace(layout)
            coders = (Autoencoder(layout), MMIN(layout), Transformer(layout))
            self.members = nn.ModuleList(Member(coder, layout) for coder in coders)
            self.vote = nn.Linear(layout.width, 1, bias=False)
            self.head = nn.Linear(layout.width, layout.classes)
        self.blank = nn.Parameter(torch.zeros(layout.length, layout.width))
        self.start = LinearStart(layout.features)
        self.eval()

    def forward(self, modalities: Sequence[Tensor], present: Tensor) -> Outcome:
        joined, spans = self.common(modalities), _spans(present, self.layout.tokens)
        start = self.start(side_by_side(modalities), present)
        opinions = [member(joined, spans, self.blank, start) for member in self.members]
        summaries = torch.stack([opinion.summary for opinion in opinions], dim=1).tanh()
        logits = self.head((self.vote(summaries).softmax(1) * summaries).sum(1))
        imputed = [opinion.imputed for opinion in opinions]
        imputed.append(torch.stack(imputed).mean(0))
        return Outcome(joined, opinions, logits.float(), torch.stack(imputed, dim=1))

    @torch.inference_mode()
    def predict(
        self, modalities: Sequence[NDArray[np.floating]], present: NDArray[np.bool_]
    ) -> Prediction:
        """Each row by itself. `present` is (n, modalities), and what it leaves out is not read."""
        check_shapes(self.layout, modalities, len(present))
        if present.shape[1:] != (len(modalities),) or not present.any(axis=1).all():
            raise ValueError(f"Each row must mark one or more of {len(modalities)} as present.")
        if self.training:
            self.eval()
        device = self.blank.device
        parts = []
        for first in range(0, len(present), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            mask = torch.tensor(present[rows], device=device)
            batch = [
                as_sequences(values[rows], device).where(mask[:, m, None, None], 0)
                for m, values in enumerate(modalities)
            ]
            parts.append(_decide(self(batch, mask), mask))
        decided, by_source, key, influence, imputed = (
            torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True)
        )
        split = np.split(imputed, np.cumsum(self.layout.features)[:-1], axis=2)
        return Prediction(decided, by_source, key, influence, split)


def as_sequences(values: NDArray[np.floating], device: torch.device) -> Tensor:
    """(n, steps, features), where a plain vector is one step."""
    tensor = torch.tensor(values, dtype=torch.float32, device=device)
    return tensor[:, None] if tensor.ndim == 2 else tensor


def side_by_side(modalities: Sequence[Tensor]) -> Tensor:
    """(n, all features): each modality's mean over its steps."""
    return torch.cat([steps.mean(1) for steps in modalities], dim=1)


def check_shapes(layout: Layout, modalities: Sequence[NDArray[np.floating]], rows: int) -> None:
    found = [(len(values), values.shape[-1]) for values in modalities]
    if not rows or found != [(rows, features) for features in layout.features]:
        raise ValueError(f"Expected {rows} > 0 rows of {layout.features} features, got {found}.")


def _spans(present: Tensor, tokens: int) -> Tensor:
    return present.repeat_interleave(tokens, dim=1)[..., None]


def _decide(outcome: Outcome, present: Tensor) -> tuple[Tensor, ...]:
    backbone = outcome.opinions[BACKBONE].logits.softmax(2)
    without, whole = backbone[:, :-1], backbone[:, -1:]
    key = ~present & (without.argmax(2) != whole.argmax(2))
    logits = [*(opinion.logits[:, -1] for opinion in outcome.opinions), outcome.logits]
    by_source = torch.stack(logits, dim=1).softmax(2)
    decided = by_source[:, -1].where(key.any(1, keepdim=True), by_source[:, BACKBONE])
    return decided, by_source, key, (without - whole).abs().sum(2) / 2, outcome.imputed
