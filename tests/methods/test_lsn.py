from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from fusion.methods.generation_measures import best_words, context_score, ratio_of_correctness
from fusion.methods.hypernetwork import EMPTY
from fusion.methods.lsn import LSN


def views(seed=0):
    random = np.random.default_rng(seed)
    return [csr_array(random.choice([0, 0, 1, 2], size=(20, width))) for width in (7, 5)]


@given(
    seed=st.integers(0, 9999),
    penalty=st.floats(0, 1),
    power=st.integers(0, 2),
    sharpness=st.integers(0, 3),
)
def test_scores_equal_the_formula_summed_in_a_loop(seed, penalty, power, sharpness):
    model = LSN(penalty=penalty, power=power, sharpness=sharpness, seed=seed).fit(views(seed), 2)
    query = np.random.default_rng(seed).random(12) < 0.3
    asked, expected = set(np.flatnonzero(query)), np.zeros(12)
    for edge, weight in zip(model.joint.vertices, model.joint.weights, strict=True):
        levels = {vertex // 2: vertex % 2 + 1 for vertex in edge if vertex != EMPTY}
        if shared := asked & set(levels):
            firing = weight * len(shared) ** sharpness / (penalty * len(asked - shared) + 1)
            for word, level in levels.items():
                expected[word] += level**power * firing
    scores = model.generate([csr_array(query[None, :7]), csr_array(query[None, 7:])])
    np.testing.assert_allclose(np.hstack(scores)[0], expected, rtol=1e-4)


@given(seed=st.integers(0, 9999))
def test_a_joint_hyperedge_takes_both_halves_from_one_sample(seed):
    data = views(seed)
    joint = LSN(seed=seed).fit(data, np.arange(20) % 3 + 1).joint
    samples, edges = np.hstack([view.toarray() for view in data]), joint.levels(12).toarray()
    matching = ((edges[:, None] == 0) | (edges[:, None] == samples)).all(axis=2).sum(axis=1)
    assert matching.min() >= 1
    assert matching.tolist() == joint.matches.tolist()
    assert edges[:, :7].any(axis=1).all() and edges[:, 7:].any(axis=1).all()


def test_replacing_light_hyperedges_makes_each_layer_heavier():
    before, after = (LSN(rounds=rounds).fit(views()).layers for rounds in (0, 5))
    for old, new in zip(before, after, strict=True):
        assert len(new.weights) == len(old.weights)
        assert new.weights.mean() > 1.03 * old.weights.mean()


def test_sharpness_tells_apart_what_pairs_cannot():
    """Each visual word is seen once with each term: only their combinations differ."""
    terms = csr_array([[1, 0], [1, 0], [0, 1], [0, 1]])
    visual = csr_array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]])
    model = LSN(orders=(1, 8), sharpness=3).fit([terms, visual], 50)
    assert model.generate([None, visual])[0].argmax(axis=1).tolist() == [0, 0, 1, 1]


def test_many_queries_give_what_each_gives_alone():
    model, queries = LSN().fit(views()), csr_array(np.random.default_rng(0).random((150, 5)))
    alone = [model.generate([None, queries[[row]]])[0][0] for row in (0, 64, 149)]
    np.testing.assert_allclose(model.generate([None, queries])[0][[0, 64, 149]], alone)


def test_the_seed_settles_the_fit():
    first, again, other = (LSN(seed=seed).fit(views()).joint.vertices for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ([[[1]], [[1], [1]]], "same rows"),
        ([[[0.5]], [[1]]], "three_levels"),
        ([[[1], [0]], [[0], [1]]], "both views"),
    ],
)
def test_unfit_views_are_refused(data, reason):
    with pytest.raises(ValueError, match=reason):
        LSN().fit([csr_array(view) for view in data])


def test_a_query_of_another_width_is_refused():
    with pytest.raises(ValueError, match=r"\(5, 7\), not the fitted \(7, 5\)"):
        LSN().fit(views()).generate(views()[::-1])


def test_the_words_of_the_query_are_never_hits():
    true, query = np.array([[1, 1, 1, 0, 0]], bool), np.array([[1, 0, 0, 0, 0]], bool)
    words = best_words(np.array([[9.0, 5, 1, 4, 0]]), np.array([2]), query)
    assert np.flatnonzero(words).tolist() == [1, 3]
    assert ratio_of_correctness(words, true).tolist() == [0.5]


@given(words=st.sets(st.integers(0, 6), min_size=1))
def test_context_score_equals_a_loop_over_pairs(words):
    samples = views()[0].toarray()
    pairs = sum((samples[:, i] * samples[:, j]).mean() for i, j in combinations(words, 2))
    generated = np.isin(np.arange(7), list(words))[None]
    assert context_score(generated, csr_array(samples))[0] == pytest.approx(pairs / len(words))
