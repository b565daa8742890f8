"""Jobs in a child process whose memory and processor time are capped.

The caps start once the job's libraries are loaded. Past the first, an allocation fails, and the
job reports that in the place of its result. Past the second, the child is killed.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from fusion.ingest.files import read_paths
from fusion.ingest.reading import Reading
from fusion.ingest.text import open_text
from fusion.reports import FusionError, Report

_LIBRARIES = {
    ".xlsx": "openpyxl",
    ".parquet": "pyarrow.parquet",
    ".pdf": "fusion.ingest.pdf",
}
_ONE_POOL = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


def capped(job, path, megabytes, seconds):
    """What the function of this module that is named `job` gives for the path."""
    command = [sys.executable, "-m", "tests.ingest.readers.capped", job, path, megabytes, seconds]
    settings = os.environ | _ONE_POOL | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    output = subprocess.check_output(map(str, command), env=settings, cwd=Path(__file__).parents[3])
    return json.loads(output)


def read(path, cap):
    """The number of reports, and the reason for each problem."""
    if path.suffix in _LIBRARIES:
        import_module(_LIBRARIES[path.suffix])
    else:
        with open_text(Path(__file__)):  # which loads chardet's tables
            pass
    cap()
    reports, reasons = 0, []
    with tempfile.TemporaryDirectory() as scratch:
        for record in read_paths([path], Reading(Path(scratch))):
            if isinstance(record, Report):
                reports += 1
            else:
                reasons.append(record.reason)
    return reports, reasons


def photo(path, cap):
    """The size that it is loaded at, or why it is refused."""
    from fusion.encoders.photos import load_photo

    cap()
    try:
        return load_photo(path).size
    except FusionError as error:
        return str(error)


def passages(path, cap):
    from fusion.encoders.passages import split_passages

    text = path.read_text()
    cap()
    return sum(1 for _ in split_passages(text, lambda word: 1, 50))


def search(folder, cap):
    """For each query in the folder's queries.json, the number of matches or why it is refused."""
    from tests.encoders.fake import fake_library

    library = fake_library(folder / "library")
    library.search(text="first", predict=False)
    cap()
    outcomes = []
    for query in json.loads((folder / "queries.json").read_text()):
        try:
            outcomes.append(len(library.search(**query, predict=False).results))
        except FusionError as error:
            outcomes.append(str(error))
    return outcomes


def _cap(megabytes, seconds):
    used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (used + megabytes * 10**6,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (round(time.process_time() + seconds),) * 2)


if __name__ == "__main__":
    job, path, *caps = sys.argv[1:]
    print(json.dumps(globals()[job](Path(path), lambda: _cap(*map(int, caps)))))
