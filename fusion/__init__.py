"""Find aviation safety reports from a photo, words and facts."""

import os
from typing import TYPE_CHECKING, Any

from fusion.reports import FusionError

if TYPE_CHECKING:
    from fusion.library import Library

__all__ = ["FusionError", "Library"]

# Here, since the hub's client reads it once, and Gradio imports that before the encoder does.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """`Library` is imported on demand, so that `fusion.methods` stands without the product."""
    if name != "Library":
        raise AttributeError(f"module 'fusion' has no attribute {name!r}")
    from fusion.library import Library

    return Library
