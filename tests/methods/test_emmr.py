from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.methods.emmr import EMMR, UNLABELLED, Layout, Recipe, Samples, teach, train
from fusion.methods.emmr.coders import MMIN
from fusion.methods.emmr.layers import CommonSpace, SelfAttention, normalised
from fusion.methods.emmr.linear import LinearStart
from fusion.methods.emmr.network import BACKBONE
from fusion.methods.emmr.training import divergence, random_presence

LAYOUT = Layout((3, 3, 2), classes=2, width=16, hidden=(32, 16), blocks=2)
RECIPE = Recipe(steps=120, teacher_steps=40, batch=64, rate=0.01, ridge=None)


def samples(rows, seed):
    """The second modality is the first one's magnitude, which no linear map can give."""
    random = np.random.default_rng(seed)
    first = random.normal(size=(rows, 3))
    views = [first, (abs(first) - 0.8) / 0.6, random.normal(size=(rows, 2))]
    return Samples(views, (first[:, 0] > 0).astype(np.int64))


def any_pattern(rows, count):
    patterns = list(product([True, False], repeat=count))[:-1]
    return np.array([patterns[row % len(patterns)] for row in range(rows)])


@pytest.fixture(scope="module")
def model():
    return train(teach(LAYOUT, samples(600, 0), RECIPE), samples(600, 0), RECIPE)


def test_every_network_classifies_and_imputes_what_ridge_cannot(model):
    test = samples(200, 1)
    prediction = model.predict(test.modalities, np.tile([True, False, True], (200, 1)))
    assert (prediction.by_source.argmax(2) == test.labels[:, None]).mean(0).min() > 0.9
    errors = np.square(prediction.imputed[1] - test.modalities[1][:, None]).mean((0, 2))
    assert errors.max() < 0.8 * test.modalities[1].var()
    assert errors[-1] <= errors[:-1].mean()


@settings(max_examples=12)
@given(st.integers(2, 5), st.integers(1, 3), st.sampled_from([np.nan, np.inf, 1e6]))
def test_what_is_absent_reaches_no_output(count, steps, junk):
    model = EMMR(replace(LAYOUT, features=(3,) * count))
    model.start.fit(*torch.randn(2, 50, 3 * count), penalty=0.1)
    views = list(np.random.default_rng(0).normal(size=(count, 31, steps, 3)))
    present = any_pattern(31, count)
    spoiled = [np.where(present[:, m, None, None], view, junk) for m, view in enumerate(views)]
    np.testing.assert_equal(*(vars(model.predict(v, present)) for v in (views, spoiled)))


def test_training_cannot_peek_at_what_it_masks(model):
    views = [torch.randn(5, 1, size, requires_grad=True) for size in LAYOUT.features]
    outcome = model(views, torch.tensor([[True, False, True]] * 5))
    heads = sum(opinion.logits.sum() for opinion in outcome.opinions)
    slopes = torch.autograd.grad(heads + outcome.logits.sum() + outcome.imputed.sum(), views)
    assert [bool(slope.any()) for slope in slopes] == [True, False, True]


def test_the_ensemble_decides_exactly_when_a_key_modality_is_missing(model):
    present = any_pattern(700, 3)
    prediction = model.predict(samples(700, 2).modalities, present)
    key = prediction.key.any(1)
    assert key.any()
    assert not (prediction.key & present).any()
    np.testing.assert_equal(prediction.probabilities[key], prediction.by_source[key, -1])
    np.testing.assert_equal(prediction.probabilities[~key], prediction.by_source[~key, BACKBONE])
    assert prediction.key[:, 0].sum() > prediction.key[:, 1:].sum()


def test_a_row_is_answered_alike_alone_and_after_training_mode(model):
    views, present = samples(7, 3).modalities, any_pattern(7, 3)
    together = model.predict(views, present)
    alone = model.train().predict([view[4:5] for view in views], present[4:5])
    np.testing.assert_allclose(alone.by_source[0], together.by_source[4], atol=1e-5)


def test_a_seed_fixes_the_model_and_the_teacher_stays_frozen():
    data = samples(50, 0)
    data.labels[::2] = UNLABELLED
    recipe = replace(RECIPE, steps=8, teacher_steps=8, contrast=1.0, batch=2)
    teacher = teach(LAYOUT, data, recipe)
    before = {name: value.clone() for name, value in teacher.state_dict().items()}
    one, again, other = (train(teacher, data, replace(recipe, seed=s)) for s in (1, 1, 2))
    torch.testing.assert_close(one.state_dict(), again.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(teacher.state_dict(), before, rtol=0, atol=0)
    assert not torch.equal(one.head.weight, other.head.weight)


def test_attention_agrees_with_torchs():
    ours, theirs = SelfAttention(LAYOUT), torch.nn.MultiheadAttention(16, 4, batch_first=True)
    theirs.in_proj_weight, theirs.in_proj_bias = ours.project.weight, ours.project.bias
    theirs.out_proj.load_state_dict(ours.mix.state_dict())
    sequence = torch.randn(3, 5, 16)
    torch.testing.assert_close(ours(sequence), sequence + theirs(*[normalised(sequence)] * 3)[0])


def test_each_pair_of_modalities_shares_one_projection():
    pairs = CommonSpace(replace(LAYOUT, features=(2,) * 4)).pairs_of
    assert [[len({*a} & {*b}) for a in pairs] for b in pairs] == (1 + 2 * np.eye(4)).tolist()


def test_mmin_adds_every_blocks_output_to_its_input():
    mmin, outputs, joined = MMIN(replace(LAYOUT, blocks=5)), [], torch.randn(2, 6, 16)
    for up in mmin.ups:
        up.register_forward_hook(lambda _, __, output: outputs.append(output))
    _, reconstruction = mmin(joined)
    assert len(outputs) == 5
    torch.testing.assert_close(reconstruction, joined + sum(outputs).view_as(joined))


def test_the_linear_start_is_ridge_regression_for_each_pattern():
    rows, start = torch.randn(40, 5), LinearStart((2, 1, 2))
    start.fit(rows, rows, penalty=0.5)
    estimates = start(rows[:2], torch.tensor([[True, False, True], [False, True, False]]))
    for row, columns in enumerate(([0, 1, 3, 4], [2])):
        known = torch.vstack([rows[:, columns], 20**0.5 * torch.eye(len(columns))])
        wanted = torch.vstack([rows, torch.zeros(len(columns), 5)])
        weights = torch.linalg.lstsq(known, wanted).solution
        torch.testing.assert_close(estimates[row], rows[row, columns] @ weights)


def test_the_divergence_is_kl_both_ways():
    one, other = torch.randn(2, 4, 3, 6)
    p, q = (torch.distributions.Categorical(logits=logits) for logits in (one, other))
    kl = torch.distributions.kl_divergence
    torch.testing.assert_close(divergence(one, other), (kl(p, q) + kl(q, p)).mean())


def test_training_meets_every_pattern_and_favours_no_modality():
    torch.manual_seed(0)
    present = random_presence(20_000, 3)
    assert len(present.unique(dim=0)) == 7
    assert present.any(1).all()
    assert np.ptp(present.float().mean(0).numpy()) < 0.02


def test_wrong_inputs_are_named(model):
    views = samples(4, 0).modalities
    with pytest.raises(ValueError, match="one or more"):
        model.predict(views, np.zeros((4, 3), bool))
    with pytest.raises(ValueError, match=r"\(3, 3, 2\) features"):
        model.predict(views[::-1], np.ones((4, 3), bool))
    with pytest.raises(ValueError, match="two modalities"):
        Layout((3,), classes=2)
