"""The rules that read facts and the cause from a report's text. The samples are model-written."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.ingest.pdf.cause import probable_cause
from fusion.ingest.pdf.facts import stated_facts
from fusion.ingest.pdf.form import read_form
from fusion.reports.facts import normalise_fact

OPENING = "On 2 May 2010 the flight left at dawn. "


def facts(text):
    return stated_facts(text, read_form(text), "")


@given(
    st.dates(date(1950, 1, 1), date(2025, 12, 31)),
    st.sampled_from(["%d %B %Y", "%B %d, %Y", "%dth %b, %Y", "%d.%m.%Y", "%d/%m/%Y", "%Y-%m-%d"]),
)
def test_the_day_of_the_occurrence_in_any_spelling(day, spelling):
    text = f"Published on 1 April 2026\nOn {day.strftime(spelling)} a wheel came off."
    assert facts(text)["date"] == day.isoformat()


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("The hangar was destroyed. The airplane sustained minor damage.", "damage", "Minor"),
        ("The helicopter rolled over and was destroyed.", "damage", "Destroyed"),
        ("The fence was substantially damaged.", "damage", None),
        ("Two people had minor injuries and the pilot was killed.", "injury", "Fatal"),
        ("There were no serious injuries.", "injury", "None"),
        ("Fatal Nil Nil\nSerious Nil 02\nMinor 01 Nil", "injury", "Serious"),
        ("Fatal 0 0\nSerious 0 0\nMinor 0 0\nNone 2 5", "injury", "None"),
        ("Fatal 0 0\nSerious 0 0\nMinor/None 2 5", "injury", None),
        ("The glider turned. The glider sank. The helicopter found it.", "category", None),
        ("The glider turned, and then the glider sank.", "category", "Glider"),
        ("The aircraft sank. " * 9 + "The helicopter came. The helicopter left.", "category", None),
        ("It was a PIPER AIRCRAFT CORP PA-18 with skis.", "model", "PA-18"),
        ("It was a De Havilland Canada DHC-2 on floats.", "make", "de Havilland"),
        ("It came down by Diamond Lake, 4 miles out.", "make", None),
        ("Nothing broke. " * 50 + "The pilot had once flown a Cessna 150.", "make", None),
    ],
)
def test_a_fact_is_given_only_when_it_is_clear(text, key, value):
    assert facts(OPENING + text).get(key) == value


def test_a_study_of_many_accidents_has_no_outcome():
    text = "March 3, 2021\nA study of fuel caps. In one case the airplane was destroyed."
    assert facts(text) == {}


def test_a_form_at_the_end_is_read():
    form = (
        "Date and time: 14 June 2021 - 0830\nLocation: Dry Creek\n"
        "Manufacturer and model: Robinson Helicopter Co R44 II\nRegistration: VH-ZZE\n"
        "Injuries: Crew - 0 Passengers - 0\nAircraft damage: Minor"
    )
    assert facts("The skid caught a wire. " * 500 + "\n" + form) == {
        "date": "2021-06-14",
        "location": "Dry Creek",
        "registration": "VH-ZZE",
        "make": "Robinson",
        "model": "R44 II",
        "category": "Helicopter",
        "damage": "Minor",
        "injury": "None",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3.2 Probable cause:\nIce in the fuel.\nIt was cold.\n4. Recommendations\nDrain it.",
         "Ice in the fuel. It was cold."),
        ("Contributing factors\n• A seal had split.\n• Oil ran out.\nOther findings\nIt was dark.",
         "• A seal had split. • Oil ran out."),
        ("The Board determines that the probable cause of this accident was a loose nut.\nSo.",
         "A loose nut."),
        ("The NTSB determined that the probable cause of the accident in 1990 was fog.", ""),
    ],
)  # fmt: skip
def test_the_cause_ends_where_its_statement_does(text, cause):
    assert probable_cause(text) == cause


PIECES = ["Date: ", "31/02/2020", "1 May 2001", "Aircraft: ", "Make: ", "Location: ", "Injuries: ",
          "Bell", " 206", "N12AB", "\n", " ", ",", "(", "on ", "Fatal 1", "x" * 150]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_facts_in_the_librarys_spelling(text):
    assert all(normalise_fact(key, value) == value for key, value in facts(text).items())
