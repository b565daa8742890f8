"""Whole commands, from the start of the process to its end."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.speed.clock import race, typical
from benchmarks.speed.inputs import TEXTS, Inputs, some_ids
from fusion import Library
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.reports import Report

_RUNS = 3


def command(folder: Path, verb: str, *arguments: object) -> list[str]:
    """A `fusion` command line for this library."""
    return [sys.executable, "-m", "fusion", verb, "--library", *map(str, [folder, *arguments])]


def measure(folder: Path, inputs: Inputs) -> Iterator[tuple[str, str]]:
    """Stock only loads its model and encodes the photo: it is spared reading an index."""
    run = partial(subprocess.run, check=True, capture_output=True)

    def fusion(verb: str, *arguments: object) -> None:
        run(command(folder, verb, *arguments))

    def stock(photo: Path) -> None:
        run([sys.executable, "-m", "benchmarks.stock", DEFAULT_ENCODER.folder(), photo])

    def add(text: str) -> None:
        fusion("add", inputs.written([Report("ADDED", text=text)]))

    ids, photos = some_ids(Library(folder), _RUNS), islice(inputs.photos(), _RUNS)
    yield "`search --photo`", race(stock, partial(fusion, "search", "--photo"), photos)
    yield "`search --text`", typical(partial(fusion, "search", "--text"), TEXTS[:1])
    yield "`graph`", typical(partial(fusion, "graph", "-o", inputs.scratch / "near.png"), ids[:1])
    yield "`add`, one report", typical(add, TEXTS[:1])
    yield "`remove`", typical(partial(fusion, "remove"), ["ADDED"])
    yield "`show`", typical(partial(fusion, "show"), ids)
    yield "`info`", typical(fusion, ["info"] * _RUNS)
    yield "`--help`", typical(partial(fusion, "search"), ["--help"] * _RUNS)
