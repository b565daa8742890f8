"""Keeping the imputer, and deciding whether a new one is better."""

from dataclasses import replace

import numpy as np
import pytest

from fusion.models.completion import IMPUTER_FILE, Completer
from fusion.models.completion_refit import refit
from fusion.models.imputer import Imputer
from fusion.models.space import Space
from tests.search.fleet import WEIGHTS, WIDTH, cases_of, fit_quickly, fleet

SPACE = Space.plain(WIDTH)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return fleet(tmp_path_factory.mktemp("fleet"))[0]


@pytest.fixture
def split(library, monkeypatch):
    monkeypatch.setattr(Imputer, "fit", fit_quickly)
    cases = cases_of(library)
    return [case for n, case in enumerate(cases) if n % 4], cases[::4]


def test_a_saved_completer_guesses_as_it_did(split, tmp_path):
    completer = Completer(fit_quickly(split[0], SPACE), WEIGHTS)
    completer.save(tmp_path / IMPUTER_FILE)
    loaded = Completer.load(tmp_path / IMPUTER_FILE)
    assert loaded.weights == WEIGHTS
    before, after = (c.imputer.impute(facts={"make": "Bell"}) for c in (completer, loaded))
    np.testing.assert_allclose(
        after.guesses["text"].vector, before.guesses["text"].vector, atol=0.01
    )


def test_a_first_imputer_must_beat_chance_and_the_same_one_again_wins_nothing(split):
    verdict, first = refit(*split, None, SPACE)
    assert verdict.adopted
    assert first.weights == {}
    assert list(verdict.after) == ["imputed photo", "imputed text", "imputed facts"]
    again, second = refit(*split, replace(first, weights=WEIGHTS), SPACE)
    assert not again.adopted
    assert second.weights == WEIGHTS


def test_an_imputer_that_learned_the_wrong_facts_is_refused(split):
    training, held_out = split
    wrong = [
        case._replace(report=replace(case.report, facts=training[n - 9].report.facts))
        for n, case in enumerate(training)
    ]
    verdict, _ = refit(wrong, held_out, Completer(fit_quickly(training, SPACE), {}), SPACE)
    assert not verdict.adopted
    assert verdict.after["imputed facts"] < verdict.before["imputed facts"]
