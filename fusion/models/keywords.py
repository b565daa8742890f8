"""Keywords from photos and visual words from text, by a layered hypernetwork fitted to reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fusion.methods.codebook import Codebook
from fusion.methods.hypernetwork import Hypernetwork
from fusion.methods.lsn import LSN
from fusion.methods.word_vectors import WordVectors, prominence
from fusion.models.associations import Associations, Hyperedge, Keyword, Sighting, VisualWord
from fusion.models.terms import Terms, overlap
from fusion.reports.arrays import Floats, Integers, unit

TEXT, PHOTO = 0, 1  # the rows of `Keywords.means`
BATCH = 512
SHARPNESS = 1.0
_WORDS_ASKED = 16
_FAINTEST = 0.15  # of the first keyword's strength
_OWN_TERMS = 0.15  # in a report's embedding, beside 1 for its passages and 1 for its photos


@dataclass(frozen=True)
class Keywords:
    """Less their own mean, the vectors of photos and text lie in one space, with one codebook."""

    terms: Terms
    codebook: Codebook
    network: LSN
    vectors: WordVectors
    means: Floats
    """The mean vector of a passage and of a photo's view."""
    usual_terms: Floats
    """Each term's mean prominence, from which a keyword must stand out."""
    names: Integers
    """(visual words, 2): the terms that name each. A word with one has it twice."""

    def state(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "terms": np.frombuffer("\n".join(self.terms.names).encode(), np.uint8),
            "rarity": self.terms.rarity,
            "projection": self.codebook.projection.astype(np.float16),
            "centres": self.codebook.centres.astype(np.float16),
            "vertices": self.network.joint.vertices.astype(np.int16),
            "matches": self.network.joint.matches.clip(max=2**16 - 1).astype(np.uint16),
            "term_vectors": self.vectors.terms.astype(np.float16),
            "visual_vectors": self.vectors.visual.astype(np.float16),
            "means": self.means,
            "usual_terms": self.usual_terms,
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
        return cls(
            terms,
            codebook,
            LSN(sharpness=SHARPNESS).restore(joint, (len(terms), len(codebook.centres))),
            WordVectors(floats("term_vectors"), floats("visual_vectors")),
            floats("means"),
            floats("usual_terms"),
            state["names"],
        )

    @property
    def width(self) -> int:
        """The length of an embedding."""
        return int(self.vectors.terms.shape[1])

    def of_photos(self, views: Floats, top: int = 8) -> Associations:
        """The keywords of the (photos, views, d) vectors of one occurrence."""
        if not len(views):
            return Associations()
        cosines = self.codebook.cosines(views.reshape(-1, views.shape[-1]) - self.means[PHOTO])
        asked = seen_words(self.codebook, cosines.reshape(*views.shape[:2], -1))
        fired = self.network.firing([None, asked])
        scores = self._salience(fired)
        chosen = best_terms(self.terms, scores, top)
        keywords = [Keyword(self.terms.names[t], float(scores[t] / scores.max())) for t in chosen]
        hyperedges = self._paths(fired, asked.indices.tolist(), chosen)
        numbers = {word for edge in hyperedges for word in edge.visual_words}
        sightings = [
            Sighting(word, *divmod(int(cosines[:, word.number].argmax()), views.shape[1]))
            for word in self._described(sorted(numbers), asked.toarray()[0])
        ]
        return Associations(tuple(keywords), tuple(sightings), hyperedges)

    def visual_words_of(self, text: str, top: int = 6) -> list[VisualWord]:
        """The visual words that a text leads to, best first: none if it has no known term."""
        scores = self.network.generate([self._written(text), None])[1][0]
        strengths = self.codebook.varied(scores, top)
        return self._described(np.flatnonzero(strengths).tolist(), strengths)

    def embed_photos(self, views: Floats) -> Floats:
        """One unit vector for the (photos, views, d) vectors of a query."""
        return self._embed([views], PHOTO).ravel()

    def embed_text(self, text: str) -> Floats:
        """A unit vector, or zeros if the text has no known term."""
        fired = self.network.firing([self._written(text), None])
        return self.vectors.of_terms(self._salience(fired))

    def embed_report(
        self, texts: Sequence[str], passages: Sequence[Floats], photos: Sequence[Floats]
    ) -> Floats:
        """Unit vectors (reports, width) of what `fit_keywords` takes: zeros for an empty one."""
        total = _OWN_TERMS * self.vectors.of_terms(self.terms.weigh(texts))
        for start in range(0, len(texts), BATCH):
            rows = slice(start, start + BATCH)
            total[rows] += self._embed(passages[rows], TEXT) + self._embed(photos[rows], PHOTO)
        return unit(total)

    def _embed(self, groups: Sequence[Floats], modality: int) -> Floats:
        mean = self.means[modality]
        active = self.codebook.activations([g.reshape(-1, len(mean)) - mean for g in groups])
        return self.vectors.of_visual(active)

    def _written(self, text: str) -> csr_array:
        weights = self.terms.weigh([text])
        weights.data /= weights.data.max(initial=0)
        return weights

    def _salience(self, fired: csr_array) -> Floats:
        generated = prominence(self.network.gather(fired)[0][0])
        return generated - self.usual_terms if generated.any() else generated

    def _described(self, numbers: list[int], strengths: Floats) -> list[VisualWord]:
        numbers = sorted(numbers, key=lambda word: -strengths[word])
        centres = self.codebook.directions(np.array(numbers, np.int64))
        return [
            VisualWord(word, self._name(word), float(strengths[word]), centre)
            for word, centre in zip(numbers, centres, strict=True)
        ]

    def _name(self, word: int) -> str:
        return " / ".join(dict.fromkeys(self.terms.names[term] for term in self.names[word]))

    def _paths(
        self, fired: csr_array, seen: list[int], keywords: list[int]
    ) -> tuple[Hyperedge, ...]:
        """The hyperedge that fired most for each keyword."""
        members = self.network.joint.vertices.take(fired.indices, axis=0).T.copy() // 2
        best = {int((fired.data * (members == term).any(axis=0)).argmax()) for term in keywords}
        edges = sorted(best, key=lambda edge: -fired.data[edge])
        return tuple(
            Hyperedge(
                tuple(word for word in seen if word + len(self.terms) in held),
                tuple(self.terms.names[term] for term in keywords if term in held),
                float(fired.data[edge] / fired.data[edges[0]]),
            )
            for edge, held in zip(edges, members.T[edges].tolist(), strict=True)
        )


def best_terms(terms: Terms, scores: Floats, top: int) -> list[int]:
    """The best terms, without one that repeats a better one."""
    strong = np.flatnonzero(scores > max(0, _FAINTEST * scores.max()))
    chosen: list[int] = []
    for term in strong[np.argsort(-scores[strong])].tolist():
        if len(chosen) == top:
            break
        if not any(overlap(terms.names[term], terms.names[other]) for other in chosen):
            chosen.append(term)
    return chosen


def seen_words(codebook: Codebook, cosines: Floats) -> csr_array:
    """The visual words of (photos, views, words) cosines: of the clearest view and of the whole."""
    clearest = cosines.max(axis=(0, 1)) + cosines[:, 0].max(axis=0) / 2
    return csr_array(codebook.varied(clearest, min(_WORDS_ASKED, len(clearest) // 4))[None])
