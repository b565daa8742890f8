"""Every training on a GPU. Each function trains, and then serves from arrays as a search would."""

import gc

import numpy as np
import pytest

from fusion.devices.record import last_runs, recording
from fusion.methods import emmr, matching
from fusion.methods.correlation import CCA, DPLSC, PLSC, DeepCCA, GraphMCCA, KernelCCA
from fusion.methods.fisher import fisher_vectors
from fusion.methods.hypergraph.hgnn import hgnn
from fusion.methods.hypergraph.operators import Hypergraph
from fusion.methods.hypergraph.rhgnn import RHGNN
from fusion.methods.mixtures import HGLMM
from fusion.methods.rrf import Layout, RRFNet

RANDOM = np.random.default_rng(0)
LABELS = np.arange(90) % 3
ROWS = (np.eye(3, 8)[LABELS] + 0.1 * RANDOM.normal(size=(90, 8))).astype(np.float32)
OTHERS = np.roll(ROWS, 1, axis=1)
GRAPH = Hypergraph.of_neighbours(3 * RANDOM.integers(30, size=(90, 4)) + LABELS[:, None])


def saved(module):
    return [tensor.numpy() for tensor in module.state_dict().values()]


def hg_rrf():
    network = RRFNet(Layout.identity(8, 16), Layout.identity(8, 16))
    matching.train(network, ROWS, OTHERS, LABELS, matching.Recipe(steps=20, rate=0.03))
    likeness = network.image.embed(ROWS) @ network.text.embed(OTHERS).T
    return LABELS[likeness.argmax(1)], saved(network)


def imputer():
    layout = emmr.Layout((8, 8), classes=3, width=16, hidden=(16,), blocks=1)
    samples = emmr.Samples([3 * ROWS, 3 * OTHERS], LABELS)
    recipe = emmr.Recipe(steps=15, teacher_steps=5, batch=48, rate=0.02, noise=0.1, contrast=0.1)
    teacher = emmr.teach(layout, samples, recipe)
    model = emmr.train(teacher, samples, recipe)
    found = model.predict(samples.modalities, np.tile([True, False], (90, 1)))
    return found.probabilities.argmax(1), [*saved(model), *saved(teacher), *found.imputed]


def r_hgnn():
    logits = RHGNN.blank(8, 3, 0.3).fitted(ROWS, OTHERS, LABELS, 0.1).terms(ROWS, OTHERS).logits
    return logits.argmax(1), [logits]


def plain_hgnn():
    logits = hgnn(GRAPH, "spectral", ROWS, np.arange(30), LABELS[:30], epochs=40)
    return logits.argmax(1), [logits]


def mixture():
    fitted = HGLMM(n_components=2, rounds=3).fit(ROWS)
    classes = [np.flatnonzero(label == LABELS) for label in range(3)]
    vectors = fisher_vectors(fitted, ROWS, [*classes, *np.arange(90).reshape(-1, 1)])
    return (vectors[3:] @ vectors[:3].T).argmax(1), [vectors, fitted.location.numpy()]


TRAININGS = [hg_rrf, imputer, r_hgnn, plain_hgnn, mixture]


@pytest.mark.parametrize("training", TRAININGS)
def test_it_learns_on_the_gpu_and_serves_on_the_processor(any_torch_card, training, tmp_path):
    with recording(tmp_path):
        guesses, _ = training()
    assert np.mean(guesses == LABELS) > 0.8
    assert "on the GPU" in last_runs(tmp_path)["training"]


@pytest.mark.parametrize(
    "space",
    [CCA(), PLSC(), KernelCCA(), GraphMCCA(), DeepCCA(epochs=8), DPLSC(epochs=8)],
    ids=lambda space: type(space).__name__,
)
def test_a_shared_space_comes_back_from_the_gpu(any_torch_card, space):
    restored = space.from_state(space.fit([ROWS, OTHERS]).state())
    assert restored.score([ROWS, OTHERS]) > 0.7


@pytest.mark.parametrize("training", TRAININGS)
def test_after_a_failure_the_model_is_the_processors_own(training, torch_card, without_gpu, said):
    with without_gpu():
        _, expected = training()
    torch_card.break_down(products=15)
    _, arrays = training()
    assert all(map(np.array_equal, arrays, expected))
    assert len(said()) == 1


def test_a_student_that_does_not_fit_learns_from_an_unharmed_teacher(torch_card, said):
    torch_card.fill_up(products=600)
    guesses, _ = imputer()
    assert np.mean(guesses == LABELS) > 0.8
    [line] = said()
    assert line.startswith("Training runs on the processor") and "\n" not in line


def test_a_trained_imputer_keeps_nothing_on_the_gpu(torch_card):
    samples, recipe = emmr.Samples([ROWS, OTHERS], LABELS), emmr.Recipe(steps=2, teacher_steps=2)
    model = emmr.train(emmr.teach(emmr.Layout((8, 8), 3), samples, recipe), samples, recipe)
    gc.collect()
    assert torch_card.products and not torch_card.storages
    assert model.blank.device.type == "cpu"
