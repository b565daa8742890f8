import pytest
import xgi
from playwright.sync_api import expect

from fusion.ui.hypergraph import views
from fusion.ui.hypergraph.exploration import Exploration
from fusion.ui.question import Question
from tests.graphs import records
from tests.ui.served import serving


@pytest.fixture
def starter(tmp_path):
    """A server without the model, which the example drawings do not need."""
    with serving(tmp_path, FUSION_MODEL=tmp_path / "no-model") as server:
        yield server


def test_a_visitor_walks_the_hypergraph_and_comes_back(starter, visit, tmp_path):
    page = visit(starter)
    page.get_by_role("tab", name="Hypergraph").click()
    tab, spots, centre = map(page.locator, ("#hypergraph", ".hulls button", "#centre"))
    expect(centre).to_have_text("Around your search")
    spots.first.hover()
    expect(spots.first.locator(".tip")).to_have_css("opacity", "1")
    title = spots.first.locator("b").inner_text()
    hulls, matrix = (tab.locator(view).bounding_box() for view in (".hulls", ".matrix"))
    assert hulls["y"] == matrix["y"]
    assert hulls["x"] + hulls["width"] <= matrix["x"]
    # The map is drawn last, and rings the centre's neighbours: so it tells when a redraw is over.
    ring = tab.locator(f".library-map [data-value={spots.first.get_attribute('data-value')}]")
    expect(ring).to_have_count(1)

    def places():
        return set(spots.evaluate_all("all => all.map(s => s.dataset.value + s.style.cssText)"))

    before = places()
    tab.get_by_role("checkbox", name="Facts").uncheck()
    expect(spots).not_to_have_count(len(before))
    assert set() < places() < before

    spots.first.press("Enter")
    expect(centre).to_have_text(title)
    expect(centre).to_be_focused()
    expect(ring).to_have_count(0)
    with page.expect_download() as saving:
        tab.get_by_role("button", name="Save as HIF").click()
    saving.value.save_as(tmp_path / "near.json")
    saved = xgi.read_hif(tmp_path / "near.json")
    assert saved.nodes[saved["centre"]]["title"] == title
    assert saved.num_nodes == spots.count() + 1

    tab.get_by_role("button", name="Back").click()
    expect(centre).to_have_text("Around your search")
    expect(ring).to_have_count(1)
    tab.locator(".library-map [id=points-0] use").first.scroll_into_view_if_needed()
    tab.locator(".library-map [id=points-0] use").first.click(force=True)
    expect(tab.get_by_role("button", name="Back")).to_be_visible()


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
