"""The methods with a closed form, against other libraries and against their definitions."""

import numpy as np
import pytest
import torch
from cca_zoo.linear import GCCA, MCCA, PLS
from cca_zoo.nonparametric import KCCA
from sklearn import cross_decomposition
from sklearn.neighbors import kneighbors_graph

from fusion.methods import CCA, PLSC, GraphMCCA, KernelCCA
from fusion.methods.correlation.graph_mcca import laplacian


def standard_views(*widths, rows=120):
    draw = np.random.default_rng(0)
    shared = draw.normal(size=(rows, 3)) * [3, 1.5, 0.8]
    views = [shared @ draw.normal(size=(3, p)) + draw.normal(size=(rows, p)) for p in widths]
    return [(view - view.mean(axis=0)) / view.std(axis=0, ddof=1) for view in views]


def assert_same_components(ours, theirs):
    """Up to each component's sign and length."""
    for one, other in zip(ours, theirs, strict=True):
        alike = np.corrcoef(one.T, other.T).diagonal(one.shape[1])
        np.testing.assert_allclose(abs(alike), 1, atol=1e-4)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (CCA(3, shrinkage=0), cross_decomposition.CCA(3, tol=1e-12, max_iter=5000)),
        (PLSC(3), cross_decomposition.PLSSVD(3)),
    ],
)
def test_agreement_with_scikit_learn(ours, theirs):
    x, y = (5 + view * np.arange(1, view.shape[1] + 1) for view in standard_views(7, 5))
    assert_same_components(ours.fit_transform([x, y]), theirs.fit(x, y).transform(x, y))


@pytest.mark.parametrize(
    ("ours", "theirs", "widths"),
    [
        (CCA(3, shrinkage=0.3), MCCA(3, shrinkage=0.3), (7, 5)),
        (CCA(3, shrinkage=(0, 0.2, 0.5)), MCCA(3, shrinkage=[0, 0.2, 0.5]), (7, 5, 6)),
        (PLSC(3), PLS(3), (7, 5)),
        (GraphMCCA(3, shrinkage=0.2, smoothness=0), GCCA(3, shrinkage=0.2), (7, 5, 6)),
        (
            KernelCCA(3, shrinkage=1, gamma=0.6),
            KCCA(3, shrinkage=1, kernel="rbf", gamma=0.1),
            (6, 6),
        ),
    ],
)
def test_agreement_with_cca_zoo_on_new_rows(ours, theirs, widths):
    views = standard_views(*widths)
    new = [view[:40] + np.sin(view[40:80]) for view in views]
    assert_same_components(ours.fit(views).transform(new), theirs.fit(views).transform(new))


def test_kernel_cca_agrees_with_cca_zoo_at_an_equal_ridge():
    """Our shrinkage is towards the features' mean variance, and theirs towards one."""
    x = standard_views(6)[0]
    y = x[np.argsort(x[:, 0] + np.random.default_rng(0).normal(size=120)).argsort()]
    kernel = np.exp(-0.1 * np.square(x[:, None] - x).sum(axis=2))
    variance = (kernel.trace() - kernel.sum() / 120) / 119 / 120
    theirs = KCCA(3, shrinkage=variance / (1 + variance), kernel="rbf", gamma=0.1)
    ours = KernelCCA(3, shrinkage=0.5, gamma=0.6)
    assert_same_components(ours.fit_transform([x, y]), theirs.fit_transform([x, y]))


def test_a_few_landmarks_find_a_curve_that_cca_cannot():
    x = np.random.default_rng(0).uniform(-1, 1, size=(3000, 2))
    train, held = [x[:2500], x[:2500] ** 2], [x[2500:], x[2500:] ** 2]
    assert KernelCCA(2, landmarks=30).fit(train).score(held) > 0.95
    assert CCA(2).fit(train).score(held) < 0.2


def test_the_laplacian_is_that_of_the_nearest_neighbours():
    points = standard_views(4)[0].astype(np.float32)
    joins = kneighbors_graph(points, 5).toarray()
    joins = (joins + joins.T) / 10
    found = laplacian(torch.from_numpy(points), 5).toarray()
    np.testing.assert_allclose(found, np.diag(joins.sum(axis=1)) - joins, atol=1e-6)


def test_graph_mcca_is_the_papers_eigenproblem_when_the_views_span_the_samples():
    views = standard_views(9, 8, 8, rows=20)
    rough = laplacian(torch.from_numpy(np.hstack(views)).float(), 4).toarray()
    projections = [view @ np.linalg.pinv(view) for view in views]
    values, sources = np.linalg.eigh(sum(projections) - 0.7 * rough)
    model = GraphMCCA(2, shrinkage=0, smoothness=0.7, neighbours=4).fit(views)
    np.testing.assert_allclose(model.spectrum, values[:-3:-1], atol=1e-3)
    assert_same_components(model.transform(views), [p @ sources[:, :-3:-1] for p in projections])
