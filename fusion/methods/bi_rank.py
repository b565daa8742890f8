"""The bi-directional ranking loss of RRF-Net (Liu, Guo, Bakker and Lew, ICCV 2017)."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class BiRankLoss:
    """Ask each matching pair (x, y) to be closer, by a margin, than its hardest negatives.

    With d = 1 - cosine, and y' running over the at most N nearest texts that break the margin:

        L(x -> y) = 1/N sum  across [d(x,y) - d(x,y') + m]+  +  within [d(x,y) - d(y,y') + m]+
        L = mean over pairs of  image_to_text L(x -> y)  +  text_to_image L(y -> x)

    Row i of `images` matches row i of `texts`; both are (n, d) with unit rows. Pairs with the same
    number in `groups` (n,) are never each other's negatives. The defaults are the paper's.

    >>> apart = torch.eye(3)
    >>> BiRankLoss()(apart, apart, torch.arange(3))
    tensor(0.)
    """

    margin: float = 0.1
    negatives: int = 50
    across: float = 1.0
    within: float = 0.5
    image_to_text: float = 1.0
    text_to_image: float = 2.0

    def __call__(self, images: Tensor, texts: Tensor, groups: Tensor) -> Tensor:
        cosines = images @ texts.T
        bar = cosines.diagonal()[:, None] - self.margin
        rivals = cosines.masked_fill(groups[:, None] == groups, -torch.inf)
        to_text = self._one_way(rivals, texts, bar)
        to_image = self._one_way(rivals.T, images, bar)
        return self.image_to_text * to_text + self.text_to_image * to_image

    def _one_way(self, rivals: Tensor, answers: Tensor, bar: Tensor) -> Tensor:
        nearest, which = rivals.topk(min(self.negatives, len(rivals)), sorted=False)
        loss = self.across * (nearest - bar).relu()
        if self.within:
            alike = (answers @ answers.T).gather(1, which)
            loss = loss + self.within * (alike - bar).relu() * (nearest > bar)
        return loss.sum(dim=1).mean() / self.negatives
