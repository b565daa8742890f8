"""Searches that lack a modality, in a library where a red photo means a Piper that spun."""

import json
from dataclasses import replace
from itertools import combinations

import pytest

from fusion.models.completion import IMPUTER_FILE, Completer
from fusion.reports.assets import ASSETS
from fusion.reports.modalities import MODALITIES
from fusion.search.engine import weights_file
from tests.encoders.fake import paint
from tests.search.fleet import WEIGHTS, fleet

LOSSES = [off for count in (1, 2) for off in combinations(MODALITIES, count)]
ARGUMENTS = {"photo": "photos", "text": "text", "facts": "facts"}
OTHERS = (
    {"id": "uncoded-blue", "text": "blue gear collapse"},
    {"id": "uncoded-red", "text": "red stall spin"},
    {"id": "marked", "text": "paperwork", "facts": {"registration": "N252G", "make": "Bell"}},
)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return fleet(tmp_path_factory.mktemp("fleet"), *OTHERS)


@pytest.fixture
def library(made):
    return made[0]


@pytest.fixture
def whole(library):
    photo = library.folder.parent / "red.png"
    return {"photos": [photo], "text": "stall spin", "facts": {"make": "Piper"}}


def ids(matches):
    return [match.id for match in matches]


@pytest.mark.parametrize("off", LOSSES, ids="+".join)
def test_what_is_switched_off_is_imputed_as_if_it_were_never_given(library, whole, off):
    misleading = {
        "photos": [library.folder.parent / "green.png"],
        "text": "N252G rotor",
        "facts": {"make": "Bell"},
    }
    absent = [ARGUMENTS[modality] for modality in off]
    never = library.search(**{name: part for name, part in whole.items() if name not in absent})
    switched = library.search(**whole | {name: misleading[name] for name in absent}, without=off)
    assert switched.to_json() == never.to_json()
    told = json.loads(json.dumps(never.to_json()))["imputed"]
    assert tuple(told) == off
    assert all(isinstance(one["key"], bool) and one["weight"] == 5 for one in told.values())


@pytest.mark.parametrize("off", LOSSES, ids="+".join)
def test_imputing_adds_labelled_contributions_and_no_evidence(library, whole, off):
    dropped, imputed = (
        library.search(**whole, without=off, impute=impute, top=50) for impute in (False, True)
    )
    assert dropped.imputed == {}
    assert imputed.close_match == dropped.close_match
    after = {match.id: match for match in imputed.results}
    assert all(after["uncoded-red"].contributions[f"imputed {m}"] for m in off if m != "facts")
    assert ("imputed facts" in after["red-0"].contributions) == ("facts" in off)
    for before in dropped.results:
        match = after.pop(before.id)
        guessed = {k: v for k, v in match.contributions.items() if k.startswith("imputed ")}
        assert match.contributions == before.contributions | guessed
        assert match.score == pytest.approx(before.score + sum(guessed.values()), abs=1e-4)
        assert match.evidence == before.evidence
    assert not any(match.evidence for match in after.values())


def test_flipping_a_switch_encodes_nothing_again(made, whole):
    library, encoder = made
    library.search(**whole)
    encoded = len(encoder.texts), len(encoder.photos)
    for off in LOSSES:
        library.search(**whole, without=off)
        library.explain_missing(**whole, without=off)
    assert (len(encoder.texts), len(encoder.photos)) == encoded


def test_facts_reach_a_report_that_does_not_state_them(library):
    assert "uncoded-red" not in ids(
        library.search(facts={"make": "Piper"}, impute=False, top=50).results
    )
    found = ids(library.search(facts={"make": "Piper"}, top=50).results)
    assert found[12:] == ["uncoded-red"]


def test_only_a_report_without_facts_has_them_imagined_and_they_follow_its_text(tmp_path, jsonl):
    library, _ = fleet(tmp_path, *OTHERS)

    def lifts():
        found = library.search(text="report", facts={"make": "Piper"}, top=50).results
        return {m.id: lift for m in found if (lift := m.contributions.get("imputed report facts"))}

    before = lifts()
    assert before["uncoded-red"] > 0 > before["uncoded-blue"]
    assert len(before) == 2
    library.add(jsonl({"id": "uncoded-red", "text": "green rotor strike"}))
    assert lifts()["uncoded-red"] < 0
    assert library.get("uncoded-red").facts == {}


