"""Keywords from photos and visual words from text, by a layered hypernetwork fitted to reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from fusion.methods.codebook import Codebook
from fusion.methods.hypernetwork import Hypernetwork, three_levels
from fusion.methods.lsn import LSN
from fusion.models.terms import Terms, overlap
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.progress import Progress, silent

_STAGE = "Learning keywords"
_BATCH = 512
_WORDS_ASKED = 32
_SHARPNESS = 1.0
_CONTEXT = 100
"""Characters on each side of a passage whose terms count as its own."""


@dataclass(frozen=True)
class Settings:
    """The most of each thing: a small library gets less."""

    terms: int = 2000
    visual_words: int = 2048
    dimensions: int = 256
    whitening: float = 0.5
    stand_ins: int = 60_000
    hyperedges: int = 200_000
    words_learned: int = 3
    rounds: int = 3
    width: int = 128
    seed: int = 0


@dataclass(frozen=True)
class Keyword:
    term: str
    strength: float
    """The first keyword's is 1."""


@dataclass(frozen=True)
class VisualWord:
    number: int
    name: str
    """The term that it leads to most."""
    strength: float
    centre: Floats
    """Its direction in the encoder's space: `views @ centre` is highest where it is seen."""


@dataclass(frozen=True)
class Sighting:
    """A visual word, and the place in the query where it is clearest."""

    word: VisualWord
    photo: int
    view: int


@dataclass(frozen=True)
class Hyperedge:
    """A hyperedge of the second layer, cut down to the words seen and the keywords given."""

    visual_words: tuple[int, ...]
    terms: tuple[str, ...]
    strength: float


