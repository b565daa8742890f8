"""`fusion train` for the imputer: a new one is adopted only if it wins on reports held out."""

from collections.abc import Sequence

import numpy as np

from fusion.models.adoption import Verdict
from fusion.models.completion import Completer
from fusion.models.imputer import Given, Imputer
from fusion.models.measures import middle_ranks
from fusion.models.space import Space
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, unit
from fusion.reports.modalities import MODALITIES
from fusion.reports.progress import Progress, silent

_LEAST_QUERIES = 5


def refit(
    training: Sequence[Case],
    held_out: Sequence[Case],
    current: Completer | None,
    space: Space,
    progress: Progress = silent,
) -> tuple[Verdict, Completer]:
    """The verdict, and the completer that it is about. With none so far, it must beat chance.

    It keeps the ranking's weights of the `current` one: fitting them takes searches with known
    answers, by models that have not seen the reports.
    """
    imputer = Imputer.fit(training, space, progress)
    after = reciprocal_ranks(imputer, held_out)
    before = reciprocal_ranks(current.imputer, held_out) if current else {}
    before = {kind: before.get(kind, _by_chance(len(ranks))) for kind, ranks in after.items()}
    verdict = Verdict.of(before, after, len(held_out))
    return verdict, Completer(imputer, current.weights if current else {})


def reciprocal_ranks(imputer: Imputer, cases: Sequence[Case]) -> dict[str, Floats]:
    """How well each modality, imagined from a report's others, picks out the report's own.

    Reports that tie, as those with the same facts do, share their places.
    """
    whole = [Given.of(case) for case in cases]
    points, present = imputer.codes.encode(whole)
    ranks = {}
    for column, modality in enumerate(MODALITIES):
        if len(rows := np.flatnonzero(present[:, column])) < _LEAST_QUERIES:
            continue
        real = unit(points[column][rows])
        scores = np.zeros((len(rows), len(rows)), np.float32)
        lacking = [whole[row]._replace(**{str(modality): None}) for row in rows]
        for row, imputation in enumerate(imputer.impute_all(lacking)):
            if guess := imputation.guesses.get(modality):
                scores[row] = real @ guess.points["ensemble"]
        places = middle_ranks(scores, np.arange(len(rows)))
        ranks[f"imputed {modality}"] = np.asarray(1 / places, np.float32)
    return ranks


def _by_chance(count: int) -> Floats:
    return np.full(count, np.mean(1 / np.arange(1, count + 1)), np.float32)
