"""What every method of the correlation family promises."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from fusion.methods import CCA, DPLSC, PLSC, DeepCCA, GraphMCCA, KernelCCA, SharedSpace

METHODS = [CCA, PLSC, KernelCCA, GraphMCCA, DeepCCA, DPLSC]
each_method = pytest.mark.parametrize("method", METHODS)


def views_in_awkward_units():
    """Three views of two signals. Columns differ by twelve orders, and lie far from zero."""
    draw = np.random.default_rng(0)
    signals, views = draw.normal(size=(400, 2)), []
    for width in (12, 8, 6):
        values = signals @ draw.normal(size=(2, width)) + 0.4 * draw.normal(size=(400, width))
        views.append((values + 1e8) * np.logspace(-6, 6, width))
    return [view[:150] for view in views], [view[150:] for view in views]


TRAIN, HELD = views_in_awkward_units()


@cache
def fitted(method):
    return method().fit(TRAIN)


def quick(method, **settings):
    deep = {"epochs": 3, "hidden": (16,), "axes": 7} if method in (DeepCCA, DPLSC) else {}
    return method(**deep | settings)


@each_method
def test_the_defaults_find_what_three_views_share_in_any_units(method):
    assert fitted(method).correlations(HELD).min() > 0.75


@each_method
def test_correlations_are_pearsons_for_each_pair_and_component(method):
    model = fitted(method)
    points = np.stack(model.transform(HELD))
    expected = np.stack([np.corrcoef(points[:, :, c]) for c in range(2)], axis=2)
    np.testing.assert_allclose(model.correlations(HELD), expected, atol=1e-5)
    assert model.score(HELD) == pytest.approx(expected[[0, 0, 1], [1, 2, 2]].mean(), abs=1e-5)


@each_method
def test_training_rows_are_centred_and_the_best_component_is_first(method):
    model = fitted(method)
    np.testing.assert_allclose(np.mean(model.transform(TRAIN), axis=1), 0, atol=1e-3)
    assert model.spectrum[0] >= model.spectrum[1] > 0


@each_method
def test_one_row_of_one_view_lands_where_it_does_among_the_others(method):
    model = fitted(method)
    alone = model.transform_view(HELD[2][5:6].tolist(), 2)
    np.testing.assert_allclose(alone, model.transform(HELD)[2][5:6], atol=1e-3)
    assert model.transform_view(HELD[2][:0], 2).shape == (0, 2)


@each_method
def test_unrelated_views_do_not_correlate_on_new_rows(method):
    model = quick(method).fit([TRAIN[0], TRAIN[1][::-1]])
    assert abs(model.score([HELD[0], HELD[1][::-1]])) < 0.2


@each_method
def test_a_seed_repeats_and_nothing_of_the_callers_changes(method):
    given, state = [view.copy() for view in TRAIN], torch.get_rng_state()
    first, second = (quick(method, seed=3).fit_transform(given) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(np.hstack(given), np.hstack(TRAIN))
    assert torch.equal(state, torch.get_rng_state())


@each_method
def test_a_saved_model_comes_back_the_same(method, tmp_path):
    model = quick(method, n_components=np.int64(3), scale=False).fit(TRAIN)
    model.save(tmp_path / "model.safetensors")
    loaded = SharedSpace.load(tmp_path / "model.safetensors")
    assert type(loaded) is method
    assert vars(loaded) | {"_fitted": None} == vars(model) | {"_fitted": None}
    np.testing.assert_array_equal(loaded.transform(HELD), model.transform(HELD))


def test_models_share_a_file_by_their_prefixes(tmp_path):
    path = tmp_path / "both.safetensors"
    save_file(fitted(CCA).state("a.") | fitted(DPLSC).state("b.") | {"other": np.ones(2)}, path)
    assert DPLSC.from_state(load_file(path), "b.").score(HELD) == fitted(DPLSC).score(HELD)
    with pytest.raises(ValueError, match="a saved CCA, not a DPLSC"):
        DPLSC.from_state(load_file(path), "a.")
    with pytest.raises(ValueError, match="not a saved CCA"):
        CCA.load(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match="not a safetensors file"):
        CCA.load(path)


@each_method
def test_few_wide_rows_of_integers_with_constant_columns_are_fitted(method):
    draw = np.random.default_rng(0)
    signal = draw.normal(size=(112, 1))
    views = [(30 * signal + 9 * draw.normal(size=(112, p))).astype(int) for p in (40, 30)]
    views[0][:12, 0] = 7
    model = quick(method, n_components=1) if method not in (DeepCCA, DPLSC) else method(1)
    assert model.fit([v[:12] for v in views]).score([v[12:] for v in views]) > 0.7


X, Y = TRAIN[:2]


@each_method
@pytest.mark.parametrize(
    ("views", "message"),
    [
        ([X, Y[1:]], r"lengths are \[150, 149\]"),
        ([X, np.where(Y[9, 0] == Y, np.nan, Y)], "View 1 has NaN .* 1 of its rows, first in row 9"),
        ([X], "at least two views"),
        (X, "at least two views"),
        ([X, Y[:, 0]], r"View 1 must have the shape \(samples, features\)"),
        ([X.astype(str), Y], "View 0 must be a dense array of real numbers"),
        ([X, np.full_like(Y, 0.1)], "View 1 is the same in every row"),
        ([X[:2], Y[:2]], "allow 1 components, not 2"),
    ],
)
def test_bad_views_are_named(method, views, message):
    with pytest.raises(ValueError, match=message):
        method().fit(views)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: CCA().transform(HELD), "not fitted yet"),
        (lambda: CCA(0).fit(TRAIN), "whole number from 1"),
        (lambda: CCA(2, (0.1, 0.2)).fit(TRAIN), "2 amounts of shrinkage for 3 views"),
        (lambda: fitted(CCA).transform(HELD[:1]), "fitted on 3 views, not 1"),
        (lambda: fitted(CCA).transform_view(Y, 0), "12 features, not 8"),
        (lambda: fitted(CCA).transform_view(Y, 3), "numbered 0 to 2"),
        (lambda: DPLSC(20, batch_size=16), "batch_size must exceed n_components"),
        (lambda: DeepCCA(20, batch_size=20), "batch_size must exceed n_components"),
        (lambda: DPLSC(epochs=0), "must be positive"),
        (lambda: DPLSC(decorrelation=-1), "0 or more"),
        (lambda: KernelCCA(gamma=0), "must be positive"),
    ],
)
def test_misuse_is_named(misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse()


def test_the_package_is_imported_without_torch():
    check = "import sys, fusion.methods; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
