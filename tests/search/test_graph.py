import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fusion.models.hypergraph import GraphModel
from fusion.reports import FusionError
from fusion.search.graph import Explorer, keeper, predicted_json, projection
from tests.encoders.fake import paint
from tests.graphs import query, records, train


@pytest.fixture
def filled(library, jsonl):
    library.add(jsonl(*records(20)))
    return library


@pytest.fixture
def joined(monkeypatch):
    """The id of every report whose features are worked out."""
    ids, features = [], GraphModel.features

    def noting(model, cases):
        ids.extend(case.report.id for case in cases)
        return features(model, cases)

    monkeypatch.setattr(GraphModel, "features", noting)
    return ids


def members(near):
    return [(e.modality, {near.nodes[m].id for m in e.members}) for e in near.hyperedges]


def test_hyperedges_hold_like_reports_and_are_named_for_what_they_share(filled):
    near = filled.graph.neighbourhood("h3", k=4, hops=1)
    assert [(kind, len(ids), {i[0] for i in ids}) for kind, ids in members(near)] == [
        ("text", 5, {"H"}),
        ("facts", 5, {"H"}),
    ]
    words, facts = near.hyperedges
    assert set(words.shared) == {("rotor", 5), ("snow", 5)}
    assert set(facts.shared) == {("Bell", 5), ("Helicopter", 5)}


def test_a_further_hop_starts_from_a_report_that_the_last_one_reached(filled):
    near = filled.graph.neighbourhood(query(text="the basket hit a wire"), k=3, hops=3)
    assert near.nodes[0].report is None
    assert {edge.hop for edge in near.hyperedges} == {1, 2, 3}
    assert all(near.nodes[edge.members[0]].hop == edge.hop - 1 for edge in near.hyperedges)


@pytest.mark.parametrize("operator", ["spectral", "spatial"])
def test_influence_is_the_centres_row_of_the_dense_operator(filled, operator):
    near = filled.graph.neighbourhood("B2", hops=2, modalities=["text"], operator=operator)
    shown = list(near.shown_nodes)
    h = np.array([[n in e.members for e in near.shown_edges.values()] for n in shown], float)
    degrees, core = h.sum(1), h / h.sum(0) @ h.T
    scale = np.sqrt(np.outer(degrees, degrees)) if operator == "spectral" else degrees[:, None]
    row = np.linalg.matrix_power(core / scale, 2)[0, 1:]
    assert [near.nodes[n].influence for n in shown[1:]] == pytest.approx(row / row.sum(), abs=1e-5)


def test_words_matched_to_a_photo_are_marked_as_inferred(filled, tmp_path):
    near = filled.graph.neighbourhood(query([paint(tmp_path / "a.png", "red")]), hops=2)
    assert [edge.inferred for edge in near.hyperedges] == [True, False, False]


def test_predictions_need_weights_and_give_only_what_beats_the_majority(filled):
    asked = query(text="the rotor struck the snow")
    assert filled.graph.predictions(asked) == {}
    train(filled)
    predicted = predicted_json(filled.graph.predictions(asked))
    assert list(predicted) == ["damage"]
    assert predicted["damage"]["value"] == "Destroyed"
    assert filled.graph.predictions(query(like="B1"))["damage"].value == "Minor"
    weights = filled.graph.weights("damage")
    assert len(weights) == 60
    assert np.isclose(weights, filled.graph.neighbourhood("B1").nodes[0].weight).any()


def test_only_changed_reports_join_and_the_result_is_that_of_a_rebuild(filled, jsonl, joined):
    filled.graph.neighbourhood("H1")
    gone = filled.graph.neighbourhood("H1").nodes[1].id
    joined.clear()
    filled.remove(gone)
    filled.add(jsonl({"id": "twin", "title": "Bell 1", "text": records(2)[3]["text"]}))
    near = filled.graph.neighbourhood("H1", k=1, hops=1)
    assert joined == ["twin"]
    assert members(near)[0] == ("text", {"H1", "twin"})
    assert gone not in {node.id for node in filled.graph.neighbourhood("H1", k=12).nodes}
    for saved in filled.store.derived.glob("graph-*"):
        saved.unlink()
    assert members(Explorer(filled.engine).neighbourhood("H1", k=1, hops=1))[0] == members(near)[0]


