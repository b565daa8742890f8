"""The shipped reports, and whether the shipped vectors still belong to them."""

from collections import Counter
from urllib.parse import urlsplit

import numpy as np
import pytest
from safetensors.numpy import load_file

from fusion import Library
from fusion.encoders.photos import load_photo
from fusion.encoders.pieces import ReportEncoder
from fusion.ingest.starter import STARTER, starter
from fusion.reports.assets import ASSETS
from fusion.search.senses import EVERYDAY, KNOWN_VECTORS, everyday_subjects
from fusion.store.files import digest

STALE = "run `python -m recipes.vectors`"


@pytest.fixture(scope="module")
def shipped():
    return list(starter())


def test_there_are_300_distinct_occurrences_and_no_line_is_lost(shipped):
    lines = (STARTER / "reports.jsonl").read_bytes().splitlines()
    assert len(shipped) == len(lines) >= 300
    names = Counter(name for report, _ in shipped for name in (report.id, *report.aliases))
    assert max(names.values()) == 1
    assert len({report.text for report, _ in shipped}) == len(shipped)


def test_each_is_a_marked_summary_with_a_cause_and_its_official_link(shipped):
    for report, _ in shipped:
        assert 60 <= len(report.text.split()) <= 120, report.id
        assert report.model_written and report.title and report.cause, report.id
        assert urlsplit(report.url)[:2] in {("https", "www.ntsb.gov"), ("https", "data.ntsb.gov")}
        assert {"date", "category"} <= report.facts.keys(), report.id
        assert all(photo.page and not photo.file for photo in report.photos), report.id


def test_it_has_range(shipped):
    categories = Counter(report.facts["category"] for report, _ in shipped)
    assert min(categories[kind] for kind in ("Airplane", "Helicopter", "Balloon", "Glider")) >= 8


def test_the_vectors_were_made_from_this_very_text(shipped, real_encoder):
    reports, encodings = zip(*shipped, strict=True)
    for ours, fresh in zip(
        encodings, ReportEncoder(real_encoder).encode(reports, encodings), strict=True
    ):
        assert fresh.pieces.tobytes() == ours.pieces.tobytes(), STALE


def test_the_encoder_still_gives_the_shipped_vectors(shipped, real_encoder):
    report, encoding = shipped[0]
    [fresh] = ReportEncoder(real_encoder).encode([report])
    known, picture = load_file(KNOWN_VECTORS), ASSETS / "examples" / "glider-trees.png"
    pairs = [
        (fresh.vectors, encoding.vectors),
        (real_encoder.encode_photos([load_photo(picture)])[0], known[digest(picture)]),
        (real_encoder.encode_texts(everyday_subjects()[-3:]), known[EVERYDAY][-3:]),
    ]
    for now, then in pairs:
        assert (now.astype(np.float32) * then).sum(axis=1).min() > 0.97, STALE
    assert len(known[EVERYDAY]) == len(everyday_subjects()), STALE


def test_only_the_default_library_starts_with_it_and_only_once(starter_library, shipped, tmp_path):
    assert (starter_library.info().summaries, starter_library.info().pending) == (len(shipped), 0)
    starter_library.remove(shipped[0][0].id)
    assert Library().info().reports == len(shipped) - 1
    assert Library(tmp_path / "named").info().reports == 0
