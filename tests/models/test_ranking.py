import numpy as np
import pytest
from scipy.special import softmax

from fusion.ingest.starter import starter
from fusion.models.adoption import Verdict
from fusion.models.closeness import fit_bar
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.models.profiles import Profiles
from fusion.models.ranking import Trial, fit_weights, foretold, fused_query, score
from fusion.models.shelf import ABSENT, PROSE, Shelf
from fusion.models.trials import Case, trial
from fusion.reports.arrays import unit
from fusion.reports.encoding import Kind


@pytest.fixture(scope="module")
def model():
    return Model.load(SHIPPED_WEIGHTS)


@pytest.fixture(scope="module")
def cases():
    every = [Case(*entry) for entry in starter()]
    return [case for case in every if case.report.photos][:8] + every[-8:]


def test_whitening_the_query_equals_whitening_every_piece(model, cases):
    reports, encodings = zip(*cases, strict=True)
    shelf, probe = Shelf(encodings), model.fusion.probe_photos(encodings[0].photos)
    white = model.compare(probe, shelf, Profiles.of(model.fusion, reports, encodings)).white
    direct = unit(model.fusion.whiten(shelf))
    for query, rows in (
        (probe.white, shelf.rows_of(*PROSE)),
        (probe.likeness, shelf.rows_of(Kind.PHOTO)),
    ):
        np.testing.assert_allclose(white[:, rows], query @ direct[rows].T, atol=5e-3)


def test_appeals_bring_the_first_stage_nearer_to_the_full_score(model):
    reports, encodings = zip(*(entry for entry in starter() if not entry[0].photos), strict=True)
    shelf, profiles = Shelf(encodings), Profiles.of(model.fusion, reports, encodings)
    appeals, weights = model.appeals(shelf, profiles), model.weights["photo"]
    fits = []
    for views in [encoding.photos[:1] for report, encoding in starter() if report.photos]:
        probe = model.fusion.probe_photos(views)
        [full] = score(model.compare(probe, shelf, profiles).signals, weights)
        guesses = (foretold(fused_query(probe, weights), profiles.fused, a) for a in (0, appeals))
        fits.append([np.corrcoef(guess, full)[0, 1] for guess in guesses])
    without, with_appeals = np.mean(fits, axis=0)
    assert with_appeals > without + 0.005


def test_a_reports_signals_do_not_depend_on_its_rivals(model, cases):
    probe, answers = model.fusion.probe_photos(cases[0].encoding.photos[:1]), np.zeros(1, int)
    among, alone = (trial(model, some, probe, answers).signals for some in (cases, cases[3:4]))
    for name, signal in alone.items():
        assert signal[0, 0] == pytest.approx(among[name][0, 3], abs=1e-3)


def test_best_is_the_mean_of_each_reports_top_scores(cases):
    shelf = Shelf([case.encoding for case in cases])
    scores = np.random.default_rng(0).random((1, len(shelf.owners)), np.float32)
    rows = shelf.rows_of(Kind.PHOTO)
    tops = [np.sort(scores[0, rows[shelf.owners[rows] == n]])[-3:] for n in range(len(cases))]
    expected = [top.mean() if len(top) else ABSENT for top in tops]
    np.testing.assert_allclose(shelf.best(scores, Kind.PHOTO, count=3)[0], expected, rtol=1e-6)


def test_fitting_recovers_the_weights_that_drew_the_answers():
    random = np.random.default_rng(0)
    signals = {name: random.standard_normal((3000, 10), np.float32) for name in ("a", "b", "noise")}
    chances = softmax(2.0 * signals["a"].astype(float) + signals["b"], axis=1)
    answers = np.array([random.choice(10, p=row) for row in chances])
    trials = [Trial(signals, answers, np.ones(3000, np.float32))]
    assert fit_weights(trials, list(signals), penalty=0) == pytest.approx(
        {"a": 2, "b": 1, "noise": 0}, abs=0.12
    )
    assert fit_weights(trials, ["b"], known={"a": 2}, penalty=0)["b"] == pytest.approx(1, abs=0.1)


def test_the_bar_lies_between_related_and_unrelated_queries():
    assert 0.2 < fit_bar(np.array([0.5, 0.6, 0.9]), np.array([-0.4, 0.0, 0.2])) < 0.5


@pytest.mark.parametrize(
    ("gains", "adopted"), [((0.2, 0), True), ((0.2, -0.01), False), ((0, 0), False)]
)
def test_a_refit_must_gain_somewhere_and_lose_nowhere(gains, adopted):
    before = {"photos": np.full(20, 0.5), "words": np.full(20, 0.5)}
    after = {kind: before[kind] + gain for kind, gain in zip(before, gains, strict=True)}
    assert Verdict.of(before, after, 20).adopted is adopted