@pytest.mark.parametrize("damage", [None, "cut", "flipped"])
def test_the_saved_graph_is_used_unless_it_is_damaged(filled, joined, damage):
    before = members(filled.graph.neighbourhood("G5"))
    [saved] = filled.store.derived.glob("graph-*")
    content = bytearray(saved.read_bytes())
    content[len(content) // 2] ^= damage == "flipped"
    saved.write_bytes(content[:999] if damage == "cut" else content)
    joined.clear()
    assert members(Explorer(filled.engine).neighbourhood("G5")) == before
    assert len(joined) == (60 if damage else 0)


def test_a_search_does_without_predictions_while_a_large_graph_is_built(filled, monkeypatch):
    train(filled)
    go, features = threading.Event(), GraphModel.features
    monkeypatch.setattr(GraphModel, "features", lambda *given: go.wait(30) and features(*given))
    monkeypatch.setattr(keeper, "BATCH", 25)
    monkeypatch.setattr(keeper, "PATIENCE", 0)
    try:
        assert filled.graph.predictions("H1") == {}
    finally:
        go.set()
    assert filled.graph.predictions("H1", wait=True) == filled.graph.predictions("H1") != {}


def test_a_report_beyond_the_sample_joins_as_a_query_does(filled, joined, monkeypatch):
    monkeypatch.setattr(keeper, "MOST_NODES", 40)
    filled.graph.prepare()
    assert len(joined) == 40
    outsider = min({f"H{n}" for n in range(20)} - set(joined))
    near = filled.graph.neighbourhood(outsider, k=4, hops=1)
    assert near.nodes[0].id == outsider
    assert {node.id[0] for node in near.nodes} == {"H"}
    assert filled.graph.library_map(near=near).marked[0][0].id == outsider


def test_threads_share_one_build(filled, joined):
    explorer = filled.graph
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: members(explorer.neighbourhood("B7")), range(4)))
    assert found == found[:1] * 4
    assert len(joined) == 60


def test_the_map_keeps_groups_apart_and_holds_still_as_reports_come(filled, jsonl, monkeypatch):
    monkeypatch.setattr(projection, "LANDMARKS", 45)
    near = filled.graph.neighbourhood(query(text="the basket hit a wire"))
    chart = filled.graph.library_map("category", near)
    middles = np.array([chart.points[chart.codes == code].mean(0) for code in range(3)])
    nearest = np.linalg.norm(chart.points[:, None] - middles, axis=2).argmin(1)
    assert (nearest == chart.codes).all()
    star = chart.marked[0][1]
    assert chart.values[np.linalg.norm(middles - star, axis=1).argmin()] == "Balloon"
    node, place = chart.marked[1]
    assert filled.graph.report_at(place) == node.id
    assert filled.graph.report_at((5, 5)) is None
    filled.add(jsonl(*records(1, start=20)))
    later = filled.graph.library_map("weather")
    assert later.points[:60] == pytest.approx(chart.points, abs=1e-3)
    assert later.codes.tolist() == [-1] * 63


def test_a_library_of_one_report_has_a_map_and_no_hyperedges(library, jsonl):
    assert library.graph.predictions(query(text="snow")) == {}
    with pytest.raises(FusionError, match="no encoded reports"):
        library.graph.neighbourhood(query(text="snow"))
    library.add(jsonl(records(1)[0]))
    near = library.graph.neighbourhood("H0")
    assert near.hyperedges == ()
    assert np.isfinite(library.graph.library_map("make", near).points).all()


@pytest.mark.parametrize(
    "wrong", [{"k": 0}, {"k": 13}, {"hops": 4}, {"modalities": ["sound"]}, {"operator": "x"}]
)
def test_a_wrong_setting_is_refused_with_the_choices(library, wrong):
    with pytest.raises(FusionError, match="choose from"):
        library.graph.neighbourhood("H1", **wrong)
