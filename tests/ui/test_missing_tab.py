"""The Missing modality tab: as HTML on the fake encoder, and once in Chromium on the starter."""

import re

import pytest
from playwright.sync_api import expect

from fusion.models.completion import IMPUTER_FILE
from fusion.plots.imputation import slopes
from fusion.ui.panels import matches, missing
from fusion.ui.question import Question
from tests.search.fleet import fleet
from tests.ui.served import open_tab, search_words

HOSTILE = "<img src=x onerror=alert(1)> $x^$"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    odd = {"id": "odd", "title": HOSTILE, "text": f"red stall spin {HOSTILE}"}
    return fleet(tmp_path_factory.mktemp("fleet"), odd)[0]


def test_users_text_stays_text(library):
    question = Question(text=f"stall spin {HOSTILE}", facts={"make": HOSTILE}, without=("facts",))
    shown = missing.view(library, question)
    assert "you gave <b>&lt;img" in shown
    assert 'data-report="odd">&lt;img' in shown
    assert "<img src=x" not in shown


def test_the_nearest_photos_are_shown_where_the_library_has_their_files(library):
    shown = missing.view(library, Question(text="gear collapse"))
    assert f'src="pictures/{library.get("blue-0").photos[0].file.name}"' in shown
    assert "does not hold their files" not in shown


def test_facts_guessed_from_a_photo_alone_have_no_percentages(library):
    def chances(question):
        return re.search(r'<dl class="chances">.*</dl>', missing.view(library, question), re.S)[0]

    red = library.get("red-0").photos[0].file
    assert "Piper" in chances(Question((red,)))
    assert "%" not in chances(Question((red,)))
    assert "%" not in chances(Question((red,), "stall spin", without=("text",)))
    assert "%" in chances(Question((red,), "stall spin"))


def test_cards_label_what_was_imputed(library):
    shown = matches.view(library, Question(facts={"make": "Piper"}, top=25))
    assert '<span class="imputed text">Imagined words +' in shown


def test_the_tab_says_why_it_has_nothing_to_show(tmp_path):
    library, _ = fleet(tmp_path)
    whole = Question((tmp_path / "red.png",), "spin", {"make": "Piper"})
    assert "Switch off" in missing.view(library, whole)
    assert "whole report" in missing.view(library, Question(like="red-0"))
    assert "Too little" in missing.view(library, Question(facts={"damage": "Minor"}))
    assert "No reports were found" in missing.view(
        library, Question(text="spin", where={"make": "Boeing"})
    )
    (library.folder / IMPUTER_FILE).unlink()
    library.store.touch()
    assert "to train it" in missing.view(library, Question(text="spin"))


def test_a_slope_runs_to_the_foot_where_a_report_ranks_low_or_not_at_all():
    [axes] = slopes(["a", "b", "c"], {"A": [None, 30, 1], "B": [1, 1, 2]}).axes
    assert [list(line.get_ydata()) for line in axes.lines] == [[11, 11], [11, 1], [1, 1], [1, 2]]
    assert [label.get_text() for label in axes.texts] == ["A", "B", "B", "B"]


def test_a_photo_that_is_switched_off_is_imagined_and_compared(served, visit):
    page = visit(served)
    page.locator("[data-action=example]").nth(1).click()
    expect(page.locator(".card").first).to_contain_text("balloon", ignore_case=True)
    search_words(page, "hot-air balloon drifted into power lines")
    tab = open_tab(page, "Missing modality")
    expect(tab.locator(".imagined h3")).to_have_text(["Imagined facts"])

    page.get_by_label("Photos", exact=True).uncheck()
    photo = tab.locator("[data-modality=photo]")
    expect(photo.locator(".keywords")).to_contain_text("balloon")
    expect(photo).to_contain_text("does not hold their files")
    nearness = [float(cell) for cell in photo.locator("td:first-of-type").all_inner_texts()]
    assert len(nearness) == 5
    assert min(nearness[:4]) > nearness[4] == 0
    expect(tab.locator("#slopes thead th")).to_have_count(4)

    tab.locator("#slopes button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("balloon", ignore_case=True)
    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 390, "height": 800})
    assert photo.evaluate("box => box.scrollWidth <= box.clientWidth && box.offsetWidth <= 390")
