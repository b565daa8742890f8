"""Whether a job runs on the GPU. One that has failed there stays off it while the process lives."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import torch

from fusion.devices.record import JOBS, Job

_SUBJECTS = {"encoder": "The encoder", "training": "Training", "index": "The index"}
_failures: dict[Job, str] = {}
_lock = threading.Lock()
_log = logging.getLogger(__name__)


def serves(job: Job) -> bool:
    """Whether there is a GPU that has run a kernel, and has not failed at this job."""
    with _lock:
        return bool(_card()) and job not in _failures


@contextmanager
def attempt(job: Job) -> Iterator[None]:
    """If this block fails on the GPU, that is said once and the code after it goes on."""
    try:
        yield
    except RuntimeError as error:  # the base of all that torch and FAISS raise for CUDA
        with _lock:
            if job not in _failures:
                is_spoilt = not isinstance(_fault(), torch.OutOfMemoryError | None)
                _give_up(None if is_spoilt else job, error)


def is_lost() -> bool:
    """Whether no job may touch the GPU. After some errors, every later CUDA call fails."""
    return len(_failures) == len(JOBS)


def release() -> None:
    """Hand back the memory that torch keeps for later, which FAISS could not use otherwise."""
    with suppress(RuntimeError):
        torch.cuda.empty_cache()


def place(job: Job, on_gpu: bool, how: str = "") -> str:
    """Where a job has run, in words for the user."""
    where = f"on the GPU ({_card()})" if on_gpu else "on the processor"
    why = f" (the GPU failed: {_failures[job]})" if job in _failures and not on_gpu else ""
    return where + (how and f", {how}") + why


@cache
def _card() -> str:
    """The GPU's name, if it works. torch only warns of an old driver or an unsupported card."""
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        if not (torch.cuda.is_available() or torch.cuda.device_count() or complaints):
            return ""
        if fault := _fault():
            _give_up(None, fault)
            return ""
        return torch.cuda.get_device_name()


def _fault() -> Exception | None:
    """What keeps the GPU from one small product, if anything."""
    try:
        ones = torch.ones(8, 8, dtype=torch.float16, device="cuda")
        (ones @ ones).cpu()
    except Exception as error:  # starting CUDA raises more kinds than using it does
        return error
    return None


def _give_up(job: Job | None, error: Exception) -> None:
    """For one job, or for all."""
    cause = f"{str(error).strip() or type(error).__name__:.300}".splitlines()[0]
    _failures.update({one: cause for one in ([job] if job else JOBS) if one not in _failures})
    subject = _SUBJECTS[job] if job else "Everything"
    _log.warning("%s runs on the processor, since the GPU failed: %s", subject, cause)
