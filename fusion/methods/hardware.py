"""Where the methods compute, in what precision, and from which random state."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

import torch

from fusion.devices import gpu
from fusion.devices.record import note

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def best_device() -> torch.device:
    return torch.device("cuda" if gpu.serves("training") else "cpu")


def falls_back(fit: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Start a training again on the processor if it fails on the GPU.

    It must ask for the `best_device` itself, use nothing that a failed run has changed, and give
    its result on the processor.
    """

    @wraps(fit)
    def fit_somewhere(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if gpu.serves("training"):
            try:
                with gpu.attempt("training"):
                    note("training", gpu.place("training", on_gpu=True))
                    return fit(*args, **kwargs)
            finally:
                gpu.release()
        note("training", gpu.place("training", on_gpu=False))
        return fit(*args, **kwargs)

    return fit_somewhere


def fast_products(device: torch.device) -> torch.autocast:
    """Run matrix products in bfloat16 where the hardware has it: emulated, it is slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block, and give the caller its own random state back."""
    # Asking for a GPU's random state would start CUDA, which fails under an old driver.
    on_gpu = torch.cuda.is_initialized() and gpu.serves("training")
    cards = [torch.cuda.current_device()] if on_gpu else []
    with torch.random.fork_rng(cards, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield
