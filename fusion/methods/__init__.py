"""The papers' methods, one to a module: arrays in, arrays out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fusion.methods.correlation import (
        CCA,
        DPLSC,
        PLSC,
        DeepCCA,
        GraphMCCA,
        KernelCCA,
        SharedSpace,
    )

__all__ = ["CCA", "DPLSC", "PLSC", "DeepCCA", "GraphMCCA", "KernelCCA", "SharedSpace"]


def __getattr__(name: str) -> Any:
    """The correlation methods are imported on demand, so that the others start without torch."""
    if name not in __all__:
        raise AttributeError(f"module 'fusion.methods' has no attribute {name!r}")
    return getattr(import_module("fusion.methods.correlation"), name)
