import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.distributions import Laplace, Normal

from fusion.methods.mixtures import GMM, HGLMM

MIXTURES = pytest.mark.parametrize("kind", [GMM, HGLMM])


def two_clusters():
    """Column 0 is Gaussian in the first cluster and Laplacian in the second; column 1 is not."""
    draw = np.random.default_rng(1)
    first = np.stack([draw.normal(-8, 1, 3000), draw.laplace(0, 0.5, 3000)], axis=1)
    second = np.stack([draw.laplace(8, 1, 1000), draw.normal(6, 2, 1000)], axis=1)
    return np.concatenate([first, second])


@MIXTURES
@settings(max_examples=20)
@given(seed=st.integers(0, 10_000), components=st.integers(1, 6))
def test_no_round_lowers_the_likelihood(kind, seed, components):
    points = np.random.default_rng(seed).standard_t(3, size=(60, 3))
    history = kind(components, rounds=8, seed=seed).fit(points).history
    assert np.diff(history).min() > -1e-4


def test_the_hybrid_recovers_the_mixture_that_made_the_data():
    mixture = HGLMM(2, rounds=40).fit(two_clusters())
    order = mixture.location[:, 0].argsort()
    assert mixture.laplacian[order].tolist() == [[False, True], [True, False]]
    np.testing.assert_allclose(mixture.prior[order].cpu(), [0.75, 0.25], atol=0.01)
    np.testing.assert_allclose(mixture.location[order].cpu(), [[-8, 0], [8, 6]], atol=0.15)
    np.testing.assert_allclose(mixture.scale[order].cpu(), [[1, 0.5], [1, 2]], rtol=0.1)


def test_the_hybrid_fits_heavy_tails_better():
    hybrid, gaussian = (kind(2, rounds=40).fit(two_clusters()) for kind in (HGLMM, GMM))
    assert hybrid.history[-1] > gaussian.history[-1] + 0.03


def test_one_component_has_the_textbook_estimates():
    points = np.random.default_rng(0).laplace(size=(501, 2))
    gaussian, hybrid = GMM(1).fit(points), HGLMM(1).fit(points)
    median = np.median(points, axis=0)
    np.testing.assert_allclose(gaussian.location[0].cpu(), points.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(gaussian.scale[0].cpu(), points.std(axis=0), atol=1e-5)
    np.testing.assert_allclose(hybrid.location[0].cpu(), median, atol=1e-5)
    np.testing.assert_allclose(hybrid.scale[0].cpu(), abs(points - median).mean(axis=0), atol=1e-5)


def test_the_joint_density_agrees_with_torch_distributions():
    mixture = HGLMM(2, rounds=40).fit(two_clusters())
    points = torch.tensor(two_clusters()[::200]).to(mixture.location)
    laplacian, gaussian = (
        family(mixture.location, mixture.scale).log_prob(points[:, None])
        for family in (Laplace, Normal)
    )
    expected = laplacian.where(mixture.laplacian, gaussian).sum(dim=2) + mixture.prior.log()
    torch.testing.assert_close(mixture.log_joint(points), expected)


@MIXTURES
def test_repeated_points_and_constant_columns_stay_finite(kind):
    points = np.array([[0.0, 7.0]] * 5 + [[1.0, 7.0]] * 5)
    assert np.isfinite(kind(4).fit(points).history).all()


@MIXTURES
def test_the_seed_decides_the_fit(kind):
    points = np.random.default_rng(0).normal(size=(80, 3))
    first, again, other = (kind(4, seed=seed).fit(points).history for seed in (1, 1, 2))
    assert first == again != other


def test_too_few_points_are_refused():
    with pytest.raises(ValueError, match="3 points cannot fit 5"):
        GMM(5).fit(np.eye(3))
