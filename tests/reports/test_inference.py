import pytest

from fusion.reports import Report
from fusion.reports.facts import choices, normalise_fact
from fusion.reports.inference import infer_category, with_inferred
from fusion.reports.vocabulary import fold, load


@pytest.mark.parametrize(
    ("make", "model", "category"),
    [
        ("Robinson", "R44", "Helicopter"),
        ("Cessna", "", "Airplane"),
        ("Schweizer", "269C", "Helicopter"),
        ("Schweizer", "SGS 2-33A", "Glider"),
        ("Schweizer", "G-164B", "Airplane"),
        ("McDonnell Douglas", "MD 500E", "Helicopter"),
        ("McDonnell Douglas", "MD-82", "Airplane"),
        ("Airbus", "AS 350 B3", "Helicopter"),
        ("Airbus", "A350-900", "Airplane"),
        ("Homebuilt", "RV-6A", "Airplane"),
        ("Example Balloons", "77", "Balloon"),
        ("Schweizer", "", ""),
        ("Homebuilt", "Special", ""),
        ("", "", ""),
    ],
)
def test_category(make, model, category):
    assert infer_category(make, model) == category


def test_an_inferred_category_is_marked_and_a_recorded_one_stays():
    filled = with_inferred(Report("a", facts={"make": "Robinson"}))
    assert (filled.facts["category"], filled.inferred) == ("Helicopter", ("category",))
    for untouched in (
        filled,
        Report("b", facts={"make": "Bell", "category": "Glider"}),
        Report("c"),
    ):
        assert with_inferred(untouched) == untouched


def test_rules_speak_the_vocabulary():
    for rule in load("categories")["rules"]:
        assert rule["category"] in ("", *choices("category"))
        for make in rule.get("makes", ()):
            assert fold(normalise_fact("make", make)) == fold(make)
