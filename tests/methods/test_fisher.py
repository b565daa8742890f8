import numpy as np
import pytest
import torch
from torch.distributions import Laplace, Normal

from fusion.methods import fisher
from fusion.methods.fisher import fisher_scores, fisher_vectors
from fusion.methods.mixtures import GMM, HGLMM

WORDS = np.random.default_rng(0).standard_t(4, size=(300, 4))


@pytest.mark.parametrize("kind", [GMM, HGLMM])
def test_a_fisher_vector_is_the_normalised_gradient_of_the_log_likelihood(kind):
    mixture = kind(3).fit(WORDS[20:])
    laplacian, prior = mixture.laplacian, mixture.prior
    assert laplacian.any() == (kind is HGLMM)
    sentence = [3, 11, 11, 19]
    words = torch.tensor(WORDS[sentence]).to(prior)[:, None]
    location, scale = (p.clone().requires_grad_() for p in (mixture.location, mixture.scale))
    density = torch.where(
        laplacian, Laplace(location, scale).log_prob(words), Normal(location, scale).log_prob(words)
    )
    (density.sum(dim=2) + prior.log()).logsumexp(dim=1).sum().backward()

    information = len(sentence) * prior[:, None] / mixture.scale**2
    by_location = location.grad / information.sqrt()
    by_scale = scale.grad / (information * torch.where(laplacian, 1, 2)).sqrt()
    gradient = torch.stack([by_location, by_scale], dim=1).flatten().cpu().numpy()
    expected = np.sign(gradient) * np.sqrt(abs(gradient) / abs(gradient).sum())
    np.testing.assert_allclose(fisher_vectors(mixture, WORDS, [sentence])[0], expected, atol=1e-4)


def test_scores_of_the_fitted_data_have_zero_mean_and_unit_variance():
    draw = np.random.default_rng(0)
    points = np.stack([draw.normal(3, 2, 40_000), draw.laplace(-1, 5, 40_000)], axis=1)
    mixture = HGLMM(1, rounds=1).fit(points)
    scores = fisher_scores(mixture, torch.tensor(points).to(mixture.prior)).cpu()
    np.testing.assert_allclose(scores.mean(dim=0), 0, atol=1e-3)
    np.testing.assert_allclose(scores.var(dim=0), 1, atol=0.06)


def test_a_sentence_is_a_bag_of_words_whatever_it_is_batched_with(monkeypatch):
    mixture = HGLMM(3).fit(WORDS)
    sentences = [[5, 1, 9], [], [2], [9, 9, 4], [7, 8]]
    alone = [fisher_vectors(mixture, WORDS, [sentence[::-1]])[0] for sentence in sentences]
    monkeypatch.setattr(fisher, "SENTENCES_AT_ONCE", 3)
    together = fisher_vectors(mixture, WORDS, sentences)
    np.testing.assert_allclose(together, alone, atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), [1, 0, 1, 1, 1], atol=1e-5)
