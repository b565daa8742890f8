"""`fusion train`: new weights are adopted only if they win on reports held out from them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fusion.models.measures import clearly_positive
from fusion.models.model import Model
from fusion.models.training import fit
from fusion.models.trials import Case, passage_trial, photo_trials
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, Integers, Mask
from fusion.reports.progress import Progress
from fusion.reports.wording import counted
from fusion.store.store import Store

LEAST_REPORTS = 50
MOST_REPORTS = 30_000
_HELD_OUT_SHARE = 5
_MOST_HELD_OUT = 500
LEAST_QUERIES = 10


@dataclass(frozen=True)
class Verdict:
    """How a model did on the held-out reports, before and after, for each kind of query."""

    adopted: bool
    held_out: int
    before: dict[str, float]
    after: dict[str, float]
    measure: str = "Mean reciprocal rank"

    @classmethod
    def of(cls, before: dict[str, Floats], after: dict[str, Floats], held_out: int) -> Self:
        """From reciprocal ranks. To win is to gain clearly on one kind, and lose on none."""
        gains = [after[kind] - before[kind] for kind in after]
        wins = any(map(clearly_positive, gains)) and all(gain.mean() >= 0 for gain in gains)
        old, new = ({kind: float(r.mean()) for kind, r in side.items()} for side in (before, after))
        return cls(bool(wins), held_out, old, new)

    def __str__(self) -> str:
        changes = "; ".join(
            f"{kind} {old:.3f} to {self.after[kind]:.3f}" for kind, old in self.before.items()
        )
        outcome = "the new weights are in use" if self.adopted else "the old weights stay"
        judges = counted(self.held_out, "held-out report")
        return f"{outcome}. {self.measure} on {judges}: {changes or 'too few queries to tell'}."


def split(store: Store, numbers: Integers, pictured: Mask) -> tuple[list[Case], list[Case]]:
    """The cases to train on, and those to judge by.

    A large library is sampled, `pictured` reports first. Which reports are held out follows from
    their ids, so that the weights of an earlier run have not learned them either.
    """
    if len(numbers) < LEAST_REPORTS:
        raise FusionError(
            f"Training needs {LEAST_REPORTS} reports, and the library has {len(numbers)}."
        )
    order = np.lexsort([np.random.default_rng(0).random(len(numbers)), pictured])
    chosen = numbers[order[-MOST_REPORTS:]].tolist()
    cases = list(map(Case, map(store.reports.__getitem__, chosen), store.encodings.of(chosen)))
    held_out = [case for case in cases if _is_held_out(case)][-_MOST_HELD_OUT:]
    return [case for case in cases if not _is_held_out(case)], held_out


def refit_ranking(
    training: Sequence[Case], held_out: Sequence[Case], current: Model, progress: Progress
) -> tuple[Verdict, Model]:
    """The verdict, and the model that it is about."""
    if not (before := _ranks(current, held_out)):
        raise FusionError(
            "Too few reports have photos, or text of more than one passage, to judge by."
        )
    model = fit(training, current, progress)
    return Verdict.of(before, _ranks(model, held_out), len(held_out)), model


def _is_held_out(case: Case) -> bool:
    return hashlib.sha256(case.report.id.encode()).digest()[0] % _HELD_OUT_SHARE == 0


def _ranks(model: Model, cases: Sequence[Case]) -> dict[str, Floats]:
    """Reciprocal ranks, for each kind of query of which there are enough."""
    ranks = {}
    if sum(len(case.report.photos) for case in cases) >= LEAST_QUERIES:
        trials = photo_trials(model, cases)
        ranks["photos"] = np.concatenate(
            [t.reciprocal_ranks(model.weights["photo"]) for t in trials]
        )
    if (trial := passage_trial(model, cases)) and len(trial.answers) >= LEAST_QUERIES:
        ranks["words"] = trial.reciprocal_ranks(model.weights["text"])
    return ranks
