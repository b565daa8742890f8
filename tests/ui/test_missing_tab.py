"""The Missing modality tab as HTML, on the fake encoder."""

import re

import pytest

from fusion.models.completion import IMPUTER_FILE
from fusion.plots.imputation import slopes
from fusion.ui.panels import matches, missing
from fusion.ui.question import Question
from tests.search.fleet import fleet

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


def test_the_ranking_is_drawn_only_where_it_changes(library):
    def is_drawn(question):
        return "<svg" in missing.view(library, question).partition('id="slopes"')[2]

    assert not is_drawn(Question((library.get("red-0").photos[0].file,), "stall spin"))
    assert is_drawn(Question(text="stall spin", facts={"make": "Cessna"}, without=("text",)))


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
