from dataclasses import replace

import numpy as np
import pytest

from fusion.ingest.starter import starter
from fusion.models.hypergraph import OPERATORS, PREDICTED, SHIPPED, Graph, GraphModel, judge
from fusion.models.hypergraph.features import Projections
from fusion.models.trials import Case
from fusion.reports import FusionError, Report
from fusion.reports.arrays import unit
from fusion.reports.encoding import PIECE, Encoding, Kind
from fusion.reports.modalities import MODALITIES

WIDTH = 16
DAMAGE = ("Destroyed", "Substantial")


def case(number, facts, /, **vectors):
    pieces = np.array([(Kind[kind.upper()], 0, 0, 0) for kind in vectors], PIECE)
    rows = np.array(list(vectors.values()), np.float16).reshape(-1, WIDTH)
    return Case(Report(str(number), facts=facts), Encoding(pieces, rows))


def told(count, seed):
    """Reports whose text tells the damage, and whose facts tell nothing."""
    random = np.random.default_rng(seed)
    damages = (random.random(count) < 0.7).astype(int)
    texts = unit(np.eye(WIDTH)[damages] + 0.2 * random.normal(size=(count, WIDTH)))
    return [
        case(n, {"damage": DAMAGE[damages[n]], "make": "Piper"}, text=texts[n])
        for n in range(count)
    ]


@pytest.fixture(scope="module")
def fitted():
    return GraphModel.fit(told(60, seed=0))


@pytest.fixture(scope="module")
def shipped():
    return GraphModel.load(SHIPPED)


@pytest.fixture(scope="module")
def starting():
    return [Case(*pair) for pair in starter()]


@pytest.mark.parametrize("operator", OPERATORS)
def test_weights_fitted_on_one_library_predict_in_another(fitted, operator):
    cases = told(40, seed=1)
    graph = Graph.of(fitted.features(cases))
    predictions = [fitted.predict(graph, node, operator) for node in range(40)]
    assert all(prediction.keys() == {"damage"} for prediction in predictions)
    damages = [prediction["damage"] for prediction in predictions]
    assert [d.value for d in damages] == [case.report.facts["damage"] for case in cases]
    assert sum(damages[0].probabilities.values()) == pytest.approx(1)
    assert damages[0].own > 0 and damages[0].neighbours > 0
    assert damages[0].without_underlying[damages[0].value] < damages[0].probability
    weights = fitted.underlying_weights(graph, operator)
    assert weights["damage"] == pytest.approx([d.underlying_weight for d in damages], abs=1e-5)
    assert np.isnan(weights["phase"]).all()


def test_what_does_not_beat_the_majority_is_not_shown(fitted):
    graph = Graph.of(fitted.features(told(20, seed=1)))
    words = fitted.query_features(None, np.eye(1, WIDTH, dtype=np.float32), {})
    facts = fitted.query_features(None, None, {"make": "Piper"})
    assert fitted.predict(graph, words)["damage"].shown
    assert not fitted.predict(graph, facts)["damage"].shown
    assert fitted.predict(graph, fitted.query_features(None, None, {})) == {}


def test_predicted_facts_never_enter_the_features():
    axes, known = np.eye(WIDTH), {"make": "Bell", "date": "2001-02-03"}
    outcome = {"damage": "Destroyed", "injury": "Fatal", "phase": "Cruise"}
    assert outcome.keys() == set(PREDICTED)
    cases = [
        case(0, known, facts=axes[1], text=axes[0]),
        case(1, known | outcome, facts=axes[2], text=axes[0]),
    ]
    for rows in GraphModel.untrained(WIDTH).features(cases).rows.values():
        assert (rows[0] == rows[1]).all()


def test_a_report_has_hyperedges_only_in_its_own_modalities():
    axes, model = np.eye(WIDTH, dtype=np.float32), GraphModel.untrained(WIDTH)
    cases = [
        case(0, {"make": "Bell"}, text=axes[0], photo=axes[1]),
        case(1, {}, text=axes[2], photo=axes[1]),
        case(2, {"make": "Bell"}),
        case(3, {}),
    ]
    graph = Graph.of(model.features(cases))
    found = [[graph.neighbours(n, m)[0].tolist() for m in MODALITIES] for n in range(4)]
    assert found == [[[1], [1], [2]], [[0], [0], []], [[], [], [0]], [[], [], []]]
    assert model.predict(graph, 0) == {}
    nodes, cosines = graph.neighbours(model.query_features(axes[2:3], None, {}), "text", k=1)
    assert (nodes.tolist(), cosines.tolist()) == ([1], [pytest.approx(1)])


def test_axes_are_fitted_once_and_keep_what_tells_reports_apart():
    cases = told(500, seed=6)
    fitted = Projections.random(WIDTH).refit(cases)
    rows = GraphModel(fitted).features(cases).rows["text"]
    destroyed = [case.report.facts["damage"] == "Destroyed" for case in cases]
    assert abs(np.corrcoef(rows[:, 0], destroyed)[0, 1]) > 0.9
    assert fitted.refit(told(500, seed=7)).text is fitted.text
    assert np.isfinite(Projections.random(WIDTH).refit(cases[:1] * 500).text.axes).all()


def test_an_updated_graph_is_the_rebuilt_one(fitted):
    features = fitted.features(told(50, seed=2))
    graph = Graph.from_arrays(Graph.of(features[:30]).arrays())
    graph = graph.without(np.arange(5)).extended(features[25:], np.arange(25, 50))
    rebuilt = Graph.of(features[5:], np.arange(5, 50))
    assert (graph.numbers == rebuilt.numbers).all()
    assert (graph.tables["text"].nodes == rebuilt.tables["text"].nodes).all()


def test_an_empty_library_leaves_a_query_its_own_features(fitted):
    graph = Graph.of(fitted.features([]))
    query = fitted.query_features(None, np.eye(1, WIDTH, dtype=np.float32), {})
    assert not len(graph.neighbours(query, "text")[0])
    assert fitted.predict(graph, query)["damage"].value == "Destroyed"


def test_a_saved_model_predicts_the_same(fitted, tmp_path):
    fitted.save(path := tmp_path / "graph.safetensors")
    loaded, cases = GraphModel.load(path), told(9, seed=3)
    before, after = (m.predict(Graph.of(m.features(cases)), 0) for m in (fitted, loaded))
    assert before == after
    assert loaded.version != GraphModel.untrained(WIDTH).version
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(FusionError, match="damaged"):
        GraphModel.load(path)


def test_only_a_better_refit_wins(fitted):
    untrained, held_out = GraphModel.untrained(WIDTH), told(30, seed=4)
    assert judge(untrained, fitted, held_out).wins
    assert not judge(fitted, untrained, held_out).wins
    assert not judge(fitted, fitted, held_out).wins
    uncoded = [c._replace(report=replace(c.report, facts={})) for c in held_out]
    assert not judge(untrained, fitted, uncoded).wins


def test_too_few_coded_reports_leave_the_heads_as_they_were(fitted):
    refit = GraphModel.fit(told(5, seed=5), fitted)
    assert all(refit.heads[key] is head for key, head in fitted.heads.items())


@pytest.mark.parametrize("fact", ["injury", "phase"])
def test_the_shipped_weights_beat_the_majority_on_the_starter(shipped, starting, fact):
    graph = Graph.of(shipped.features(starting))
    coded = {n: c.report.facts[fact] for n, c in enumerate(starting) if fact in c.report.facts}
    right = sum(shipped.predict(graph, node)[fact].value == value for node, value in coded.items())
    assert right > np.unique(list(coded.values()), return_counts=True)[1].max()
