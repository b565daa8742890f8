"""Whether there is a GPU to use."""

import warnings

import pytest
import torch

from fusion.devices import gpu
from fusion.devices.record import JOBS
from fusion.encoders.runtime import best_runtime, processor_runtime
from fusion.methods.hardware import best_device, seeded

OLD_DRIVER = "The NVIDIA driver on your system is too old"


def test_a_machine_without_a_gpu_hears_nothing_of_it(monkeypatch, said):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert not any(map(gpu.serves, JOBS)) and not said()


def test_a_card_that_runs_no_kernel_is_given_up_in_one_line(torch_card, said):
    torch_card.error = "CUDA error: no kernel image is available\nFor debugging, set a variable."
    assert (best_runtime(), best_device().type) == (processor_runtime(), "cpu")
    assert not gpu.serves("index")
    assert said() == [
        "Everything runs on the processor, since the GPU failed: "
        "CUDA error: no kernel image is available"
    ]


@pytest.mark.filterwarnings("error")
def test_an_old_driver_costs_one_line_and_no_crash(torch_card, monkeypatch, said):
    """torch then counts the card, warns that it is not available, and raises on any use."""

    def refuse(*_):
        raise RuntimeError(OLD_DRIVER)

    torch_card.error = OLD_DRIVER
    monkeypatch.setattr(torch.cuda, "is_available", lambda: warnings.warn(OLD_DRIVER, stacklevel=1))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_rng_state", refuse)
    with seeded(0):
        assert best_device().type == "cpu"
    [line] = said()
    assert line.endswith(OLD_DRIVER)


def test_a_full_card_costs_only_the_job_that_did_not_fit(torch_card, said):
    assert gpu.serves("training")
    torch_card.fill_up(products=0)
    for _ in range(2):
        with gpu.attempt("training"):
            torch.ones(2, 2, device="cuda") @ torch.ones(2, 2, device="cuda")
    assert [job for job in JOBS if gpu.serves(job)] == ["encoder", "index"]
    assert len(said()) == 1


def test_the_stand_in_refuses_what_cuda_refuses(torch_card):
    there = torch.nn.Linear(2, 2).to("cuda").weight.detach()
    for mistake in (
        there.numpy,
        lambda: there + torch.ones(2),
        lambda: torch.ones(2)[there[0] > 0],
    ):
        with pytest.raises(AssertionError):
            mistake()


@pytest.mark.gpu
def test_a_seed_holds_on_the_gpu_and_leaves_its_state_alone():
    device, draws = best_device(), []
    before = torch.cuda.get_rng_state()
    for _ in range(2):
        with seeded(3):
            draws.append(torch.rand(4, device=device))
    assert draws[0].is_cuda and draws[0].equal(draws[1])
    assert torch.cuda.get_rng_state().equal(before)
