"""The real reports and photos that the measurements run on."""

import argparse
import hashlib
import io
import json
import pickle
import tempfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from PIL import Image
from pyarrow.parquet import read_table

from benchmarks.cache import CACHE
from fusion.ingest.files import read_paths
from fusion.ingest.reading import Reading
from fusion.reports import Report
from fusion.reports.inference import with_inferred

SAMPLE_SIZE = 20_000
ARCHIVE = Path("aviation", "ntsb_1982_2015.parquet")


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that every measurement takes."""
    as_written = argparse.RawDescriptionHelpFormatter
    arguments = argparse.ArgumentParser(description=description, formatter_class=as_written)
    arguments.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR")
    return arguments


@dataclass(frozen=True)
class Figure:
    """A photo taken from a page of a report."""

    file: Path
    report: str
    page: int


def photo_set(data: Path) -> tuple[list[Report], list[Figure]]:
    """Reports without their photos, and those photos."""
    folder = data / "aviation" / "photo_set"
    rows = map(json.loads, (folder / "photos.jsonl").read_text().splitlines())
    figures = [Figure(folder / row["photo"], row["report"], row["page"]) for row in rows]
    return _read(folder / "reports.jsonl"), figures


def archive(data: Path) -> list[Report]:
    """All of the NTSB's cases from 1982 to 2015."""
    return _read(data / ARCHIVE)


def archive_sample(data: Path) -> list[Report]:
    """A fixed random sample of the narratives, in random order, without photo_set's occurrences."""
    kept = CACHE / "archive-sample.pickle"
    if not kept.exists():
        pictured, _ = photo_set(data)
        cases = [case for case in archive(data) if case.text]
        cases.sort(key=lambda case: hashlib.sha256(case.id.encode()).digest())
        cases = cases[: 2 * SAMPLE_SIZE]
        others = [c for c in cases if not any(may_be_same(c, report) for report in pictured)]
        CACHE.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(others[:SAMPLE_SIZE]))
    return list(pickle.loads(kept.read_bytes()))


def may_be_same(one: Report, other: Report) -> bool:
    """Whether two reports may be of one occurrence: their dates are within a day.

    Makes are not compared, since "Douglas" in one source is "Boeing" in the next.
    """
    days = [report.facts.get("date", "") for report in (one, other)]
    if any(len(day) < len("YYYY-MM-DD") for day in days):
        return False
    return abs((date.fromisoformat(days[0]) - date.fromisoformat(days[1])).days) <= 1


def flickr8k_file(data: Path, split: str) -> Path:
    """Of "train", "dev" or "test"."""
    return data / "benchmarks" / f"flickr8k_{split}.parquet"


def flickr8k(data: Path, split: str, column: str) -> list[Any]:
    """Each photo's "image", as the bytes of a file, or its five "captions"."""
    return list(read_table(flickr8k_file(data, split), columns=[column])[column].to_pylist())


def flickr8k_photos(data: Path, split: str) -> list[Image.Image]:
    """Everyday photos, which no aviation report is close to."""
    return [Image.open(io.BytesIO(file)).convert("RGB") for file in flickr8k(data, split, "image")]


def _read(path: Path) -> list[Report]:
    with tempfile.TemporaryDirectory() as scratch:
        records = read_paths([path], Reading(Path(scratch)))
        return [with_inferred(record) for record in records if isinstance(record, Report)]
