import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from fusion.methods.hypernetwork import EMPTY, Hypernetwork, draw, three_levels


def drawn(seed, count, order):
    random = np.random.default_rng(seed)
    samples = random.integers(3, size=(count, 6))
    samples[:, 0] = 1
    sources = random.integers(count, size=40)
    return samples, sources, draw(csr_array(samples), sources, order, random)


def holds(sample, edge):
    return all(sample[vertex // 2] == vertex % 2 + 1 for vertex in edge if vertex != EMPTY)


@given(seed=st.integers(0, 9999), count=st.sampled_from([1, 63, 64, 130]), order=st.integers(1, 5))
def test_weights_equal_those_of_a_plain_count(seed, count, order):
    samples, _, edges = drawn(seed, count, order)
    expected = [
        1 / (sum(holds(sample, edge) for sample in samples) + len(set(edge) - {EMPTY}))
        for edge in edges
    ]
    weights = Hypernetwork.weighed(edges, csr_array(samples)).weights
    np.testing.assert_allclose(weights, expected, rtol=1e-6)


@given(seed=st.integers(0, 9999), order=st.integers(1, 5))
def test_a_hyperedge_is_a_part_of_its_sample_with_no_vertex_twice(seed, order):
    samples, sources, edges = drawn(seed, 9, order)
    levels = Hypernetwork.weighed(edges, csr_array(samples)).levels(6).toarray()
    assert levels.any(axis=1).all()
    assert ((levels == 0) | (levels == samples[sources])).all()


def test_the_lightest_are_those_that_most_samples_share():
    network = Hypernetwork(np.arange(4)[:, None], np.array([1, 9, 2, 7]))
    light = network.lightest(0.5, np.random.default_rng(0))
    assert network.without(light).matches.tolist() == [1, 2]


def test_levels_split_each_row_at_its_own_mean():
    values = csr_array([[0, 0.1, 0.5], [0, 0, 0], [0.1, 0.1, 0.1], [90, 10, 0]])
    assert three_levels(values).toarray().tolist() == [[0, 1, 2], [0, 0, 0], [1, 1, 1], [2, 1, 0]]
