import pytest

from fusion.ui.hypergraph import views
from fusion.ui.hypergraph.exploration import Exploration
from fusion.ui.question import Question
from tests.graphs import records


def test_markup_in_a_report_stays_text_in_every_view(library, jsonl):
    marked = {"title": "<img src=x> $a^$ --><i>", "facts": {"make": "<img src=y>"}}
    library.add(jsonl(*({**r, **marked, "id": f'"><img {r["id"]}'} for r in records(2))))
    at = Exploration(Question(), ('"><img H0',), 12, 3, ["text"], "spatial", "phase", "make")
    for view in views.VIEWS.values():
        shown = view(library, at)
        assert "&lt;img" in shown
        assert "<img" not in shown


@pytest.mark.parametrize(
    ("question", "modalities", "words"),
    [
        (Question(), ["text"], "Give a photo, some words or a fact"),
        (Question(text="snow"), [], "Switch on words or facts"),
        (Question(facts={"damage": "Minor"}), ["facts"], "It has no neighbours"),
    ],
)
def test_with_nothing_to_draw_it_says_why_and_keeps_the_map(
    library, jsonl, question, modalities, words
):
    library.add(jsonl(*records(2)))
    at = Exploration(question, (), 5, 2, modalities, "spectral", "damage", "date")
    shown = {name: view(library, at) for name, view in views.VIEWS.items()}
    assert words in shown["hulls"]
    assert "A map of 6 reports" in shown["map"]
