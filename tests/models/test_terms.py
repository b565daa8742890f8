import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.models.terms import Terms, overlap

TEXTS = [
    "Smith landed the ACFT on the floats. The main rotor struck a tree near the floats.",
    "The main rotor separated, Smith said of the ACFT. The floats sank, and a float was found.",
    "A tree fell on the ACFT of Smith.",
    "THE PLT LOST THE MAIN ROTOR OVER THE RWY.",
    "THE PLT WAS ON THE RWY.",
]


def test_terms_are_noun_phrases_without_names_verbs_or_abbreviations():
    assert set(Terms.fit(TEXTS, 50).names) == {"floats", "main rotor", "rotor", "tree"}


def test_where_there_are_enough_things_other_nouns_are_left_out():
    things = """wing tail rudder flap strut spar cabin door seat tire wheel brake engine piston
    valve pump hose tank snow ice fog rain lake river road fence pole wire tree rock"""
    texts = [", ".join(f"the {noun}" for noun in [*things.split(), "decision"])] * 2
    assert set(Terms.fit(texts, 50).names) == set(things.split())
    assert "decision" in Terms.fit(texts, 50, any_noun=True).names


def test_a_library_in_capitals_still_has_terms():
    assert "main rotor" in Terms.fit([text.upper() for text in TEXTS], 50).names


def test_case_and_number_do_not_matter_but_punctuation_does():
    terms = Terms.fit(TEXTS, 50)
    rows = terms.weigh(["MAIN ROTORS", "main-rotor", "main. Rotor", ""]).toarray()
    assert (rows[:, terms.names.index("main rotor")] > 0).tolist() == [True, True, False, False]


def test_a_rarer_or_repeated_term_weighs_more():
    terms = Terms.fit(TEXTS, 50)
    rotor, tree, trees = terms.weigh(["rotor", "tree", "tree, trees"]).sum(axis=1)
    assert rotor < tree < trees


@given(st.text())
def test_any_text_adds_to_a_term_without_hiding_it(text):
    terms = Terms(["tree"], Terms.fit(TEXTS, 1).rarity)
    assert terms.weigh([f"{text}. A tree"]).sum() >= terms.rarity[0]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("main rotor", "rotors", True),
        ("power lines", "powerlines", True),
        ("shore", "shoreline", True),
        ("car", "cargo", False),
        ("main rotor", "main gear", False),
    ],
)
def test_overlap(one, other, expected):
    assert overlap(one, other) is overlap(other, one) is expected
