import pytest

from fusion.ingest.pipeline import Import
from fusion.models.hypergraph import Prediction
from fusion.reports import Report
from fusion.reports.progress import silent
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


def test_no_harm_is_predicted_for_an_incident_and_no_long_shot_is_named(library, jsonl, tmp_path):
    (tmp_path / "asrs.csv").write_text("ACN,Synopsis\n700001,A laser lit the snow.")
    library.add(jsonl(*records(2), {"id": "bare", "text": "snow"}), tmp_path / "asrs.csv")

    def shown(centre, **chances):
        injury = Prediction(chances, chances, 0.5, 1.0, 1.0, shown=True)
        library.graph.predictions = lambda *_, **__: {"injury": injury}
        at = Exploration(Question(), (centre,), 5, 1, ["text"], "spectral", "damage", "date")
        return views.neighbourhood(library, at), views.details(library, at)

    assert "(predicted, 60%)" in shown("bare", Fatal=0.6, Minor=0.4)[0]
    assert "no clear prediction" in shown("bare", Fatal=0.4, Minor=0.3, Serious=0.3)[0]
    above, below = shown("700001", Fatal=0.6, Minor=0.4)
    assert "predicted, " not in above
    assert "Worst injury" not in below
    assert "not predicted for this kind of report" in below


def test_reports_that_wait_for_vectors_are_counted(library, jsonl):
    library.add(jsonl(*records(2)))
    at = Exploration(Question(text="snow"), (), 5, 1, ["text"], "spectral", "damage", "date")
    assert "leaves out" not in views.neighbourhood(library, at)
    Import(library.store, library.model, silent).store_all([Report("late", text="snow")])
    assert "leaves out 1 report." in views.neighbourhood(library, at)
