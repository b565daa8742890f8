"""Fisher vectors: a set of word vectors as the gradient of its likelihood under a mixture.

Klein, Lev, Sadeh and Wolf, "Associating Neural Word Embeddings with Deep Image Representations
using Fisher Vectors", CVPR 2015.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from fusion.methods.mixtures import GMM

SENTENCES_AT_ONCE = 256


def fisher_vectors(
    mixture: GMM, words: NDArray[np.floating], sentences: Sequence[Sequence[int]]
) -> NDArray[np.float32]:
    """Describe each sentence, a list of rows of `words` (v, d), by 2 k d numbers.

    The words' `fisher_scores` are summed, then given signed square roots and unit length. An empty
    sentence gives zeros. "GMM+HGLMM" is the results of the two mixtures side by side.

    >>> words = np.random.default_rng(0).normal(size=(50, 4))
    >>> fisher_vectors(GMM(n_components=3).fit(words), words, [[0, 7, 7], [12]]).shape
    (2, 24)
    """
    vectors = np.empty((len(sentences), 2 * mixture.location.numel()), np.float32)
    for start in range(0, len(sentences), SENTENCES_AT_ONCE):
        batch = sentences[start : start + SENTENCES_AT_ONCE]
        # A word's score does not depend on its sentence, so a repeated word is scored once.
        used, tokens = np.unique(np.fromiter(chain(*batch), np.int64), return_inverse=True)
        scores = fisher_scores(mixture, torch.tensor(words[used]).float())
        offsets = torch.tensor([0, *map(len, batch[:-1])]).cumsum(dim=0)
        sums = embedding_bag(torch.tensor(tokens), scores, offsets, mode="sum")
        vectors[start : start + len(batch)] = normalize(sums.sign() * sums.abs().sqrt())
    return vectors


def fisher_scores(mixture: GMM, words: Tensor) -> Tensor:
    """The gradient of each word's log-likelihood, over the root of the Fisher information.

    With z = (x - location) / scale, each entry is the word's responsibility over sqrt(t_k), times

                     location    scale
        Gaussian     z           (z^2 - 1) / sqrt(2)
        Laplacian    sign(z)     |z| - 1

    Shapes: (n, d) to (n, 2 k d), which unflattens to (n, k, location or scale, d).
    """
    shares = mixture.log_joint(words).softmax(dim=1) / mixture.prior.sqrt()
    scores = words.new_empty(len(words), mixture.n_components, 2, words.shape[1])
    for k, laplacian in enumerate(mixture.laplacian):
        z = (words - mixture.location[k]) / mixture.scale[k]
        scores[:, k, 0] = torch.where(laplacian, torch.where(z < 0, -1.0, 1.0), z)
        scores[:, k, 1] = torch.where(laplacian, z.abs() - 1, (z.square() - 1) / 2**0.5)
    return scores.mul_(shares[:, :, None, None]).flatten(1)
