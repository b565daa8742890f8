"""The weights that imputed signals earn beside what was given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.emmr.rounds import GIVEN, REPORT_PHOTOS, Round
from fusion.models.completion import REPORT_FACTS
from fusion.models.measures import clearly_positive
from fusion.models.ranking import Weights, fit_weights
from fusion.reports.modalities import MODALITIES

_STANDARD_ERRORS_TO_WIN_BY = 2.0
_NO_LOSS = 0.001


def fit(played: Sequence[Round], case: str, report_photos: bool = False) -> dict[str, float]:
    """The likeliest weights, beside 1 for what was given.

    Reports' facts touch only the reports that have none. Any other guess must earn its place.
    """
    trials = [each.trials[case] for each in played]
    weights: dict[str, float] = {}
    for kind in ([REPORT_FACTS], MODALITIES, [REPORT_PHOTOS] if report_photos else []):
        if added := [name for name in kind if name in trials[0].signals]:
            fitted = fit_weights(trials, [GIVEN, *weights, *added])
            given = fitted.pop(GIVEN)
            tried = {name: weight / given for name, weight in fitted.items() if weight}
            if added == [REPORT_FACTS] or _is_better(played, case, tried, weights):
                weights = tried
    return weights


def _is_better(played: Sequence[Round], case: str, tried: Weights, kept: Weights) -> bool:
    """Whether they rank clearly better overall, and no worse in any kind of library."""
    by_report: dict[int, float] = defaultdict(float)
    by_library = defaultdict(list)
    for each in played:
        trial = each.trials[case]
        after, before = (
            replace(trial, signals={GIVEN: each.scores(case, weights)}).reciprocal_ranks({GIVEN: 1})
            for weights in (tried, kept)
        )
        by_library[each.library].append(np.average(after - before, weights=trial.importance))
        for answer, gain in zip(trial.answers, trial.importance * (after - before), strict=True):
            by_report[each.reports[answer]] += gain
    is_clear = clearly_positive(np.array([*by_report.values()]), _STANDARD_ERRORS_TO_WIN_BY)
    return is_clear and all(np.mean(gains) > -_NO_LOSS for gains in by_library.values())
