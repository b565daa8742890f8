"""The learning rate that the two-branch and correlation networks share."""

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

WARM_UP = 0.1
"""The share of the steps over which the rate rises."""


def rise_and_fall(optimiser: Optimizer, steps: int) -> LambdaLR:
    """Straight up to the optimiser's rate, and straight down to zero after the last step."""

    def share(step: int) -> float:
        done = (step + 0.5) / max(steps, 1)
        return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))

    return LambdaLR(optimiser, share)