@dataclass(frozen=True)
class Associations:
    """The keywords of some photos and the strongest paths to them, all strongest first."""

    keywords: tuple[Keyword, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    hyperedges: tuple[Hyperedge, ...] = ()


@dataclass(frozen=True)
class Keywords:
    """Photos with reports are scarce, so passages stand in for them.

    Less their own mean, the vectors of photos and of text lie in one space and share one codebook.
    """

    terms: Terms
    codebook: Codebook
    network: LSN
    photo_mean: Floats
    text_mean: Floats
    usual: Floats
    """Each term's mean prominence: a keyword must stand out from it."""
    basis: Floats
    """(terms, width) of the embedding."""
    names: Integers
    """The term that names each visual word."""

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        passages: Sequence[Floats],
        photos: Sequence[Floats],
        progress: Progress = silent,
        settings: Settings = Settings(),  # noqa: B008
    ) -> Self:
        """For each report: its text, its (n, d) passages in reading order and (m, views, d) photos."""
        random = np.random.default_rng(settings.seed)
        progress(_STAGE, 0, 4)
        terms = Terms.fit(texts, settings.terms)
        written = terms.weigh(
            [s for t, p in zip(texts, passages, strict=True) for s in _stretches(t, len(p))]
        )
        useful = random.permutation(np.flatnonzero(np.diff(written.indptr)))[: settings.stand_ins]
        if len(useful) < 2:
            raise FusionError("Keywords need reports that have text, and words in common.")
        progress(_STAGE, 1, 4)
        vectors = np.concatenate([p for p in passages if len(p)])[useful].astype(np.float32)
        text_mean = vectors.mean(axis=0)
        seen = [photo.astype(np.float32) for album in photos for photo in album]
        photo_mean = np.mean([text_mean, *(photo.mean(axis=0) for photo in seen)], axis=0)
        vectors -= text_mean
        words = max(2, min(settings.visual_words, len(vectors) // 6))
        codebook = Codebook.fit(
            vectors, words, settings.dimensions, settings.whitening, seed=settings.seed
        )
        progress(_STAGE, 2, 4)
        visual = codebook.histograms(vectors[:, None], min(settings.words_learned, words // 2))
        network = LSN(rounds=settings.rounds, sharpness=_SHARPNESS, seed=settings.seed)
        draws = int(np.clip(settings.hyperedges // (2 * len(vectors)), 1, 20))
        network.fit([three_levels(written[useful]), three_levels(visual)], draws)
        progress(_STAGE, 3, 4)
        typical = [photo - photo_mean for photo in seen] + list(vectors[:500, None])
        asked = _asked(codebook, typical)
        prominence = _prominence(network.generate([None, asked])[0])
        usual = prominence.mean(axis=0)
        basis = np.linalg.svd(prominence - usual, full_matrices=False).Vh[: settings.width].T
        alone = csr_array(np.eye(words, dtype=np.float32))
        names = (_prominence(network.generate([None, alone])[0]) - usual).argmax(axis=1)
        progress(_STAGE, 4, 4)
        model = cls(terms, codebook, network, photo_mean, text_mean, usual, basis, names)
        return cls.from_state(model.state())

    def state(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "terms": np.frombuffer("\n".join(self.terms.names).encode(), np.uint8),
            "rarity": self.terms.rarity,
            "projection": self.codebook.projection.astype(np.float16),
            "centres": self.codebook.centres.astype(np.float16),
            "vertices": self.network.joint.vertices.astype(np.int16),
            "matches": self.network.joint.matches.clip(max=2**16 - 1).astype(np.uint16),
            "photo_mean": self.photo_mean,
            "text_mean": self.text_mean,
            "usual": self.usual,
            "basis": self.basis.astype(np.float16),
            "names": self.names,
        }
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    @classmethod
    def from_state(cls, state: Mapping[str, NDArray[Any]]) -> Self:
        def floats(name: str) -> Floats:
            return state[name].astype(np.float32)

        terms = Terms(state["terms"].tobytes().decode().split("\n"), floats("rarity"))
        codebook = Codebook(floats("projection"), floats("centres"))
        joint = Hypernetwork(state["vertices"].astype(np.int32), state["matches"].astype(np.int32))
        network = LSN(sharpness=_SHARPNESS).restore(joint, (len(terms), len(codebook.centres)))
        rest = map(floats, ("photo_mean", "text_mean", "usual", "basis"))
        return cls(terms, codebook, network, *rest, state["names"])

    @property
    def width(self) -> int:
        """The length of an embedding."""
        return int(self.basis.shape[1])

    def of_photos(self, views: Floats, top: int = 8) -> Associations:
        """The keywords of the (photos, views, d) vectors of one occurrence."""
        if not len(views):
            return Associations()
        asked = _asked(self.codebook, [self._centred(views)])
        scores = self._salience(None, asked)[0]
        chosen: list[int] = []
        for term in np.argsort(-scores)[: 6 * top]:
            name = self.terms.names[term]
            if scores[term] > 0 and not any(overlap(name, self.terms.names[c]) for c in chosen):
                chosen.append(term)
        chosen = chosen[:top]
        keywords = (
            Keyword(self.terms.names[t], float(scores[t] / scores[chosen[0]])) for t in chosen
        )
        hyperedges = self._paths(asked, chosen)
        strengths = asked.toarray()[0]
        numbers = sorted(
            {w for e in hyperedges for w in e.visual_words}, key=lambda w: -strengths[w]
        )
        points = unit(self._centred(views) @ self.codebook.projection)
        places = (points @ self.codebook.centres[numbers].T).argmax(axis=0)
        sightings = (
            Sighting(word, *divmod(int(place), views.shape[1]))
            for word, place in zip(self._described(numbers, strengths), places, strict=True)
        )
        return Associations(tuple(keywords), tuple(sightings), hyperedges)

    def visual_words_of(self, text: str, top: int = 6) -> list[VisualWord]:
        """The visual words that a text leads to, best first: none if it has no known term."""
        scores = self.network.generate([self._written(text), None])[1][0]
        best = [int(word) for word in np.argsort(-scores)[:top] if scores[word] > 0]
        return self._described(best, scores / (scores.max() or 1))

    def embed_photos(self, views: Floats) -> Floats:
        """One unit vector for the (photos, views, d) vectors of a query."""
        asked = _asked(self.codebook, [self._centred(views)])
        return unit(self._salience(None, asked)[0] @ self.basis)

    def embed_text(self, text: str) -> Floats:
        """A unit vector, or zeros if the text has no known term."""
        return unit(self._salience(self._written(text), None)[0] @ self.basis)

    def embed_report(
        self, texts: Sequence[str], passages: Sequence[Floats], photos: Sequence[Floats]
    ) -> Floats:
        """Unit vectors (reports, width) of what `fit` takes. A report with nothing gets zeros."""
        return unit(self.terms.weigh(texts) @ self.basis)

    def _centred(self, views: Floats) -> Floats:
        return views.reshape(-1, len(self.photo_mean)) - self.photo_mean

    def _written(self, text: str) -> csr_array:
        weights = self.terms.weigh([text])
        weights.data /= weights.data.max(initial=0)
        return weights

    def _salience(self, written: csr_array | None, seen: csr_array | None) -> Floats:
        prominence = _prominence(self.network.generate([written, seen])[0])
        return np.asarray(prominence - self.usual * prominence.any(axis=1, keepdims=True))

    def _described(self, numbers: list[int], strengths: Floats) -> list[VisualWord]:
        centres = self.codebook.directions(np.array(numbers, np.int64))
        return [
            VisualWord(word, self.terms.names[self.names[word]], float(strengths[word]), centre)
            for word, centre in zip(numbers, centres, strict=True)
        ]

    def _paths(self, asked: csr_array, keywords: list[int]) -> tuple[Hyperedge, ...]:
        """The hyperedge that fired most for each keyword."""
        fired = self.network.firing([None, asked])
        members = self.network.joint.vertices[fired.indices] // 2
        seen = set(asked.indices.tolist())
        best = {int((fired.data * (members == term).any(axis=1)).argmax()) for term in keywords}
        return tuple(
            Hyperedge(
                tuple(word for word in (members[edge] - len(self.terms)).tolist() if word in seen),
                tuple(self.terms.names[term] for term in keywords if term in members[edge]),
                float(fired.data[edge] / fired.data[list(best)].max()),
            )
            for edge in sorted(best, key=lambda edge: -fired.data[edge])
        )


def _stretches(text: str, count: int) -> list[str]:
    """Passages are of one length, so each lies about where an even division puts it."""
    ends = np.linspace(0, len(text), count + 1).astype(int)
    return [text[max(0, a - _CONTEXT) : b + _CONTEXT] for a, b in zip(ends, ends[1:], strict=False)]


def _asked(codebook: Codebook, groups: Sequence[Floats]) -> csr_array:
    """The visual words of each group of centred vectors, from 1 for the clearest down to 0."""
    rows = []
    for group in groups:
        similar = (unit(group @ codebook.projection) @ codebook.centres.T).max(axis=0, initial=-1)
        count = min(_WORDS_ASKED, len(similar) // 2)
        above = (similar - np.partition(similar, -count - 1)[-count - 1]).clip(0)
        rows.append(above / (above.max() or 1))
    return csr_array(np.array(rows))


def _prominence(scores: Floats) -> Floats:
    """The root of each term's share of the score, which evens the noise of rare and common ones."""
    return unit(np.sqrt(scores))
