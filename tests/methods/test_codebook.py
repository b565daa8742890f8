import numpy as np
import pytest

from fusion.methods.codebook import Codebook
from fusion.methods.word_vectors import WordVectors

POINTS = np.random.default_rng(0).normal(size=(3000, 6)).astype(np.float32) * np.arange(1, 7)
CODEBOOK = Codebook.fit(POINTS, 12)


def test_each_round_brings_the_words_closer_to_the_points():
    fits = [Codebook.fit(POINTS, 12, rounds=n).nearest(POINTS, 1)[1].mean() for n in range(4)]
    assert (np.diff(fits) > 0).all()


def test_whitening_evens_the_axes():
    plain, white = ((POINTS @ Codebook.fit(POINTS, 2, whitening=w).projection) for w in (0, 1))
    assert plain.std(axis=0).max() > 5 * plain.std(axis=0).min()
    assert white.std(axis=0).max() < 2 * white.std(axis=0).min()


def test_histograms_count_each_patchs_nearest_word():
    photos = POINTS[:40].reshape(4, 10, 6)
    expected = [np.bincount(CODEBOOK.cosines(p).argmax(axis=1), minlength=12) for p in photos]
    np.testing.assert_array_equal(CODEBOOK.histograms(photos).toarray(), expected)


def test_a_groups_activations_do_not_depend_on_its_neighbours():
    groups = [POINTS[:0], POINTS[:1000], POINTS[:0], POINTS[1000:], POINTS[:1]]
    together = CODEBOOK.activations(groups)
    np.testing.assert_allclose(together, [CODEBOOK.activations([g])[0] for g in groups], atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), [0, 1, 0, 1, 1], atol=1e-5)


def test_a_different_word_is_preferred_to_a_twin_that_scores_a_little_more():
    twins = Codebook(np.eye(3), np.eye(3)[[0, 0, 1, 2]])
    assert np.flatnonzero(twins.varied(np.array([1, 0.95, 0.9, 0]), 2)).tolist() == [0, 2]


def test_more_words_than_vectors_are_refused():
    with pytest.raises(ValueError, match="3 vectors cannot give 4"):
        Codebook.fit(POINTS[:3], 4)


def test_word_vectors_ignore_the_usual_and_agree_with_the_terms_generated():
    random = np.random.default_rng(0)
    generated, typical = random.random((12, 30)), random.random((50, 12))
    usual = typical.mean(axis=0, keepdims=True)
    vectors = WordVectors.fit(generated, typical, usual, 8)
    np.testing.assert_allclose(usual @ vectors.visual, 0, atol=1e-4)
    by_terms = vectors.of_terms(np.sqrt(generated))
    np.testing.assert_allclose(vectors.of_visual(np.eye(12)), by_terms, atol=1e-4)
