"""Reports on a plane: t-SNE lays out a sample, and the rest go beside those most like them.

So the time grows only in step with the library, and a report that is added moves no other.
"""

import numpy as np
from scipy.cluster.vq import kmeans2

from fusion.reports.arrays import Floats, Halves, Integers, unit

LANDMARKS = 1500
_COMPONENTS = 48
_NEAREST, _REACH = 8, 0.08
_AT_ONCE = 4096
_FEWEST_FOR_TSNE = 8


class Projection:
    """Into the unit square."""

    def __init__(self, vectors: Halves, seed: int = 0) -> None:
        from sklearn.decomposition import PCA  # slow to import, and no search needs it
        from sklearn.manifold import TSNE

        rng = np.random.default_rng(seed)
        sample = vectors[np.sort(rng.permutation(len(vectors))[:LANDMARKS])].astype(np.float32)
        self._mean, self._axes = sample.mean(0), np.eye(sample.shape[1], dtype=np.float32)
        plane = rng.random((len(sample), 2))
        if len(sample) >= _FEWEST_FOR_TSNE and sample.std(0).max() > 1e-4:
            pca = PCA(min(_COMPONENTS, *sample.shape), random_state=seed).fit(sample)
            self._axes = pca.components_
            perplexity = min(20, (len(sample) - 1) / 3)
            tsne = TSNE(perplexity=perplexity, max_iter=500, random_state=seed)
            plane = tsne.fit_transform(self._reduce(sample))
        self._landmarks = self._reduce(sample)
        spans = np.maximum(np.ptp(plane, axis=0), 1e-9)
        self._places = ((plane - plane.min(0)) / spans).astype(np.float32)

    def __call__(self, vectors: Halves) -> Floats:
        """A landmark keeps its own place."""
        parts = (vectors[start : start + _AT_ONCE] for start in range(0, len(vectors), _AT_ONCE))
        return np.concatenate(
            [self._place(self._reduce(part.astype(np.float32))) for part in parts]
        )

    def _reduce(self, vectors: Floats) -> Floats:
        return unit((vectors - self._mean) @ self._axes.T)

    def _place(self, reduced: Floats) -> Floats:
        likeness = reduced @ self._landmarks.T
        count = min(_NEAREST, len(self._landmarks))
        nearest = np.argpartition(likeness, -count)[:, -count:]
        likeness = np.take_along_axis(likeness, nearest, 1)
        pulls = np.maximum(1 - likeness, 1e-6) ** -2
        return _among(self._places[nearest], pulls)


def _among(places: Floats, pulls: Floats) -> Floats:
    """The weighted middle of the densest group in each row of `places` (rows, count, 2).

    A plain mean of places in two clusters would fall in the empty space between them.
    """
    close = np.linalg.norm(places[:, :, None] - places[:, None], axis=-1) < _REACH
    densest = (close @ pulls[..., None])[..., 0].argmax(1)
    weights = pulls * close[np.arange(len(places)), densest]
    return np.asarray((places * weights[..., None]).sum(1) / weights.sum(1)[:, None], np.float32)


def regions(points: Floats, count: int, seed: int = 0) -> list[Integers]:
    """The map cut into at most this many compact parts, largest first, as rows of `points`."""
    count = min(count, len(np.unique(points, axis=0)))
    _, labels = kmeans2(points, count, minit="++", seed=seed)
    return sorted((np.flatnonzero(labels == n) for n in np.unique(labels)), key=len, reverse=True)
