"""The recurrent residual fusion network: two branches that map two modalities into one space.

Liu, Guo, Bakker and Lew, "Learning a Recurrent Residual Fusion Network for Multimodal Matching",
ICCV 2017, as used in HG-RRF (Wang, Bai and Lu). `fusion.methods.matching` trains it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from fusion.methods.hardware import seeded

ROWS_AT_ONCE = 4096
OPEN = 1.5
"""The starting bias before a ReLU, in standard deviations: 93% of values pass."""
SMALL = 0.1
"""The starting size of a recurrent pass, beside a state of size 1."""


@dataclass(frozen=True)
class Layout:
    """The shape of one branch. The defaults are the paper's."""

    inputs: int
    first: int = 2048
    hidden: int = 512
    outputs: int = 512
    dropout: float = 0.5
    passes: int = 4
    """Passes through the third layer (T + 1). With 0 it is an ordinary layer: the baseline."""
    residual: bool = False
    """Whether the four layers only correct the input, starting from no correction."""

    def __post_init__(self) -> None:
        if self.residual and self.inputs != self.outputs:
            raise ValueError(
                f"A residual branch keeps its width: {self.inputs} inputs, {self.outputs} outputs."
            )

    @classmethod
    def identity(cls, width: int, hidden: int = 256, dropout: float = 0.1) -> Self:
        """A branch for vectors that already share a space, which it leaves alone until trained."""
        return cls(width, hidden, hidden, width, dropout, residual=True)


class RecurrentResidualFusion(nn.Module):
    """One layer applied again and again, with a learned sum of every pass as the result.

        h_t = h_(t-1) + ReLU(BN_t(W h_(t-1) + c))        out = ReLU(BN(sum_t w_t h_t + b))

    W is shared; each pass has its own normalisation. Shapes: (n, width) to (n, width).
    """

    def __init__(self, width: int, passes: int) -> None:
        super().__init__()
        self.shared = nn.Linear(width, width)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(passes))
        self.weights = nn.Parameter(torch.full((passes,), 1 / passes))
        self.bias = nn.Parameter(torch.zeros(1))
        self.fused_norm = nn.BatchNorm1d(1)

    def forward(self, state: Tensor) -> Tensor:
        fused: Tensor = self.bias
        for weight, norm in zip(self.weights, self.norms, strict=True):
            state = state + norm(self.shared(state)).relu()
            fused = fused + weight * state
        return torch.relu(self.fused_norm(fused.unsqueeze(1))).squeeze(1)


class Branch(nn.Module):
    """Four layers from (n, inputs), of which only the direction counts, to unit (n, outputs).

    >>> vectors = np.array([[3.0, 4.0]])
    >>> Branch(Layout.identity(2)).embed(vectors).round(6)
    array([[0.6, 0.8]], dtype=float32)
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout
        hidden = layout.hidden
        self.first = nn.Sequential(
            nn.BatchNorm1d(layout.inputs),
            nn.Linear(layout.inputs, layout.first),
            nn.ReLU(),
            nn.Dropout(layout.dropout),
        )
        self.second = _plain_layer(layout.first, hidden)
        self.third = (
            RecurrentResidualFusion(hidden, layout.passes)
            if layout.passes
            else _plain_layer(hidden, hidden)
        )
        last = nn.Linear(hidden, layout.outputs)
        self.fourth = nn.Sequential(last)
        if layout.residual:
            nn.init.zeros_(last.weight)
            nn.init.zeros_(last.bias)
        else:
            self.fourth.append(nn.BatchNorm1d(layout.outputs))
            self._start_near_a_rotation()

    @torch.no_grad()
    def _start_near_a_rotation(self) -> None:
        """Keep the input's geometry: four random layers lose it, and few pairs cannot restore it.

        The first layer's units come in opposite pairs, as ReLU(z) - ReLU(-z) = z. The later ReLUs
        start mostly open, and the recurrent passes start small.
        """
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight)
                nn.init.zeros_(layer.bias)
        half = self.layout.first // 2
        for units in (
            self.first.get_parameter("1.weight"),
            self.second.get_parameter("0.weight").T,
        ):
            units[half : 2 * half] = -units[:half]
        for stage in (self.second, self.third):
            *passes, last = (m for m in stage.modules() if isinstance(m, nn.BatchNorm1d))
            last.bias.fill_(OPEN)
            for norm in passes:
                norm.weight.fill_(SMALL)

    def forward(self, vectors: Tensor) -> Tensor:
        # Entries of about 1, so that one learning rate suits any width and any encoder.
        vectors = normalize(vectors) * self.layout.inputs**0.5
        output = self.fourth(self.third(self.second(self.first(vectors)))).float()
        return normalize(vectors + output if self.layout.residual else output)

    @torch.inference_mode()
    def embed(self, vectors: NDArray[np.floating]) -> NDArray[np.float32]:
        """Map rows into the shared space, each regardless of the others."""
        if vectors.ndim != 2 or vectors.shape[1] != self.layout.inputs:
            raise ValueError(f"Expected rows of {self.layout.inputs}, got shape {vectors.shape}.")
        if self.training:
            self.eval()
        device = next(self.parameters()).device
        embedded = np.empty((len(vectors), self.layout.outputs), np.float32)
        for start in range(0, len(vectors), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            batch = torch.tensor(vectors[rows], dtype=torch.float32, device=device)
            embedded[rows] = self(batch).cpu().numpy()
        return embedded


class RRFNet(nn.Module):
    """An image branch and a text branch, whose outputs are compared by cosine.

    >>> network = RRFNet(image=Layout(20), text=Layout(60))
    >>> network.text.embed(np.ones((3, 60))).shape
    (3, 512)
    """

    def __init__(self, image: Layout, text: Layout, seed: int = 0) -> None:
        super().__init__()
        if image.outputs != text.outputs:
            raise ValueError(f"The branches end in {image.outputs} and {text.outputs} numbers.")
        with seeded(seed):
            self.image = Branch(image)
            self.text = Branch(text)

    def forward(self, images: Tensor, texts: Tensor) -> tuple[Tensor, Tensor]:
        return self.image(images), self.text(texts)


def _plain_layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU())
