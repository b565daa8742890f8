"""The time and memory that reading and storing take, and one more report in a large library.

Each import runs in a new process, so that its peak memory is its own. Linux only.
"""

import csv
import json
import multiprocessing
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.tables import print_table
from fusion import Library
from fusion.encoders.identity import DEFAULT_WIDTH
from fusion.encoders.pieces import ReportEncoder
from fusion.ingest.files import read_paths
from fusion.ingest.pipeline import Import
from fusion.ingest.reading import Reading
from fusion.reports import Report
from fusion.reports.encoding import PIECE, Encoding
from fusion.reports.progress import silent

Rows = Iterator[dict[str, str]]
_WORDS_TO_A_ROW = 30
_SINGLE_REPORTS = 5
_SAMPLE = 200


def rows(count: int, edition: int = 0) -> Rows:
    """Short reports of made-up words. Another edition has other texts under the same ids."""
    draw = random.Random(edition)
    words = ["".join(draw.choices("aeioubdgklmnprst", k=6)) for _ in range(5000)]
    for number in range(count):
        text = " ".join(draw.choices(words, k=_WORDS_TO_A_ROW))
        yield {"id": f"R-{number}", "text": text, "date": f"{1990 + number % 30}", "make": "Piper"}


def write_csv(path: Path, table: Rows) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["id", "text", "date", "make"])
        writer.writeheader()
        writer.writerows(table)


def write_jsonl(path: Path, table: Rows) -> None:
    with path.open("w") as file:
        for row in table:
            record = {"id": row.pop("id"), "text": row.pop("text"), "facts": row}
            print(json.dumps(record), file=file)


def write_json(path: Path, table: Rows) -> None:
    path.write_text(json.dumps(list(table), indent=0))


def write_parquet(path: Path, table: Rows) -> None:
    """One row group, which is the hardest to stream."""
    from pyarrow import Table, parquet

    whole = Table.from_pylist(list(table))
    parquet.write_table(whole, path, row_group_size=len(whole))


WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    "csv": write_csv,
    "jsonl": write_jsonl,
    "json": write_json,
    "parquet": write_parquet,
}


def store(path: Path, folder: Path) -> list[str]:
    """The first stage of an import, as cells of the table."""
    library = Library(folder)
    job = Import(library.store, library.model, silent)
    start, used = time.perf_counter(), time.process_time()
    job.store_all(read_paths([path], Reading(folder)))
    wall, processor = time.perf_counter() - start, time.process_time() - used
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return [str(job.outcome), f"{wall:.1f}", f"{processor:.1f}", f"{int(peak) * 1024 / 1e6:.0f}"]


def measure(name: str, path: Path, folder: Path) -> list[str]:
    with multiprocessing.get_context("spawn").Pool(1) as process:
        cells = process.apply(store, (path, folder))
    return [name, f"{path.stat().st_size / 1e6:.0f}", *cells]


def imports(archive: Path, counts: list[int], scratch: Path) -> Iterator[list[str]]:
    """The rows of the table. The archive's library stays in `scratch / "ntsb"`."""
    yield measure("NTSB", archive, scratch / "ntsb")
    for suffix, write in WRITERS.items():
        for count in counts:
            write(path := scratch / f"rows.{suffix}", rows(count))
            yield measure(suffix, path, scratch / f"{suffix}-{count}")
    for count in counts:
        write_csv(path := scratch / "rows.csv", rows(count, edition=1))
        yield measure("csv, every row changed", path, scratch / f"csv-{count}")


def cost_of_a_report(library: Library) -> str:
    """Means over a random sample, by which docs/deployment.md sizes a larger library."""
    table = library.store.reports
    sample = [table[number] for number in random.Random(0).sample(table.numbers(), _SAMPLE)]
    encoder = ReportEncoder(library.model.get())
    encoder.encode([Report("warm-up")])
    used = time.process_time()
    encodings = encoder.encode(sample)
    seconds = (time.process_time() - used) / _SAMPLE
    vectors = sum(len(encoding.pieces) for encoding in encodings) / _SAMPLE
    stored = library.store.database.path.stat().st_size / len(table)
    return f"{stored:,.0f} bytes without vectors, {vectors:.1f} vectors, {seconds:.3f} core-seconds"


def one_more(library: Library, scratch: Path) -> float:
    """Seconds to add and encode a report, with the model loaded and no other report pending."""
    placeholder = Encoding(np.zeros(1, PIECE), np.zeros((1, DEFAULT_WIDTH), np.float16))
    with library.store.database.writing():
        for number in library.store.encodings.pending():
            library.store.encodings.save(number, placeholder)
    seconds = []
    for row in rows(_SINGLE_REPORTS):
        write_csv(scratch / "one.csv", iter([row]))
        start = time.perf_counter()
        library.add(scratch / "one.csv")
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def main() -> None:
    from benchmarks.data import ARCHIVE, parser  # torch comes too, and must not be measured

    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, nargs="+", default=[20_000, 200_000], metavar="N")
    options = arguments.parse_args()
    head = ["File", "MB", "Outcome", "Seconds", "Processor seconds", "Peak MB"]
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        print_table(head, imports(options.data / ARCHIVE, options.rows, scratch))
        library = Library(scratch / "ntsb")
        print(f"\nAn NTSB report: {cost_of_a_report(library)}")
        print(f"One more report in that library: {one_more(library, scratch):.2f} s")


if __name__ == "__main__":
    main()
