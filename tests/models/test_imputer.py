from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load, save

from fusion.methods.emmr import SOURCES, Recipe
from fusion.models.imputer import Given, Imputer
from fusion.models.imputer.facts import FactCode
from fusion.models.space import Space
from fusion.models.trials import Case
from fusion.reports import FusionError, Report
from fusion.reports.arrays import unit
from fusion.reports.encoding import PIECE, Encoding, Kind

WIDTH = 24
QUICK = Recipe(steps=40, teacher_steps=20, batch=48, contrast=0.3)
KINDS = [
    {"category": "Airplane", "make": "Cessna", "damage": "Substantial"},
    {"category": "Helicopter", "make": "Bell", "damage": "Destroyed"},
    {"category": "Glider", "make": "Schweizer", "damage": "Minor"},
]
THEMES = np.eye(WIDTH, dtype=np.float32)[:3]
GAP = np.eye(WIDTH, dtype=np.float32)[-1]
"""What photos have in common, and texts lack."""


def case(number, photos=0, passages=3):
    kinds = [Kind.FACTS] + [Kind.TEXT] * passages + [Kind.PHOTO] * photos
    noise = np.random.default_rng(number).normal(0, 0.1, (len(kinds), WIDTH))
    vectors = THEMES[number % 3] + noise + np.outer(np.equal(kinds, Kind.PHOTO), GAP)
    pieces = np.array([(kind, 0, 0, 0) for kind in kinds], PIECE)
    report = Report(str(number), facts=KINDS[number % 3])
    return Case(report, Encoding(pieces, unit(vectors).astype(np.float16)))


def fitted(cases):
    return Imputer.fit(cases, Space.plain(WIDTH), recipe=QUICK)


@pytest.fixture(scope="module")
def imputer():
    return fitted([case(number, photos=2 * (number < 9)) for number in range(60)])


@pytest.mark.parametrize("kind", range(3))
@pytest.mark.parametrize("source", Given._fields)
def test_any_one_modality_tells_the_others_and_the_damage(imputer, source, kind):
    whole = Given.of(case(300 + kind, photos=1))
    answer = imputer.impute(**{source: getattr(whole, source)})
    assert set(answer.guesses) == set(Given._fields) - {source}
    assert max(answer.damage, key=answer.damage.get) == KINDS[kind]["damage"]
    for modality, guess in answer.guesses.items():
        nearness = guess.nearness(imputer.locate(*whole)[modality])
        assert min(nearness[name] for name in SOURCES) > 0.5
        assert nearness["mean"] == 0
        if modality != "facts":
            assert (THEMES @ (guess.vector - guess.vectors["mean"])).argmax() == kind
    if source != "facts":
        assert next(iter(answer.facts["make"])) == KINDS[kind]["make"]


def test_an_imagined_photo_lies_among_photos_and_not_among_texts(imputer):
    guesses = imputer.impute(facts={"make": "Bell"}).guesses
    assert guesses["photo"].vector @ GAP > 0.5 > abs(guesses["text"].vector @ GAP)


def test_damage_is_never_read(imputer):
    one, other = (imputer.impute(facts={"make": "Bell", "damage": d}) for d in ("Minor", "None"))
    assert one.damage == other.damage
    assert not imputer.impute(facts={"damage": "Destroyed"}).damage


def test_a_batch_answers_as_single_calls_do(imputer):
    whole = Given.of(case(100, photos=2))
    batch = [whole._replace(photo=None), Given(), Given(photo=whole.photo[0]), whole]
    for query, answer in zip(batch, imputer.impute_all(batch), strict=True):
        alone = imputer.impute(*query)
        assert answer.damage == pytest.approx(alone.damage, abs=1e-5)
        assert answer.guesses.keys() == alone.guesses.keys()
        for modality, guess in answer.guesses.items():
            np.testing.assert_allclose(guess.vector, alone.guesses[modality].vector, atol=1e-5)


def test_it_comes_back_from_safetensors(imputer):
    restored = Imputer.from_state(load(save(imputer.state())))
    for query in (Given(text=THEMES[1]), Given(facts={"make": "Bell"})):
        before, after = imputer.impute(*query), restored.impute(*query)
        assert after.damage == pytest.approx(before.damage, abs=0.01)
        for modality, guess in after.guesses.items():
            np.testing.assert_allclose(guess.vector, before.guesses[modality].vector, atol=0.01)


def test_it_learns_to_read_photos_without_having_seen_one():
    imputer = fitted([case(number) for number in range(60)])
    answer = imputer.impute(photo=unit(THEMES[2] + GAP))
    assert next(iter(answer.facts["category"])) == "Glider"


def test_reports_without_facts_still_teach_it_text():
    cases = [case(number) for number in range(30)]
    imputer = fitted([c._replace(report=replace(c.report, facts={})) for c in cases])
    answer = imputer.impute(photo=THEMES[1])
    assert (answer.damage, answer.facts) == ({}, {})
    assert (THEMES @ answer.guesses["text"].vector).argmax() == 1


def test_too_few_reports_with_text_are_refused():
    with pytest.raises(FusionError, match="20 reports with text, not 5"):
        fitted([case(number, passages=int(number < 5)) for number in range(40)])


def test_another_encoders_vectors_are_refused(imputer):
    with pytest.raises(FusionError, match="24 numbers, not 7"):
        imputer.impute(text=np.ones(7, np.float32))


def test_spellings_of_a_model_share_a_column():
    code = FactCode.fit([{"model": model} for model in ("PA-28-181", "PA28", "pa 28R", "172M")])
    assert list(code.values(code.shares)["model"]) == ["PA28"]


@given(st.integers(0, 1000), st.floats(0, 50))
def test_any_point_decodes_to_probabilities(seed, size):
    code = FactCode.fit(KINDS * 3)
    point = np.random.default_rng(seed).normal(0, size, (1, len(code.columns)))
    [probabilities] = code.decode(point.astype(np.float32))
    assert probabilities.min() > 0
    np.testing.assert_allclose(np.bincount(code.key_of, probabilities), 1, atol=1e-3)
