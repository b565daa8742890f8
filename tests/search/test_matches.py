"""Searches with the fake encoder, for which a red photo is the word "red"."""

import pytest

from fusion import FusionError
from tests.encoders.fake import paint

FILLER = "Routine entry number {} was made in the logbook on the usual date. "


def ids(answer):
    return [match.id for match in answer.results]


@pytest.fixture
def hangar(library, jsonl):
    texts = {"R": "red wing", "B": "blue tail", "RB": "red blue", "G": "green tail"}
    makes = {"B": "Piper", "G": "Cessna"}
    records = ({"id": k, "text": v, "facts": {"make": makes.get(k)}} for k, v in texts.items())
    library.add(jsonl(*records))
    return library


def test_an_empty_library_has_no_match(library, tmp_path):
    answer = library.search(paint(tmp_path / "a.png", "red"), "wing", {"make": "Piper"})
    assert (answer.results, answer.close_match) == ((), False)


def test_the_last_paragraph_of_a_long_report_is_found_with_its_page(library, jsonl, tmp_path):
    opening = "".join(FILLER.format(n) for n in range(1500))
    ending = FILLER.format("last") + "Yellow residue."
    long = {"id": "long", "text": opening + ending, "page_starts": [0, len(opening)]}
    library.add(jsonl(long, *({"id": n, "text": FILLER.format(n)} for n in range(500))))
    for query in ({"photos": paint(tmp_path / "a.png", "yellow")}, {"text": "residue"}):
        best = library.search(**query).results[0]
        assert best.id == "long"
        assert "Yellow residue." in best.evidence[0].text
        assert best.evidence[0].page == 2


def test_several_photos_are_one_query(hangar, tmp_path):
    red, blue = paint(tmp_path / "red.png", "red"), paint(tmp_path / "blue.png", "blue")
    assert ids(hangar.search([red, blue]))[0] == "RB"
    assert ids(hangar.search([red, blue])) == ids(hangar.search([blue, red]))


def test_facts_steer_without_filtering_and_are_shown_as_evidence(hangar):
    plain, steered = (
        {match.id: match for match in hangar.search(text="tail", facts=facts).results}
        for facts in ({}, {"make": "PIPER"})
    )
    gain = {id_: steered[id_].score - match.score for id_, match in plain.items()}
    assert gain["B"] > gain["R"] == 0 > gain["G"]
    assert steered["B"].evidence[-1].text == "make: Piper"


def test_a_modality_that_is_switched_off_counts_for_nothing(hangar, tmp_path):
    without = hangar.search(paint(tmp_path / "a.png", "red"), "green", without=["photo"])
    assert without.to_json() == hangar.search(text="green").to_json()


def test_more_like_this_leaves_the_report_itself_out_and_encodes_nothing(hangar, fake_encoder):
    fake_encoder.texts.clear()
    found = ids(hangar.search(like="r"))
    assert (found[0], "R" in found, fake_encoder.texts) == ("RB", False, [])


def test_a_photo_is_remembered_by_its_content(hangar, fake_encoder, tmp_path):
    for name, colour in (("a.png", "red"), ("b.png", "red"), ("a.png", "green")):
        hangar.search(paint(tmp_path / name, colour))
    assert fake_encoder.photos == ["red", "green"]


def test_a_bad_query_photo_is_named(hangar, tmp_path):
    (tmp_path / "bad.jpg").write_text("not pixels")
    with pytest.raises(FusionError, match=r"^bad\.jpg: this is not a JPEG"):
        hangar.search([paint(tmp_path / "a.png", "red"), tmp_path / "bad.jpg"])


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"text": " \0"}, "Give a photo"),
        ({"text": "x" * 20_001}, "at most 20,000"),
        ({"photos": [f"{n}.jpg" for n in range(51)]}, "at most 50"),
        ({"text": "x", "top": 0}, "from 1 to"),
        ({"like": "absent"}, "has no report"),
    ],
)
def test_a_query_out_of_bounds_is_refused(hangar, query, message):
    with pytest.raises(FusionError, match=message):
        hangar.search(**query)
