"""A vision tower that pools its patches by attention can pool any region of them, almost free."""

from functools import cache
from typing import Any, cast

import numpy as np
import torch
from timm.layers.attention_pool import AttentionPoolLatent
from timm.models import Eva, VisionTransformer
from torch import Tensor

from fusion.encoders.regions import VIEWS
from fusion.reports.arrays import Floats


def pool_every_view(vision: Any) -> bool:
    """Give the tower's one query to each of `VIEWS`, if it has nothing but patches to pool."""
    trunk = getattr(vision, "trunk", None)
    if not isinstance(trunk, VisionTransformer | Eva) or trunk.num_prefix_tokens:
        return False
    if not isinstance(pool := trunk.attn_pool, AttentionPoolLatent) or pool.latent_len != 1:
        return False
    pool.latent.data = pool.latent.expand(-1, len(VIEWS), -1)
    pool.latent_len, pool.pool = len(VIEWS), ""
    return True


def see_views(vision: Any, pixels: Tensor) -> Tensor:
    """Vectors (photos, views, width), from a tower that `pool_every_view` has accepted."""
    trunk = vision.trunk
    grid = trunk.patch_embed.dynamic_feat_size(pixels.shape[2:])
    unseen = torch.tensor(_view_masks(*grid)).to(pixels)
    views = trunk.attn_pool(trunk.forward_features(pixels), attn_mask=unseen)
    return cast(Tensor, vision.head(trunk.head(trunk.fc_norm(views))))


def see_whole(vision: Any, pixels: Tensor) -> Tensor:
    """Vectors (photos, 1, width), from any tower. One that feeds a captioner adds its tokens."""
    seen = vision(pixels)
    return cast(Tensor, (seen[0] if isinstance(seen, tuple) else seen)[:, None])


@cache
def _view_masks(rows: int, columns: int) -> Floats:
    """For attention: (views, patches), minus infinity where a patch lies outside a view."""

    def span(start: float, end: float, count: int) -> slice:
        length = round((end - start) * count)
        first = min(round(start * count), count - length)
        return slice(first, first + length)

    masks = np.full((len(VIEWS), rows, columns), -np.inf, np.float32)
    for mask, (left, top, right, bottom) in zip(masks, VIEWS, strict=True):
        mask[span(top, bottom, rows), span(left, right, columns)] = 0
    return masks.reshape(len(VIEWS), -1)
