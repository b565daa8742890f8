"""The starter with the shipped weights: with the real encoder, and with no model at all."""

import re

import pytest
from PIL import Image

from fusion import FusionError, Library
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.loader import EncoderLoader
from fusion.ingest import starter
from fusion.reports.assets import ASSETS
from tests.encoders.fake import paint

EXAMPLES = ASSETS / "examples"
SENSIBLE = {
    "airliner-overrun": r"(snow|\bicy\b|freezing).*runway",
    "balloon-power-lines": r"balloon",
    "crop-sprayer": r"spray|crop|agricultur|field",
    "engine-fan-blades": r"engine.*(fan|blade|disk)|(fan|blade|disk).*engine",
    "floatplane-lake": r"float|seaplane|amphibi|lake|water",
    "glider-trees": r"glider|sailplane",
    "helicopter-snow": r"helicopter",
    "powered-parachute": r"powered parachute",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory, real_encoder):
    library = Library(tmp_path_factory.mktemp("starter"))
    with library.store.database.writing():
        starter.fill(library.store)
    library.model = EncoderLoader(DEFAULT_ENCODER, real_encoder)
    return library


def assert_sensible(answer, pattern):
    """At least three of the first five reports speak of it."""
    reports = [match.report for match in answer.results[:5]]
    told = [f"{r.title} {r.text} {r.facts['category']}".lower() for r in reports]
    assert sum(bool(re.search(pattern, text)) for text in told) >= 3, [r.title for r in reports]
    assert all(match.evidence for match in answer.results)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("热气球撞上高压电线", "balloon"),
        ("直升机在雪地里侧翻", "helicopter"),
        ("飞机撞鸟", "bird|geese|goose|vulture|eagle|duck|hawk|gull|pelican"),
        ("un globo aerostático chocó con cables eléctricos", "balloon"),
        ("un hidroavión volcó en un lago", SENSIBLE["floatplane-lake"]),
        ("incendio del motor en vuelo", "fire"),
    ],
)
def test_chinese_and_spanish_find_english_reports(library, text, pattern):
    answer = library.search(text=text)
    assert_sensible(answer, pattern)
    assert answer.close_match


@pytest.mark.parametrize("picture", sorted(EXAMPLES.glob("*.png")), ids=lambda path: path.stem)
def test_each_drawing_finds_sensible_reports(library, picture, tmp_path):
    with Image.open(picture) as drawing:
        drawing.convert("RGB").save(tmp_path / "copy.jpg", quality=95)
    answer = library.search(tmp_path / "copy.jpg")
    assert answer.close_match
    assert_sensible(answer, SENSIBLE[picture.stem])


def test_two_photos_find_reports_of_both(library):
    answer = library.search([EXAMPLES / "glider-trees.png", EXAMPLES / "balloon-power-lines.png"])
    assert {"Glider", "Balloon"} <= {match.facts["category"] for match in answer.results}


def test_an_everyday_subject_is_close_to_nothing(library):
    assert not library.search(text="a recipe for chocolate cake with strawberries").close_match


def test_without_a_model_examples_exact_words_and_more_like_this_work(starter_library):
    for picture in EXAMPLES.glob("*.png"):
        answer = starter_library.search(picture)
        assert answer.close_match and not answer.notices
        assert_sensible(answer, SENSIBLE[picture.stem])
    exact = starter_library.search(text="N15NY")
    assert exact.results[0].id == "CHI79FA064"
    assert "matched only exactly" in exact.notices[0]
    balloon = starter_library.browse(where={"category": "Balloon"}).reports[0]
    assert_sensible(starter_library.search(like=balloon.id), "balloon")


def test_without_a_model_a_new_photo_gets_a_message(starter_library, tmp_path):
    photo = paint(tmp_path / "new.png", "red")
    with pytest.raises(FusionError, match=r"needs open_clip_config\.json"):
        starter_library.search(photo)
    answer = starter_library.search(photo, facts={"category": "Glider"})
    assert_sensible(answer, "glider")
    assert "photos were not used" in answer.notices[0]


def test_without_a_model_reports_are_added_and_wait_for_it(starter_library, jsonl, real_encoder):
    outcome = starter_library.add(jsonl({"id": "new", "text": "A zebra crossed the airstrip."}))
    assert "found only by words and facts" in str(*outcome.problems)
    assert starter_library.search(text="zebra").results[0].id == "new"
    with pytest.raises(FusionError, match="no vectors yet"):
        starter_library.search(like="new")
    starter_library.model = EncoderLoader(DEFAULT_ENCODER, real_encoder)
    assert (starter_library.add().encoded, starter_library.info().pending) == (1, 0)
