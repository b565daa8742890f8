import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fusion import Library
from fusion.search import words
from fusion.search.words import Words
from tests.encoders.fake import fake_library

REPORTS = [
    {"id": "CEN24LA001", "text": "It left the runway.", "facts": {"registration": "N4821K"}},
    {"id": "witness", "text": "The pilot of N4821K saw it. N4821K circled."},
    {"id": "AAIB/7", "aliases": ["AO-2019-012"], "facts": {"registration": "VT-EUE"}},
    {"id": "bolt", "text": "The bolt, part number 0541198-2, had failed in fatigue."},
    {"id": "other bolt", "text": "The bolt, part number 0541198-3, had failed."},
    {"id": "operators", "text": "The flaps were NOT set, and a near miss followed."},
    {"id": "order", "text": "A miss, near the flaps."},
    {"id": "N77", "facts": {"registration": "N7315"}},
    {"id": "N77S", "facts": {"registration": "N7315S"}},
]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    (folder / "reports.jsonl").write_text("\n".join(map(json.dumps, REPORTS)))
    library = fake_library(folder / "library")
    library.add(folder / "reports.jsonl")
    return library


@pytest.mark.parametrize(
    ("text", "id_"),
    [
        ("N4821K", "CEN24LA001"),
        ("n-4821k", "CEN24LA001"),
        ("Ｎ４８２１Ｋ", "CEN24LA001"),
        ("N4821K's bolt failed", "CEN24LA001"),
        ("注册号N4821K的事故", "CEN24LA001"),
        ("cen24la001", "CEN24LA001"),
        ("VT-EUE", "AAIB/7"),
        ("vteue", "AAIB/7"),
        ("AO-2019-012", "AAIB/7"),
        ("fatigue of P/N 0541198-3.", "other bolt"),
        ('"near miss"', "operators"),
        ("“miss near”", "order"),
    ],
)
def test_a_mark_or_a_quoted_phrase_finds_its_report_first(library, text, id_):
    answer = library.search(text=text)
    assert (answer.results[0].id, answer.close_match) == (id_, True)


@pytest.mark.parametrize("mark", ["N7315", "N7315S"])
def test_the_last_letter_of_a_registration_is_no_plural(library, mark):
    first, second = Library(library.folder).search(text=mark).results  # by exact words alone
    assert first.facts["registration"] == mark
    assert first.score > second.score + 5


def test_a_mark_that_no_report_has_is_close_to_nothing(library):
    assert not library.search(text="N9999Z").close_match


def test_a_quantity_is_not_taken_for_a_part_number():
    assert Words.of("a 35-knot gust at 5000ft on a 45-degree bank").exact == ()


def test_operators_are_words(library):
    assert [report.id for report in library.browse("flaps NOT set").reports] == ["operators"]
    assert library.browse("fla*").total == library.browse("text:bolt").total == 0


PIECES = ('"', "“", "”", "(", ")", "*", "^", ":", "-", "+", "{", "}", "'", " ", "\0", "_", "\u0301")


@given(st.text() | st.lists(st.sampled_from([*PIECES, "NEAR", "OR", "NOT", "bolt"])).map("".join))
@example("x " * 5000)
@example(" ".join(f"w{n}" for n in range(3000)))
def test_no_text_upsets_the_search(library, text):
    assert library.search(text=f"N4821K, {text}").results


def test_the_evidence_marks_the_words_in_their_context(library):
    evidence = library.search(text="0541198-2 fatigue").results[0].evidence[0]
    assert evidence.text == REPORTS[3]["text"]
    assert [evidence.text[start:end] for start, end in evidence.marks] == ["0541198-2", "fatigue"]


def test_words_beyond_those_scored_in_full_still_count(library, monkeypatch):
    def scores():
        with library.engine.view() as view:
            everywhere, _ = view.catalogue.passing([])
            return Words.of("bolt fatigue flaps").scores(
                view.store.reports, view.catalogue, everywhere
            )

    full = scores()
    monkeypatch.setattr(words, "SCORED_IN_FULL", 1)
    assert scores().max() == full.max()
    monkeypatch.setattr(words, "COMMON", 2)
    assert (scores() > 0).tolist() == (full > 0).tolist()
    assert scores().argmax() == full.argmax()
