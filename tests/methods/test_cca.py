import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.methods import CCA


def views(seed=0):
    draw = np.random.default_rng(seed)
    shared = draw.normal(size=(200, 3))
    return [5 + shared @ draw.normal(size=(3, p)) + draw.normal(size=(200, p)) for p in (6, 4)]


@given(seed=st.integers(0, 10_000))
def test_classical_variates_are_white_and_correlate_by_the_principal_angles(seed):
    x, y = views(seed)
    bases = [np.linalg.qr(view - view.mean(axis=0)).Q for view in (x, y)]
    cosines = np.diag(np.linalg.svdvals(bases[0].T @ bases[1])[:3])
    model = CCA(3, shrinkage=0).fit([x, y])
    variates = np.hstack(model.transform([x, y]))
    expected = np.block([[np.eye(3), cosines], [cosines, np.eye(3)]])
    np.testing.assert_allclose(variates.T @ variates / 199, expected, atol=1e-3)
    np.testing.assert_allclose(model.spectrum, cosines.diagonal(), atol=1e-3)


def test_full_shrinkage_finds_the_directions_of_greatest_covariance():
    x, y = views()
    expected = np.linalg.svd(np.cov(x.T, y.T)[:6, 6:]).U[:, 0]
    model = CCA(1, shrinkage=1, scale=False).fit([x, y])
    found = model.transform_view(x.mean(axis=0) + np.eye(6), 0)[:, 0]
    assert abs(found @ expected) == pytest.approx(np.linalg.norm(found), rel=1e-4)


def test_shrinkage_means_the_same_in_any_units():
    x, y = views()
    plain, rescaled = (
        CCA(3, (0.3, 0.1), scale=False).fit(pair).spectrum for pair in ([x, y], [x * 1e3, y / 50])
    )
    np.testing.assert_allclose(plain, rescaled, rtol=1e-4)


def test_repeated_and_constant_columns_change_nothing():
    x, y = views()
    padded = np.hstack([x, x[:, :2], np.ones((200, 1))])
    plain, redundant = (CCA(3, shrinkage=0).fit([view, y]).spectrum for view in (x, padded))
    np.testing.assert_allclose(plain, redundant, atol=1e-3)


def test_new_rows_are_centred_on_the_fitted_means():
    x, y = views()
    model = CCA(2).fit([x, y])
    whole, part = model.transform([x, y]), model.transform([x[:1], y[:7]])
    np.testing.assert_allclose(part[0], whole[0][:1], atol=1e-5)
    np.testing.assert_allclose(part[1], whole[1][:7], atol=1e-5)


def test_impossible_requests_are_named():
    x, y = views()
    with pytest.raises(ValueError, match="allow 4 components, not 5"):
        CCA(5).fit([x, y])
    with pytest.raises(ValueError, match="same rows"):
        CCA().fit([x, y[1:]])
    with pytest.raises(ValueError, match="between 0 and 1"):
        CCA(shrinkage=2)
