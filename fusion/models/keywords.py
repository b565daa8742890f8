"""Keywords from photos and visual words from text, by a layered hypernetwork fitted to reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, vstack

from fusion.methods.codebook import Codebook
from fusion.methods.hypernetwork import Hypernetwork, three_levels
from fusion.methods.lsn import LSN
from fusion.methods.word_vectors import WordVectors, prominence
from fusion.models.associations import Associations, Hyperedge, Keyword, Sighting, VisualWord
from fusion.models.terms import Terms, overlap
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.progress import Progress, silent

_STAGE, _STEPS = "Learning keywords", 4
_BATCH = 512
_CONTEXT = 100  # characters on each side of a passage whose terms count as its own
_PASSAGES_OF_A_PHOTO = 3
_LENT_PHOTOS = 20  # how many photos another model's mean counts as
_TYPICAL = 2000  # passages that show what is usual
_WORDS_LEARNED, _WORDS_ASKED = 5, 16
_SHARPNESS = 1.0
_FAINTEST = 0.15  # of the first keyword's strength
_OWN_TERMS = 0.15  # in a report's embedding, beside 1 for its passages and 1 for its photos
_TEXT, _PHOTO = 0, 1


@dataclass(frozen=True)
class Settings:
    """A small library gets less of each. Terms and visual words must total under 16,384."""

    terms: int = 2000
    visual_words: int = 1024
    dimensions: int = 192
    stand_ins: int = 60_000
    hyperedges: int = 240_000
    rounds: int = 3
    width: int = 128
    seed: int = 0


DEFAULTS = Settings()


@dataclass(frozen=True)
class Keywords:
    """Photos with reports are scarce, so passages stand in for them.

    Less their own mean, the vectors of photos and of text lie in one space and share one codebook.
    """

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

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        passages: Sequence[Floats],
        photos: Sequence[Floats],
        progress: Progress = silent,
        settings: Settings = DEFAULTS,
        like: "Keywords | None" = None,
    ) -> Self:
        """For each report: its text, (n, d) passages in reading order and (m, views, d) photos.

        `like`, a model for the same encoder, lends its mean photo to reports that have few or none.
        """
        progress(_STAGE, 0, _STEPS)
        terms = Terms.fit(texts, settings.terms)
        stretches = (_stretches(t, len(p)) for t, p in zip(texts, passages, strict=True))
        written = terms.weigh([stretch for report in stretches for stretch in report])
        random = np.random.default_rng(settings.seed)
        rows = random.permutation(np.flatnonzero(np.diff(written.indptr)))[: settings.stand_ins]
        if len(rows) < 4:
            raise FusionError("Keywords need more reports with text that have words in common.")

        progress(_STAGE, 1, _STEPS)
        stand_ins = np.concatenate([p for p in passages if len(p)])[rows].astype(np.float32)
        text_mean = stand_ins.mean(axis=0)
        real = [photo.astype(np.float32) for album in photos for photo in album]
        lent = [like.means[_PHOTO]] * _LENT_PHOTOS if like else [text_mean]
        photo_mean = np.mean([*lent, *(photo.mean(axis=0) for photo in real)], axis=0)
        means = np.stack([text_mean, photo_mean])
        stand_ins -= text_mean
        real = [photo - photo_mean for photo in real]
        pictured = random.permutation(len(real))[: settings.stand_ins // 10]
        words = int(np.clip(len(rows) // 6, 4, settings.visual_words))
        # Words made of the few real photos would draw every query to those photos' reports.
        codebook = Codebook.fit(stand_ins, words, settings.dimensions, seed=settings.seed)

        progress(_STAGE, 2, _STEPS)
        told = _told_of_photos(passages, photos, means, codebook)
        seen = [codebook.histograms(stand_ins[:, None], min(_WORDS_LEARNED, words // 4))]
        seen += [codebook.histograms(real[photo][None]) for photo in pictured]
        views = [vstack([written[rows], told[pictured] @ written]), vstack(seen)]
        network = LSN(rounds=settings.rounds, sharpness=_SHARPNESS, seed=settings.seed)
        share = round(settings.hyperedges / (network.combinations * views[0].shape[0]))
        network.fit([three_levels(view) for view in views], int(np.clip(share, 1, 20)))

        progress(_STAGE, 3, _STEPS)
        generated = network.generate([None, eye_array(words, format="csr")])[0]
        alone = list(stand_ins[:_TYPICAL, None])
        shown = [real[photo] for photo in pictured[:_BATCH]] + alone[:10]  # never none
        vectors = _word_vectors(codebook, generated, alone, shown, settings.width)
        asked = [_asked(codebook, codebook.cosines(one)[None]) for one in shown + alone[:_BATCH]]
        usual_terms = prominence(network.generate([None, vstack(asked)])[0]).mean(axis=0)
        best = (_best(terms, row, 2) for row in prominence(generated) - usual_terms)
        names = np.array([np.resize(pair or 0, 2) for pair in best])
        progress(_STAGE, _STEPS, _STEPS)
        fitted = cls(terms, codebook, network, vectors, means, usual_terms, names)
        return cls.from_state(fitted.state())  # rounded as it will be once saved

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
            LSN(sharpness=_SHARPNESS).restore(joint, (len(terms), len(codebook.centres))),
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
        cosines = self.codebook.cosines(views.reshape(-1, views.shape[-1]) - self.means[_PHOTO])
        asked = _asked(self.codebook, cosines.reshape(*views.shape[:2], -1))
        fired = self.network.firing([None, asked])
        scores = self._salience(fired)
        chosen = _best(self.terms, scores, top)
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
        return self._embed([views], _PHOTO).ravel()

    def embed_text(self, text: str) -> Floats:
        """A unit vector, or zeros if the text has no known term."""
        fired = self.network.firing([self._written(text), None])
        return self.vectors.of_terms(self._salience(fired))

    def embed_report(
        self, texts: Sequence[str], passages: Sequence[Floats], photos: Sequence[Floats]
    ) -> Floats:
        """Unit vectors (reports, width) of what `fit` takes. A report with nothing gets zeros."""
        total = _OWN_TERMS * self.vectors.of_terms(self.terms.weigh(texts))
        for start in range(0, len(texts), _BATCH):
            rows = slice(start, start + _BATCH)
            total[rows] += self._embed(passages[rows], _TEXT) + self._embed(photos[rows], _PHOTO)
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


def _best(terms: Terms, scores: Floats, top: int) -> list[int]:
    """The best terms, without one that repeats a better one."""
    strong = np.flatnonzero(scores > max(0, _FAINTEST * scores.max()))
    chosen: list[int] = []
    for term in strong[np.argsort(-scores[strong])].tolist():
        if len(chosen) == top:
            break
        if not any(overlap(terms.names[term], terms.names[other]) for other in chosen):
            chosen.append(term)
    return chosen


def _stretches(text: str, count: int) -> list[str]:
    """Passages are of one length, so each lies about where an even division puts it."""
    ends = np.linspace(0, len(text), count + 1).astype(int)
    return [text[max(0, start - _CONTEXT) : end + _CONTEXT] for start, end in pairwise(ends)]


def _told_of_photos(
    passages: Sequence[Floats], photos: Sequence[Floats], means: Floats, codebook: Codebook
) -> csr_array:
    """(photos, passages): those of its own report that are most like each photo."""
    starts = np.cumsum([0, *map(len, passages)])
    nearest: list[Integers] = []
    for start, text, album in zip(starts[:-1], passages, photos, strict=True):
        if len(album):
            points = unit((text.reshape(-1, means.shape[1]) - means[_TEXT]) @ codebook.projection)
            likeness = (album.mean(axis=1) - means[_PHOTO]) @ codebook.projection @ points.T
            nearest += list(start + np.argsort(-likeness)[:, :_PASSAGES_OF_A_PHOTO])
    columns = np.concatenate([np.empty(0, np.int64), *nearest])
    ends = np.cumsum([0, *map(len, nearest)])
    return csr_array((np.ones(len(columns)), columns, ends), (len(nearest), starts[-1]))


def _word_vectors(
    codebook: Codebook, generated: Floats, passages: list[Floats], photos: list[Floats], width: int
) -> WordVectors:
    """Blind to what any short report, long report or photo has, or length would settle a search."""
    typical = codebook.activations(passages)
    short, long = typical.mean(axis=0), np.sqrt(np.square(typical).mean(axis=0))
    usual = np.stack([long, short, codebook.activations(photos).mean(axis=0)])
    return WordVectors.fit(generated, typical, usual, width)


def _asked(codebook: Codebook, cosines: Floats) -> csr_array:
    """The visual words of (photos, views, words) cosines: of the clearest view and of the whole."""
    clearest = cosines.max(axis=(0, 1)) + cosines[:, 0].max(axis=0) / 2
    return csr_array(codebook.varied(clearest, min(_WORDS_ASKED, len(clearest) // 4))[None])
