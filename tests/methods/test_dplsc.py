import numpy as np
import pytest
import torch

from fusion.methods import CCA, DPLSC, DeepCCA
from fusion.methods.correlation.losses import (
    RunningMean,
    redundancy,
    total_correlation,
    total_covariance,
)

SMALL = {"hidden": (48, 48), "epochs": 40, "batch_size": 100, "learning_rate": 0.01, "noise": 0.1}
POINTS = np.random.default_rng(0).uniform(-1, 1, size=(900, 3))
TRAIN, HELD = ([rows, rows**2] for rows in (POINTS[:600], POINTS[600:]))


def outputs(seed=0):
    draw = np.random.default_rng(seed)
    one = draw.normal(size=(50, 4))
    other = 3 + one @ draw.normal(size=(4, 4)) + draw.normal(size=(50, 4))
    return [torch.tensor(view, requires_grad=True) for view in (one, other)]


def singular_vectors_product(one, other):
    left, _, right = np.linalg.svd(np.cov(one.detach().T, other.detach().T)[:4, 4:])
    return left @ right


def test_the_gradient_lacks_the_second_term_of_the_papers():
    one, other = outputs()
    total_covariance([one, other]).backward()
    centred = (other - other.mean(dim=0)).detach().numpy()
    np.testing.assert_allclose(one.grad, centred @ singular_vectors_product(one, other).T / 49)


def test_a_running_mean_lends_its_singular_vectors_to_the_latest_batch():
    running, first, (one, other) = RunningMean(1 - 1e-9), outputs(1), outputs(2)
    total_covariance(first, running)
    total_covariance([one, other], running).backward()
    centred = (other - other.mean(dim=0)).detach().numpy()
    expected = centred @ singular_vectors_product(*first).T / 49
    np.testing.assert_allclose(one.grad, expected, atol=1e-6)


def test_total_correlation_is_ccas_and_ignores_the_scale_that_covariance_rewards():
    one, other = (view.detach() for view in outputs())
    expected = CCA(4, shrinkage=0).fit([one.numpy(), other.numpy()]).spectrum.sum()
    assert total_correlation([9 * one, other], 1e-9).item() == pytest.approx(expected, abs=1e-4)
    assert total_covariance([9 * one, other]) == pytest.approx(9 * total_covariance([one, other]))


def test_redundancy_is_zero_for_white_outputs_and_counts_copies():
    one = outputs()[0].detach()
    white = torch.linalg.qr(one - one.mean(dim=0)).Q * 7
    assert redundancy([white, white]).item() == pytest.approx(0, abs=1e-12)
    assert redundancy([white, white[:, [0, 0, 0, 0]]]).item() == pytest.approx(12 / 2)


@pytest.mark.parametrize("method", [DeepCCA, DPLSC])
def test_the_networks_find_three_distinct_signals_that_no_line_can(method):
    model = method(3, **SMALL).fit(TRAIN)
    assert model.correlations(HELD)[0, 1].min() > 0.9
    assert np.linalg.eigvalsh(np.corrcoef(model.transform_view(HELD[0], 0).T)).min() > 0.5


def test_the_papers_form_collapses_to_one_signal():
    spectrum = DPLSC(3, **SMALL, decorrelation=0).fit(TRAIN).spectrum
    assert spectrum[0] > 0.9 * spectrum.sum()


def test_progress_hears_each_epoch_and_looking_changes_nothing():
    heard, settings = [], SMALL | {"epochs": 3, "axes": 2}

    def look(progress):
        heard.append((progress.done, progress.total, progress.outputs(HELD[1], 1).shape))

    watched = DPLSC(2, **settings).fit(TRAIN, progress=look)
    assert heard == [(done, 3, (300, 2)) for done in (1, 2, 3)]
    assert watched.score(HELD) == DPLSC(2, **settings).fit(TRAIN).score(HELD)
    assert watched.score(HELD) != DPLSC(2, **settings, seed=1).fit(TRAIN).score(HELD)


def test_an_interrupted_fit_keeps_the_earlier_one():
    model = DPLSC(2, **SMALL | {"epochs": 2}).fit(TRAIN)
    before = model.transform(HELD)

    def stop(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(HELD, progress=stop)
    np.testing.assert_array_equal(model.transform(HELD), before)


def test_training_that_diverges_says_what_to_change():
    with pytest.raises(ValueError, match="Lower learning_rate"):
        DPLSC(2, **SMALL | {"learning_rate": 1e6}).fit(TRAIN)
