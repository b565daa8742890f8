"""How much of the photo set's labels the PDF reader recovers."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.data import parser
from benchmarks.tables import print_table
from fusion.ingest.pdf import read_pdf
from fusion.ingest.pdf.facts import stated_facts
from fusion.ingest.pdf.form import read_form
from fusion.ingest.pdf.photos import is_photograph
from fusion.ingest.reading import Reading
from fusion.reports import Report
from fusion.reports.facts import normalise_fact
from fusion.reports.vocabulary import fold

KEYS = ("date", "make", "model", "category", "damage", "injury")
SAME_PHOTO = 0.9
"""The correlation of small grey copies above which two files show the same photo, unflipped."""

Labels = Mapping[str, Any]


def labelled(data: Path, name: str) -> list[Labels]:
    with (data / "aviation" / "photo_set" / f"{name}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def labelled_pdfs(data: Path) -> list[tuple[Path, Labels]]:
    """The PDFs that are also in the photo set, with their labels."""
    reports = {fold(report["id"]): report for report in labelled(data, "reports")}
    paths = sorted((data / "aviation" / "pdfs").glob("*.pdf"))
    return [(path, reports[fold(path.stem)]) for path in paths if fold(path.stem) in reports]


def agreement(pairs: Iterable[tuple[Mapping[str, str], Labels]]) -> dict[str, Counter[str]]:
    """For each fact that has a label, how often the reader agrees, differs or leaves it empty."""
    tally: dict[str, Counter[str]] = {key: Counter() for key in KEYS}
    for facts, labels in pairs:
        for key in KEYS:
            if label := normalise_fact(key, labels["facts"].get(key, "")):
                verdict = "agrees" if fold(facts.get(key, "")) == fold(label) else "differs"
                tally[key][verdict if key in facts else "empty"] += 1
    return tally


def photo_counts(data: Path, report: Report, labels: Labels) -> Counter[str]:
    """How many labelled photos the report has, how many on the same page, and how many others."""
    kept = [(_grey(photo.file), photo.page) for photo in report.photos if photo.file]
    counts, matched = Counter(labelled=0), set()
    for photo in labelled(data, "photos"):
        if photo["report"] == labels["id"]:
            grey = _grey(data / "aviation" / "photo_set" / photo["photo"])
            same = [i for i, (other, _) in enumerate(kept) if (grey * other).mean() > SAME_PHOTO]
            counts["labelled"] += 1
            counts["found"] += bool(same)
            counts["on its page"] += any(kept[i][1] == photo["page"] for i in same)
            matched.update(same)
    counts["extra"] = len(kept) - len(matched)
    counts["captioned"] = sum(bool(photo.caption) for photo in report.photos)
    return counts


def _grey(file: Path) -> np.ndarray:
    with Image.open(file) as image:
        levels = np.asarray(image.convert("L").resize((24, 24)), float)
    return np.asarray((levels - levels.mean()) / levels.std())


def _print_agreement(heading: str, tally: Mapping[str, Counter[str]]) -> None:
    verdicts = ("agrees", "differs", "empty")
    rows = ([key, *(counts[verdict] for verdict in verdicts)] for key, counts in tally.items())
    print_table([heading, *verdicts], rows)


def main() -> None:
    data = parser(__doc__).parse_args().data
    pairs, photos, pages = [], Counter[str](), 0
    with tempfile.TemporaryDirectory() as scratch:
        for path, labels in labelled_pdfs(data):
            started = time.perf_counter()
            *_, report = read_pdf(path, Reading(Path(scratch)))
            seconds = time.perf_counter() - started
            if not isinstance(report, Report):
                raise SystemExit(str(report))
            counts = photo_counts(data, report, labels)
            print(f"{path.name}: {len(report.page_starts)} pages, {seconds:.2f} s, {dict(counts)}")
            photos.update(counts)
            pages += len(report.page_starts)
            pairs.append((report.facts, labels))
    print(f"In all: {pages} pages, {dict(photos)}")
    _print_agreement(f"{len(pairs)} PDFs", agreement(pairs))

    files = [data / "aviation" / "photo_set" / one["photo"] for one in labelled(data, "photos")]
    passed = sum(is_photograph(Image.open(file)) for file in files)
    print(f"\n{passed} of all {len(files)} labelled photos count as photographs")

    # The texts have lost their layout, so the rules run without a title or line breaks.
    texts = sorted(labelled(data, "reports"), key=lambda report: report["id"])
    seen = {labels["id"] for labels in (*texts[::2], *(labels for _, labels in pairs))}
    for name, is_seen in (("used to write the rules", True), ("held out", False)):
        part = [one for one in texts if (one["id"] in seen) == is_seen]
        read = [(stated_facts(one["text"], read_form(one["text"]), ""), one) for one in part]
        _print_agreement(f"{len(part)} texts, {name}", agreement(read))


if __name__ == "__main__":
    main()
