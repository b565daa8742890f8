import gc
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

import faiss
import pytest
import torch

from fusion.devices import gpu
from fusion.store import gpu_index
from tests.devices.faiss_card import FaissCard, FlatIndex
from tests.devices.torch_card import TorchCard


@pytest.fixture(autouse=True)
def _a_new_process(monkeypatch):
    monkeypatch.setattr(gpu, "_failures", {})
    monkeypatch.setattr(gpu, "_card", cache(gpu._card.__wrapped__))
    monkeypatch.setattr(gpu_index, "_retired", [])


@pytest.fixture
def said(caplog):
    """The lines that the user has been shown about the GPU."""
    return lambda: [one.message for one in caplog.records if one.name == gpu.__name__]


@pytest.fixture
def without_gpu():
    """A block in which the machine seems to have none."""

    @contextmanager
    def block():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(gpu, "_card", lambda: "")
            yield

    return block


@pytest.fixture
def torch_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Stand-in")
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    with TorchCard() as card:
        yield card


@pytest.fixture
def faiss_card(monkeypatch):
    """The garbage collector is off: a GPU's memory must not have to wait for it."""
    card = FaissCard()
    monkeypatch.setattr(gpu, "_card", lambda: "Stand-in")
    monkeypatch.setattr(gpu, "_fault", lambda: None)
    monkeypatch.setattr(gpu_index, "_trial", lambda: "")
    monkeypatch.setattr(gpu_index, "_resources", lambda: card)
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: 1)
    monkeypatch.setattr(faiss, "GpuIndexFlatConfig", SimpleNamespace, raising=False)
    monkeypatch.setattr(faiss, "GpuIndexFlatIP", FlatIndex, raising=False)
    gc.disable()
    yield card
    gc.enable()
    assert not card.overlaps


def _on_a_card(stand_in):
    """A fixture that runs a test on the stand-in and on a real card. Neither may fall back."""

    @pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
    def either(request):
        if request.param == "stand-in":
            request.getfixturevalue(stand_in)
        yield
        assert not gpu._failures

    return either


any_torch_card = _on_a_card("torch_card")
any_faiss_card = _on_a_card("faiss_card")