def test_imputation_lets_nothing_past_a_filter(library):
    found = library.search(facts={"make": "Piper"}, where={"damage": "Destroyed"}, top=50).results
    assert {name.split("-")[0] for name in ids(found)} == {"red"}


def test_a_guess_alone_is_never_a_close_match(library):
    answer = library.search(facts={"make": "Piper"}, where={"make": "Bell"})
    assert (answer.results, answer.close_match) == ((), False)
    answer = library.search(facts={"make": "Boeing"})
    assert all(match.id.startswith("uncoded") for match in answer.results)
    assert not answer.close_match


def test_an_exact_match_stays_on_top_however_heavy_the_guesses(tmp_path):
    library, _ = fleet(tmp_path, *OTHERS)
    path = library.folder / IMPUTER_FILE
    heavy = {given: dict.fromkeys(weights, 1e6) for given, weights in WEIGHTS.items()}
    replace(Completer.load(path), weights=heavy).save(path)
    library.store.touch()
    assert library.search(text="red stall spin").imputed["facts"]["weight"] == 1e6
    answer = library.search(text="red stall spin N252G")
    assert answer.results[0].id == "marked"
    assert answer.imputed["facts"]["weight"] == 0


@pytest.mark.parametrize("query", [{"like": "red-0"}, {"text": "spin", "method": "encoder"}])
def test_a_whole_report_or_a_single_method_is_left_alone(library, query):
    assert library.search(**query).imputed == {}


def test_a_fact_that_the_imputer_cannot_read_still_counts_as_given(library):
    assert list(library.search(text="spin", facts={"damage": "Minor"}).imputed) == ["photo"]
    assert library.search(facts={"damage": "Minor"}).imputed == {}


def test_the_explanation_names_real_things_of_the_right_kind(library, whole):
    photo, text = library.explain_missing(**whole, without=["photo", "text"]).absent
    assert all(one.report.id.startswith("red") and one.piece.photo for one in photo.lookalikes)
    assert "stall spin" in text.lookalikes[0].piece.text
    assert photo.lookalikes
    [facts] = library.explain_missing(**whole, without=["facts"]).absent
    assert next(iter(facts.facts["make"])) == "Piper"
    for absent in (photo, text, facts):
        assert absent.switched_off
        assert absent.nearness.places["ensemble"][0] > absent.nearness.places["mean"][0] == 0


def test_the_explanation_follows_the_searches_themselves(library, whole):
    rankings = library.explain_missing(**whole, without=["text"]).rankings
    searches = {
        "everything": {},
        "dropped": {"without": ["text"], "impute": False},
        "imputed": {"without": ["text"]},
    }
    assert rankings == {
        name: library.search(**whole, **changes, top=50).results
        for name, changes in searches.items()
    }
    never = library.explain_missing(text="spin")
    assert list(never.rankings) == ["dropped", "imputed"]
    assert not any(absent.switched_off or absent.nearness for absent in never.absent)


def test_a_broken_photo_that_is_switched_off_costs_only_the_comparison(library, tmp_path):
    (broken := tmp_path / "broken.png").write_text("not a picture")
    explanation = library.explain_missing([broken], "spin", without=["photo"])
    assert "broken.png" in explanation.notices[0]
    assert explanation.absent[0].lookalikes
    assert explanation.absent[0].nearness is None


def test_without_an_imputer_search_works_and_a_damaged_one_is_named(tmp_path, caplog):
    library, _ = fleet(tmp_path)
    path, photo = library.folder / IMPUTER_FILE, paint(tmp_path / "asking.png", "red")
    path.unlink()
    answer = library.search(photo)
    assert (answer.results[0].id[:3], answer.imputed) == ("red", {})
    assert not library.explain_missing(photo).has_imputer
    path.write_text("nonsense")
    library.store.touch()
    assert library.search(photo) == answer and "imputer.safetensors is damaged" in caplog.text


def test_the_starter_imputes_with_the_shipped_weights_until_it_has_its_own(starter_library):
    answer = starter_library.search(photo := ASSETS / "examples" / "helicopter-snow.png")
    assert list(answer.imputed) == ["text", "facts"]
    assert answer.imputed["facts"]["values"]["category"]["value"] == "Helicopter"
    assert answer.results == starter_library.search(photo, impute=False).results
    assert weights_file(starter_library.store, IMPUTER_FILE) == ASSETS / IMPUTER_FILE
    Completer.load(ASSETS / IMPUTER_FILE).save(own := starter_library.folder / IMPUTER_FILE)
    assert weights_file(starter_library.store, IMPUTER_FILE) == own
