"""`fusion train`: new weights are adopted only if they win on reports held out from them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fusion.models.model import Model
from fusion.models.training import fit
from fusion.models.trials import Case, passage_trial, photo_trials
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Integers, Mask
from fusion.reports.progress import Progress
from fusion.store.store import Store

LEAST_REPORTS = 50
MOST_REPORTS = 30_000
_HELD_OUT_SHARE = 5
_MOST_HELD_OUT = 500
_LEAST_QUERIES = 10
_STANDARD_ERRORS_TO_WIN_BY = 1.0


@dataclass(frozen=True)
class Verdict:
    """Mean reciprocal ranks on the held-out reports, before and after, for each kind of query."""

    adopted: bool
    held_out: int
    before: dict[str, float]
    after: dict[str, float]

    def __str__(self) -> str:
        changes = "; ".join(
            f"{kind} {self.before[kind]:.3f} to {self.after[kind]:.3f}" for kind in self.before
        )
        outcome = (
            "The new weights are in use"
            if self.adopted
            else "The new weights did not clearly win, so nothing changed"
        )
        return f"{outcome}. Mean reciprocal rank on {self.held_out:,} held-out reports: {changes}."


def retrain(
    store: Store, numbers: Integers, pictured: Mask, current: Model, progress: Progress
) -> tuple[Verdict, Model]:
    """The verdict, and the model that it is about.

    A large library is sampled, `pictured` reports first. Which reports are held out follows from
    their ids, so that the weights of an earlier run have not learned them either.
    """
    if len(numbers) < LEAST_REPORTS:
        raise FusionError(
            f"Training needs {LEAST_REPORTS} reports, and the library has {len(numbers)}."
        )
    random = np.random.default_rng(0)
    order = np.lexsort([random.random(len(numbers)), pictured])
    chosen = numbers[order[-MOST_REPORTS:]].tolist()
    cases = list(map(Case, map(store.reports.__getitem__, chosen), store.encodings.of(chosen)))
    held_out = [case for case in cases if _is_held_out(case)][-_MOST_HELD_OUT:]
    before = _ranks(current, held_out)
    if not before:
        raise FusionError(
            "Too few reports have photos, or text of more than one passage, to judge by."
        )
    model = fit([case for case in cases if not _is_held_out(case)], current, progress)
    after = _ranks(model, held_out)
    gains = {kind: after[kind] - before[kind] for kind in before}
    clear = (
        g.mean() > _STANDARD_ERRORS_TO_WIN_BY * g.std() / len(g) ** 0.5 for g in gains.values()
    )
    wins = any(clear) and all(gain.mean() >= 0 for gain in gains.values())
    means = (
        {kind: float(ranks.mean()) for kind, ranks in side.items()} for side in (before, after)
    )
    return Verdict(bool(wins), len(held_out), *means), model


def _is_held_out(case: Case) -> bool:
    return hashlib.sha256(case.report.id.encode()).digest()[0] % _HELD_OUT_SHARE == 0


def _ranks(model: Model, cases: Sequence[Case]) -> dict[str, Floats]:
    """Reciprocal ranks, for each kind of query of which there are enough."""
    ranks = {}
    if sum(len(case.report.photos) for case in cases) >= _LEAST_QUERIES:
        trials = photo_trials(model, cases)
        ranks["photos"] = np.concatenate(
            [t.reciprocal_ranks(model.weights["photo"]) for t in trials]
        )
    if (trial := passage_trial(model, cases)) and len(trial.answers) >= _LEAST_QUERIES:
        ranks["words"] = trial.reciprocal_ranks(model.weights["text"])
    return ranks
