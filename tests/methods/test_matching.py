import numpy as np
import pytest
import safetensors.torch
import torch

from fusion.methods.matching import Recipe, train
from fusion.methods.rrf import Layout, RRFNet

IDENTITY = Layout.identity(8, hidden=32)
PAPER = Layout(8, 64, 32, 16, dropout=0.1)
BASELINE = Layout(8, 64, 32, 16, dropout=0.1, passes=0)

IMAGES = np.random.default_rng(0).normal(size=(450, 8))
TEXTS = np.roll(IMAGES, 1, axis=1)
SEEN, UNSEEN = slice(400), slice(400, None)


def trained(layout, steps, seed=0):
    recipe = Recipe(steps, batch=64, rate=0.02, seed=seed)
    network = RRFNet(layout, layout, seed)
    return train(network, IMAGES[SEEN], TEXTS[SEEN], np.arange(400).astype(str), recipe)


def cosines(network):
    return network.image.embed(IMAGES[UNSEEN]) @ network.text.embed(TEXTS[UNSEEN]).T


@pytest.mark.parametrize("layout", [IDENTITY, PAPER, BASELINE])
def test_training_matches_pairs_that_it_never_saw(layout):
    before, after = (
        np.mean(cosines(trained(layout, steps)).argmax(axis=1) == np.arange(50))
        for steps in (0, 100)
    )
    assert before < 0.2
    assert after > 0.7


def test_the_seed_alone_decides_the_result():
    state = torch.get_rng_state()
    first = cosines(trained(PAPER, 3, seed=1))
    assert torch.equal(torch.get_rng_state(), state)
    torch.rand(1)
    np.testing.assert_array_equal(cosines(trained(PAPER, 3, seed=1)), first)
    assert not np.allclose(cosines(trained(PAPER, 3, seed=2)), first)


def test_progress_hears_every_step_and_may_use_the_network():
    network, heard = RRFNet(PAPER, PAPER), []

    def progress(step, loss):
        heard.append(step)
        cosines(network)

    recipe = Recipe(steps=3, batch=64, rate=0.02)
    train(network, IMAGES[SEEN], TEXTS[SEEN], np.arange(400), recipe, progress)
    assert heard == [1, 2, 3]
    np.testing.assert_array_equal(cosines(network), cosines(trained(PAPER, 3)))


def test_trained_weights_survive_safetensors():
    network, fresh = trained(IDENTITY, 5), RRFNet(IDENTITY, IDENTITY)
    assert not np.allclose(cosines(fresh), cosines(network))
    fresh.load_state_dict(safetensors.torch.load(safetensors.torch.save(network.state_dict())))
    np.testing.assert_array_equal(cosines(fresh), cosines(network))


@pytest.mark.parametrize(
    ("groups", "message"), [([1, 2], "3 texts and 2 groups"), ([1, 1, 1], "at least two groups")]
)
def test_pairs_that_cannot_be_ranked_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        train(RRFNet(IDENTITY, IDENTITY), IMAGES[:3], TEXTS[:3], np.array(groups), Recipe())
