"""Where the methods compute, in what precision, and from which random state."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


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
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
