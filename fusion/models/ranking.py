"""The signs that a report answers a query, and how much each one counts.

A score is a weighted sum of signals. The weights are fitted as a softmax over reports, so a
difference of one is a factor of e in odds, and the scores of photos, words and facts can be added.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import torch

from fusion.models.fused import Probe
from fusion.models.profiles import Profiles
from fusion.models.shelf import ABSENT, PROSE, Shelf
from fusion.models.space import Space, product
from fusion.reports.arrays import Floats, Halves, Integers, unit
from fusion.reports.encoding import Kind

Signals: TypeAlias = dict[str, Floats]
"""Arrays (queries, reports), by name."""
Weights: TypeAlias = Mapping[str, float]

_PASSAGES_COUNTED = 3
_PENALTY = 0.01
_FORETOLD = 0.35
"""The slope of full scores on their `fused_query` products."""
_DENSE = ("plain passages", "plain facts", "passages", "best passage", "title", "facts", "rrf")


@dataclass(frozen=True)
class Comparison:
    """A probe beside a shelf of reports."""

    signals: Signals
    plain: Floats
    """The cosine (queries, rows) of each piece, as the encoder gives it."""
    white: Floats
    """The same between whitened vectors."""
    likeness: Floats
    """The whitened cosine (queries, reports) of each report's nearest photo, or ABSENT."""


def compare(
    probe: Probe, shelf: Shelf, profiles: Profiles, space: Space, floor: float
) -> Comparison:
    """Every signal. A photo counts only where its likeness passes `floor`, so none never hurts."""
    to_text = product(probe.white, space.text.matrix)
    to_photo = product(probe.likeness, space.photo.matrix)
    queries = np.vstack([probe.raw, probe.centred, to_text, to_photo])
    plain, centred, text, photo = np.split(shelf.scores(queries), 4)
    centred -= (probe.centred @ space.text.mean)[:, None]
    text -= (to_text @ space.text.mean)[:, None]
    photo -= (to_photo @ space.photo.mean)[:, None]
    white: Floats = np.where(shelf.pieces["kind"] == Kind.PHOTO, photo, text)
    white /= profiles.lengths

    def best(scores: Floats, *kinds: Kind, count: int = 1) -> Floats:
        """Every report has facts, which stand in for whatever else it lacks."""
        found = shelf.best(scores, *kinds, count=count)
        return np.where(found == ABSENT, scores[:, shelf.rows_of(Kind.FACTS)], found)

    fused = torch.from_numpy(profiles.fused).float().numpy()
    rrf, lsn = np.split(fused, [probe.rrf.shape[1]], axis=1)
    likeness = shelf.best(white, Kind.PHOTO)
    signals = {
        "plain passages": best(plain, *PROSE, count=_PASSAGES_COUNTED),
        "plain facts": best(plain, Kind.FACTS),
        "passages": best(white, *PROSE, count=_PASSAGES_COUNTED),
        "best passage": best(white, Kind.TITLE, *PROSE),
        "title": best(centred, Kind.TITLE),
        "facts": best(centred, Kind.FACTS),
        "photo": (likeness - floor).clip(min=0) ** 2,  # the same scene, far above a similar one
        "length": np.tile(np.log1p(shelf.counts(*PROSE), dtype=np.float32), (len(plain), 1)),
        "rrf": product(probe.rrf, rrf.T),
        "lsn": product(probe.lsn, lsn.T),
    }
    return Comparison(signals, plain, white, likeness)


def score(signals: Signals, weights: Weights) -> Floats:
    """The scores (queries, reports). A signal without a weight does not count."""
    terms = [weights.get(name, 0.0) * signal for name, signal in signals.items()]
    return np.asarray(np.sum(terms, axis=0), np.float32)


def fused_query(probe: Probe, weights: Weights) -> Floats:
    """The vector whose product with a fused embedding best foretells the report's full score.

    The RRF part speaks for all the dense signals, which FAISS cannot see.
    """
    dense = sum(weight for name, weight in weights.items() if name in _DENSE)
    parts = np.hstack([dense * probe.rrf, weights.get("lsn", 0.0) * probe.lsn])
    return np.asarray(parts.sum(axis=0, keepdims=True) / len(parts) ** 0.5, np.float32)


def foretold(query: Floats, fused: Halves, appeals: Floats) -> Floats:
    """A closer guess at reports' scores against photos: what no query vector can say is added."""
    products = product(torch.from_numpy(fused).float().numpy(), query[0])
    return np.asarray(_FORETOLD * products + appeals, np.float32)


@dataclass(frozen=True)
class Trial:
    """Queries whose right answers are known."""

    signals: Signals
    answers: Integers
    importance: Floats
    library: Literal["text", "uneven", "pictured"] = "text"
    """What the reports have: their text, text of any length, or photos too."""

    def reciprocal_ranks(self, weights: Weights) -> Floats:
        """One over the place of each right answer. A tie counts against it."""
        scores = score(self.signals, weights)
        right = np.take_along_axis(scores, self.answers[:, None], axis=1)
        return np.asarray(1 / (scores >= right).sum(axis=1), np.float32)


def fit_weights(
    trials: list[Trial],
    names: list[str],
    known: Weights | None = None,
    shares: Weights | None = None,
    penalty: float = _PENALTY,
) -> dict[str, float]:
    """The likeliest weights beside those already `known`. Only length may count against a report.

    They are held towards zero or, given `shares`, towards those proportions of standard scores.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    stacks = [np.stack([trial.signals[name] for name in names], axis=-1) for trial in trials]
    spreads = np.mean([stack.std(axis=1).mean(axis=0) for stack in stacks], axis=0).clip(min=1e-6)
    stacks = [stack / spreads for stack in stacks]
    offsets = [score(trial.signals, known or {}) for trial in trials]
    total = sum(trial.importance.sum() for trial in trials)
    free = unit(np.array([(shares or {}).get(name, 0) for name in names], np.float32))

    def loss(weights: Floats) -> tuple[float, Floats]:
        stray = weights - free * (free @ weights)
        value, slope = penalty * stray @ stray, 2 * penalty * stray
        for trial, stack, offset in zip(trials, stacks, offsets, strict=True):
            right, share = (np.arange(len(stack)), trial.answers), trial.importance / total
            logs = log_softmax(stack @ weights + offset, axis=1)
            value -= share @ logs[right]
            slope += share @ (np.einsum("qr,qrs->qs", np.exp(logs), stack) - stack[right])
        return float(value), slope

    bounds = [(None, None) if name == "length" else (0, None) for name in names]
    fitted = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds).x
    return dict(zip(names, (fitted / spreads).tolist(), strict=True))
