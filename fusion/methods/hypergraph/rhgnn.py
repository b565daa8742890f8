"""R-HGNN and R-HGNN+: propagated features, plus each node's own under a learned weight.

    a_i      = sigmoid(x_i . s + c)
    logits_i = (p_i / |p_i| + reach * a_i * x_i) Theta + b        where P = A^L X

Lu and Han (2023), Experimental Technology and Management 40(4), 33-39. Rows of X are expected at
about unit length. Propagation has no parameters, so it is done once and training sees only the
labelled rows. The operator that made P decides which of the two methods this is.
"""

from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.special import expit
from torch.nn.functional import cross_entropy

from fusion.methods.hardware import best_device, falls_back
from fusion.reports.arrays import Floats, Integers, unit

_STEPS = 60
_GATE_DECAY = 1.0
_LEVEL_DECAY = 0.05
_BIAS_DECAY = 0.01


class Terms(NamedTuple):
    """What the logits (nodes, classes) are the sum of, and each node's weight a."""

    neighbours: Floats
    own: Floats
    bias: Floats
    weights: Floats

    @property
    def logits(self) -> Floats:
        return self.neighbours + self.own + self.bias


@dataclass(frozen=True)
class RHGNN:
    """Theta (width, classes), b, s, c and the reach. A reach of zero is the ablation a = 0.

    Two nodes that propagation has made alike are still told apart by their own features:

    >>> own, propagated = np.eye(2, dtype=np.float32), np.ones((2, 2), np.float32)
    >>> blank = RHGNN.blank(width=2, classes=2, reach=1.0)
    >>> network = blank.fitted(own, propagated, labels=np.array([1, 0]), decay=0.1)
    >>> network.terms(own, propagated).logits.argmax(1).tolist()
    [1, 0]
    """

    transform: Floats
    bias: Floats
    gate: Floats
    level: Floats
    reach: float

    @classmethod
    def blank(cls, width: int, classes: int, reach: float) -> Self:
        """Knows nothing, and gives every node the weight one half."""
        shapes = (width, classes), (classes,), (width,), (1,)
        transform, bias, gate, level = (np.zeros(shape, np.float32) for shape in shapes)
        return cls(transform, bias, gate, level, reach)

    def weights(self, own: Floats) -> Floats:
        """The underlying-feature weight of each row of X."""
        return np.asarray(expit(own @ self.gate + self.level))

    def terms(self, own: Floats, propagated: Floats) -> Terms:
        """From the rows of X and of P."""
        weights = self.weights(own)
        kept = self.reach * weights[:, None] * (own @ self.transform)
        return Terms(unit(propagated) @ self.transform, kept, self.bias, weights)

    @falls_back
    def fitted(
        self,
        own: Floats,
        propagated: Floats,
        labels: Integers,
        decay: float,
        counts: Floats | None = None,
    ) -> Self:
        """Minimises the summed cross-entropy plus a pull towards the present parameters.

        `counts` says how much each row counts. L-BFGS needs no epoch to be chosen.
        """
        device = best_device()
        counts = np.ones(len(labels), np.float32) if counts is None else counts
        x, p, y, n = (
            torch.tensor(a, device=device) for a in (own, unit(propagated), labels, counts)
        )
        *starts, _ = astuple(self)
        origins = [torch.tensor(start, device=device) for start in starts]
        moves = [torch.zeros_like(origin, requires_grad=True) for origin in origins]
        # c is held firmly: raising every weight would only be a way round the decay of Theta.
        decays = decay, _BIAS_DECAY, _GATE_DECAY, _LEVEL_DECAY * float(n.sum())
        # Every row moves b and c, but few move any one entry of Theta: even out the curvature.
        steps = own.shape[1] ** 0.5, 1.0, own.shape[1] ** 0.5, 1.0
        optimiser = torch.optim.LBFGS(
            moves,
            max_iter=_STEPS,
            history_size=8,
            tolerance_change=1e-5,
            line_search_fn="strong_wolfe",
        )

        def parameters() -> list[torch.Tensor]:
            return [o + step * move for o, step, move in zip(origins, steps, moves, strict=True)]

        def loss() -> torch.Tensor:
            optimiser.zero_grad()
            transform, bias, gate, level = now = parameters()
            both = x @ torch.column_stack([transform, gate])  # One pass over X, not two.
            weights = torch.sigmoid(both[:, -1:] + level)
            logits = p @ transform + self.reach * weights * both[:, :-1] + bias
            pull = sum(
                d * (a - b).square().sum() for d, a, b in zip(decays, now, origins, strict=True)
            )
            errors = cross_entropy(logits, y, reduction="none")
            total: torch.Tensor = (errors @ n + pull / 2) / n.sum()
            total.backward()
            return total.detach()

        optimiser.step(loss)
        transform, bias, gate, level = (v.detach().cpu().numpy() for v in parameters())
        return type(self)(transform, bias, gate, level, self.reach)
