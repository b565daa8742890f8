"""Jobs in processes of their own, which can be killed, or find their disk full, at a chosen step.

They are forked from a server that has imported everything and computed nothing, so each starts in
milliseconds. A step is counted, not timed, so the same one is hit on any machine under any load.
"""

import ctypes
import errno
import gc
import itertools
import multiprocessing
import os
import random
import resource
import signal
import sys
import traceback
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from functools import wraps

import torch
from threadpoolctl import threadpool_limits

from fusion import FusionError
from fusion.store.database import Database

_SECONDS_UNTIL_A_CHILD_IS_HUNG = 300
_FILE_EVENTS = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    ["pytest", "faiss", "torch._dynamo", __name__, "tests.durability.jobs"]
)


@dataclass
class Ending:
    """How a job ended, and the steps that it took on the way."""

    exitcode: int | None = None
    result: object = None
    refusal: str = ""
    steps: list[str] = field(default_factory=list)
    progress: dict[str, int] = field(default_factory=dict)
    """How far the job had told its user that each stage was."""


class Child:
    """Calls `job(folder, progress, *arguments)`. `fate` is told of its start and of every step."""

    def __init__(self, job, folder, *arguments, fate=None):
        self._pipe, theirs = processes.Pipe(duplex=False)
        given = theirs, job, folder, arguments, fate or Fate()
        self._process = processes.Process(target=_live, args=given, daemon=True)
        self._process.start()
        theirs.close()

    def wait(self):
        ending = Ending()
        try:
            while self._pipe.poll(_SECONDS_UNTIL_A_CHILD_IS_HUNG):
                match self._pipe.recv():
                    case "step", name:
                        ending.steps.append(name)
                    case "progress", stage, done:
                        ending.progress[stage] = done
                    case "crash", trace:
                        raise AssertionError(trace)
                    case name, value:
                        setattr(ending, name, value)
            raise AssertionError(f"The job hangs after {ending.steps[-5:]}.")
        except EOFError:
            self._process.join()
        finally:
            self._process.kill()
        ending.exitcode = self._process.exitcode
        return ending


def run(job, folder, *arguments, fate=None):
    return Child(job, folder, *arguments, fate=fate).wait()


def moments(steps, count):
    """Places among these steps, drawn so that a rename is as likely as all the many INSERTs."""
    chance, frequency = random.Random(0), Counter(steps)
    lots = [chance.expovariate(1 / frequency[step]) for step in steps]
    return sorted(sorted(range(len(steps)), key=lots.__getitem__)[:count])


class Fate:
    """Nothing befalls the job."""

    def start(self):
        pass

    def meet(self, number, step):
        pass


@dataclass
class Killed(Fate):
    """SIGKILL, just before this step."""

    at: int

    def meet(self, number, step):
        if number == self.at:
            os.kill(os.getpid(), signal.SIGKILL)


@dataclass
class NoSpace(Fate):
    """From this step on, no file or folder can be made."""

    at: int

    def meet(self, number, step):
        if number >= self.at and step in ("open", "os.mkdir"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@dataclass
class Cramped(Fate):
    """The kernel cuts a write short at this size of file, and then refuses or, if fatal, kills."""

    size: int
    fatal: bool = False

    def start(self):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if self.fatal else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.size, self.size))


class Unprivileged(Fate):
    """The job heeds file permissions, even if the tests are run by root."""

    def start(self):
        if not os.geteuid():
            this_process, no_capabilities = (
                (ctypes.c_uint32 * 2)(0x20080522),
                (ctypes.c_uint32 * 6)(),
            )
            assert not ctypes.CDLL(None).capset(this_process, no_capabilities)


def _live(pipe, job, folder, arguments, fate):
    numbers = itertools.count()

    def step(name):
        pipe.send(("step", name))
        fate.meet(next(numbers), name)

    def progress(stage, done, total):
        pipe.send(("progress", stage, done))
        step(stage)

    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # on one core, a job gives the same bytes each time
    torch.set_num_threads(1), threadpool_limits(1)
    _watch(str(folder), step)
    fate.start()
    try:
        pipe.send(("result", job(folder, progress, *arguments)))
    except FusionError as error:
        pipe.send(("refusal", str(error)))
    except Exception:
        pipe.send(("crash", traceback.format_exc()))
    gc.collect()  # closes the database, as the end of a program does


def _watch(folder, step):
    """The steps are SQL statements, changes to files, and the arrays of a saved index."""

    def before(function, name):
        @wraps(function)
        def watched(*given, **options):
            step(name(*given))
            return function(*given, **options)

        return watched

    def audit(event, given):
        is_ours = event in _FILE_EVENTS and str(given[0]).startswith(folder)
        if is_ours and (event != "open" or given[2] & os.O_CREAT):
            step(event)

    sys.addaudithook(audit)
    Database.rows = before(Database.rows, lambda _, statement, *__: statement.split()[0])
    os.fsync = before(os.fsync, lambda _: "fsync")
    zipfile.ZipFile.open = before(zipfile.ZipFile.open, lambda *_: "member")
