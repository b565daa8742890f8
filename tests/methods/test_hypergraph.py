import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.methods.hypergraph.hgnn import hgnn
from fusion.methods.hypergraph.neighbours import NOBODY, Neighbours
from fusion.methods.hypergraph.operators import OPERATORS, Hypergraph
from fusion.methods.hypergraph.rhgnn import RHGNN
from fusion.reports.arrays import unit

seeds = st.integers(0, 10**6)
operators = st.sampled_from(OPERATORS)


def scattered(random, size):
    """Rows, of which about a third lack the modality."""
    return random.standard_normal((size, 4), np.float32), random.random(size) < 0.7


def dense_incidence(neighbours):
    incidence = np.eye(len(neighbours))
    for centre, members in enumerate(neighbours):
        incidence[members[members != NOBODY], centre] = 1
    return incidence[:, incidence.sum(0) > 1]


def dense_operator(h, w, operator):
    """The paper's eq. 15, with the identity's row for a node in no hyperedge."""
    degrees = h @ w
    inverse = np.diag(1 / np.where(degrees > 0, degrees, 1))
    core = h @ np.diag(w) @ np.diag(1 / h.sum(0)) @ h.T + np.diag(degrees == 0)
    return inverse**0.5 @ core @ inverse**0.5 if operator == "spectral" else inverse @ core


def two_modalities(random, size):
    tables = [Neighbours.of(rows, 3, has) for rows, has in (scattered(random, size) for _ in "ab")]
    graph = Hypergraph.concatenated([Hypergraph.of_neighbours(t.nodes) for t in tables], [1, 0.25])
    first, second = (dense_incidence(table.nodes) for table in tables)
    weights = np.repeat([1, 0.25], [first.shape[1], second.shape[1]])
    return tables, graph, np.hstack([first, second]), weights


def assert_nearest(table, rows, present):
    apart = ((rows[:, None] - rows) ** 2).sum(2)
    apart[~present] = apart[:, ~present] = np.inf
    np.fill_diagonal(apart, np.inf)
    apart = np.hstack([apart, np.full((len(rows), 3), np.inf)])
    np.testing.assert_allclose(table.distances, np.sort(apart)[:, :3], atol=1e-4)
    np.testing.assert_allclose(
        np.take_along_axis(apart, table.nodes, 1), table.distances, atol=1e-4
    )
    assert (np.isinf(table.distances) == (table.nodes == NOBODY)).all()


@given(seeds, st.integers(0, 25), st.integers(0, 25))
def test_neighbours_stay_the_nearest_as_nodes_come_and_go(seed, old, new):
    random = np.random.default_rng(seed)
    rows, present = scattered(random, old + new)
    first = Neighbours.of(rows[:old], 3, present[:old])
    table = first.extended(rows[old:], present[old:])
    gone = random.random(old + new) < 0.3
    assert_nearest(table.without(gone), rows[~gone], present[~gone])
    assert_nearest(table, rows, present)
    assert_nearest(first, rows[:old], present[:old])


def test_a_node_among_its_twins_is_not_its_own_neighbour():
    nodes = Neighbours.of(np.ones((9, 2), np.float32), 3).nodes
    assert ((nodes != np.arange(9)[:, None]) & (nodes != NOBODY)).all()


@given(seeds, st.integers(1, 25), operators, st.integers(0, 4))
def test_propagation_is_the_dense_formula(seed, size, operator, hops):
    random = np.random.default_rng(seed)
    _, graph, h, w = two_modalities(random, size)
    rows, _ = scattered(random, size)
    expected = np.linalg.matrix_power(dense_operator(h, w, operator), hops) @ rows
    np.testing.assert_allclose(graph.propagate(rows, operator, hops), expected, atol=1e-5)


@given(seeds, st.integers(1, 25), operators)
def test_a_newcomer_gets_its_row_of_the_larger_hypergraph(seed, size, operator):
    random = np.random.default_rng(seed)
    tables, graph, h, w = two_modalities(random, size)
    found = [table.search(*scattered(random, 1), np.array([NOBODY]))[0] for table in tables]
    h = np.vstack([h, np.zeros(h.shape[1])])
    for [members], weight in zip(found, [1, 0.25], strict=True):
        if len(members := members[members != NOBODY]):
            h = np.column_stack([h, np.isin(np.arange(size + 1), [*members, size])])
            w = np.append(w, weight)
    members = np.stack(found, axis=1)
    [itself], others = graph.join(members, np.float32([1, 0.25]), operator)
    row = np.bincount(members[members != NOBODY], others[members != NOBODY], size)
    np.testing.assert_allclose([*row, itself], dense_operator(h, w, operator)[-1], atol=1e-5)


@pytest.mark.parametrize("operator", OPERATORS)
def test_hyperedges_clean_up_noisy_features(operator):
    random = np.random.default_rng(0)
    labels = np.arange(300) % 3
    rows = unit(np.eye(3, 8, dtype=np.float32)[labels] + random.standard_normal((300, 8), "f"))
    classmates = 3 * random.integers(100, size=(300, 5)) + labels[:, None]
    graph, train = Hypergraph.of_neighbours(classmates), np.arange(60)

    def rhgnn(hops):
        propagated = graph.propagate(rows, operator, hops)
        network = RHGNN.blank(8, 3, 0.3).fitted(rows[train], propagated[train], labels[train], 0.1)
        return np.mean(network.terms(rows, propagated).logits.argmax(1) == labels)

    logits = hgnn(graph, operator, rows, train, labels[train], epochs=60)
    assert rhgnn(0) < 0.7
    assert rhgnn(2) > 0.95
    assert np.mean(logits.argmax(1) == labels) > 0.95


def test_the_weight_rises_for_unseen_nodes_whose_own_features_are_reliable():
    random = np.random.default_rng(0)
    labels, noise = random.integers(2, size=(2, 2000))
    reliable = np.arange(2000) % 2 == 0
    told = np.where(reliable, labels, noise)
    own = unit(np.column_stack([2 * told - 1, 2 * reliable - 1]).astype(np.float32))
    propagated = np.column_stack([2 * labels - 1 + random.normal(size=2000), np.ones(2000)])
    propagated = propagated.astype(np.float32)

    def terms(reach):
        network = RHGNN.blank(2, 2, reach).fitted(own[:1000], propagated[:1000], labels[:1000], 1)
        return network.terms(own[1000:], propagated[1000:])

    full, ablated = terms(4), terms(0)
    assert full.weights[0] > 0.7 > 0.3 > full.weights[1]
    assert not ablated.own.any()
    errors = [np.sum(t.logits.argmax(1) != labels[1000:]) for t in (full, ablated)]
    assert errors[0] < 0.7 * errors[1]


def test_a_strong_decay_holds_a_refit_at_its_start():
    rows, labels = np.eye(2, dtype=np.float32), np.arange(2)
    start = RHGNN.blank(2, 2, 1).fitted(rows, rows, labels, 0.1)
    for decay, expected in (100, labels), (0.01, labels[::-1]):
        refit = start.fitted(rows, rows, labels[::-1].copy(), decay)
        assert (refit.terms(rows, rows).logits.argmax(1) == expected).all()
