import pytest

from fusion.reports import Report


@pytest.mark.parametrize(
    ("facts", "heading"),
    [
        ({"make": "Cessna", "model": "Cessna 340", "location": "Reno, NV"}, "Cessna 340, Reno, NV"),
        ({"make": "Bell", "model": "Bellwether"}, "Bell Bellwether"),
        ({"model": "172"}, "172"),
        ({}, "A1"),
    ],
)
def test_a_report_without_a_title_is_headed_by_its_aircraft_and_place(facts, heading):
    assert Report("A1", facts=facts).heading == heading
