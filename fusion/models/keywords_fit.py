"""Fitting keywords to reports. Photos with reports are scarce, so passages stand in for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from fusion.methods.codebook import Codebook
from fusion.methods.hypernetwork import three_levels
from fusion.methods.lsn import LSN
from fusion.methods.word_vectors import WordVectors, prominence
from fusion.models.keywords import BATCH, PHOTO, SHARPNESS, TEXT, Keywords, best_terms, seen_words
from fusion.models.terms import Terms
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.progress import Progress, silent

_STAGE, _STEPS = "Learning keywords", 4
_CONTEXT = 100  # characters on each side of a passage whose terms count as its own
_PASSAGES_OF_A_PHOTO = 3
_LENT_PHOTOS = 20  # how many photos another model's mean counts as
_TYPICAL = 2000  # passages that show what is usual
_WORDS_LEARNED = 5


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


def fit_keywords(
    texts: Sequence[str],
    passages: Sequence[Floats],
    photos: Sequence[Floats],
    progress: Progress = silent,
    settings: Settings = DEFAULTS,
    like: Keywords | None = None,
) -> Keywords:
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
    lent = [like.means[PHOTO]] * _LENT_PHOTOS if like else [text_mean]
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
    network = LSN(rounds=settings.rounds, sharpness=SHARPNESS, seed=settings.seed)
    share = round(settings.hyperedges / (network.combinations * views[0].shape[0]))
    network.fit([three_levels(view) for view in views], int(np.clip(share, 1, 20)))

    progress(_STAGE, 3, _STEPS)
    generated = network.generate([None, eye_array(words, format="csr")])[0]
    alone = list(stand_ins[:_TYPICAL, None])
    shown = [real[photo] for photo in pictured[:BATCH]] + alone[:10]  # never none
    vectors = _word_vectors(codebook, generated, alone, shown, settings.width)
    asked = [seen_words(codebook, codebook.cosines(one)[None]) for one in shown + alone[:BATCH]]
    usual_terms = prominence(network.generate([None, vstack(asked)])[0]).mean(axis=0)
    best = (best_terms(terms, row, 2) for row in prominence(generated) - usual_terms)
    names = np.array([np.resize(pair or 0, 2) for pair in best])
    progress(_STAGE, _STEPS, _STEPS)
    fitted = Keywords(terms, codebook, network, vectors, means, usual_terms, names)
    return Keywords.from_state(fitted.state())  # rounded as it will be once saved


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
            points = unit((text.reshape(-1, means.shape[1]) - means[TEXT]) @ codebook.projection)
            likeness = (album.mean(axis=1) - means[PHOTO]) @ codebook.projection @ points.T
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
