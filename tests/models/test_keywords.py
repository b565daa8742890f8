import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load, save

from fusion.models.associations import Associations
from fusion.models.keywords import Keywords
from fusion.models.keywords_fit import fit_keywords
from fusion.reports import FusionError

TOPICS = ["snow", "floats", "main rotor", "fire", "fence", "balloon", "propeller", "runway"]
WIDTH = 24
NO_PHOTOS = np.empty((0, 1, WIDTH), np.float32)


def vectors(topics, gap, seed):
    """A topic is an axis. The last axis is the gap between text and photos."""
    rows = np.eye(WIDTH)[topics] + gap * np.eye(WIDTH)[-1]
    return (rows + np.random.default_rng(seed).normal(0, 0.05, rows.shape)).astype(np.float32)


def photo(*topics, seed=999):
    return vectors([list(topics)], -1, seed)


def library(count=160, pictured=40, views=1):
    topics = [number % len(TOPICS) for number in range(count)]
    return (
        [f"They saw the {TOPICS[topic]}." for topic in topics],
        [vectors([topic], 1, seed) for seed, topic in enumerate(topics)],
        [photo(*[t] * views, seed=n) if n < pictured else NO_PHOTOS for n, t in enumerate(topics)],
    )


@pytest.fixture(scope="module")
def model():
    return fit_keywords(*library())


@pytest.mark.parametrize("shape", [{}, {"views": 3}, {"pictured": 0}])
def test_a_new_photo_yields_its_topic(shape):
    model = fit_keywords(*library(**shape))
    for topic, name in enumerate(TOPICS):
        assert model.of_photos(photo(topic)).keywords[0].term in name


def test_a_library_without_photos_borrows_the_gap_between_photos_and_text(model):
    alone, helped = (fit_keywords(*library(pictured=0), like=like) for like in (None, model))
    assert alone.means[1, -1] > 0.9 and helped.means[1, -1] < -0.9


def test_every_keyword_has_a_path_from_where_it_was_seen(model):
    found = model.of_photos(np.concatenate([photo(0, 0), photo(0, 3)]))
    terms = {keyword.term for keyword in found.keywords}
    assert terms == {"snow", "fire"} == {term for edge in found.hyperedges for term in edge.terms}
    seen = {sighting.word.number for sighting in found.sightings}
    assert seen == {word for edge in found.hyperedges for word in edge.visual_words}
    assert {(s.photo, s.view) for s in found.sightings if s.word.name.startswith("fire")} == {
        (1, 1)
    }


def test_words_yield_visual_words_that_point_to_the_right_region(model):
    regions = photo(*range(len(TOPICS)))[0]
    assert (regions @ model.visual_words_of("A FENCE")[0].centre).argmax() == TOPICS.index("fence")


def test_photos_and_words_find_reports_of_their_topic(model):
    texts, passages, _ = library(8)
    reports = model.embed_report(texts, passages, [NO_PHOTOS] * 8)
    for topic, name in enumerate(TOPICS):
        assert (reports @ model.embed_photos(photo(topic))).argmax() == topic
        assert (reports @ model.embed_text(name)).argmax() == topic


def test_a_report_of_photos_alone_is_found(model):
    reports = model.embed_report([""] * 8, [NO_PHOTOS[:, 0]] * 8, library(8)[2])
    assert (reports @ model.embed_text("balloon")).argmax() == TOPICS.index("balloon")


def test_nothing_in_gives_nothing_out(model):
    assert model.of_photos(NO_PHOTOS) == Associations()
    assert model.visual_words_of("qwerty") == []
    assert not model.embed_text("qwerty").any()
    assert not model.embed_photos(NO_PHOTOS).any()
    assert not model.embed_report([""], [NO_PHOTOS[:, 0]], [NO_PHOTOS]).any()
    assert model.embed_report([], [], []).shape == (0, model.width)


def test_a_saved_model_answers_as_a_fresh_fit_does(model):
    saved = Keywords.from_state(load(save(fit_keywords(*library()).state())))
    assert saved.of_photos(photo(1, 2)).hyperedges == model.of_photos(photo(1, 2)).hyperedges
    np.testing.assert_array_equal(saved.embed_report(*library()), model.embed_report(*library()))


def test_photos_without_text_and_reports_without_either_do_not_stop_a_fit():
    texts, passages, photos = library()
    model = fit_keywords(
        ["", "", *texts], [NO_PHOTOS[:, 0]] * 2 + passages, [photo(1), NO_PHOTOS, *photos]
    )
    assert model.of_photos(photo(0)).keywords[0].term == "snow"


@pytest.mark.parametrize("count", [0, 1, 8])
def test_reports_with_no_words_in_common_are_refused(count):
    with pytest.raises(FusionError, match="more reports"):
        fit_keywords(*library(count))


def test_the_smallest_library_that_fits_still_answers():
    model = fit_keywords(*library(10))
    assert model.of_photos(photo(0)).keywords[0].term == "snow"
    assert model.visual_words_of("snow")
    assert np.isfinite(model.embed_report(*library(10))).all()


def test_torch_is_not_imported():
    check = "import sys, fusion.models.keywords_fit; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
