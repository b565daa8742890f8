"""Fitting the fused embedding and the ranking's weights to a set of reports."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fusion.models.fused import Fusion, keyword_inputs
from fusion.models.keywords import Keywords
from fusion.models.model import Model
from fusion.models.pairs import fit_rrf
from fusion.models.ranking import Trial, fit_weights
from fusion.models.trials import Case, folds, photo_trials
from fusion.reports.progress import Progress, silent

PICTURED_REPORTS_FOR_WEIGHTS = 24
_FOLDS = 3
_UNPICTURED_IN_A_FOLD = 3000
_PASSAGES_TO_WHITEN_BY = 60_000


def fit(cases: Sequence[Case], start: Model, progress: Progress = silent) -> Model:
    """Whatever these cases are too few to fit is kept from `start`."""
    model = replace(start, fusion=fit_fusion(cases, start.fusion, progress))
    if trials := held_out_trials(cases, start, progress):
        weights = fit_weights(trials, list(trials[0].signals))
        return replace(model, weights={**model.weights, "photo": weights})
    return model


def fit_fusion(cases: Sequence[Case], start: Fusion, progress: Progress = silent) -> Fusion:
    """The whitening, then the layered hypernetwork and HG-RRF."""
    reports, encodings = zip(*cases, strict=True)
    texts, passages, photos = keyword_inputs(reports, encodings)
    prose = np.concatenate(passages)
    sample = np.random.default_rng(0).permutation(len(prose))[:_PASSAGES_TO_WHITEN_BY]
    space = start.space.refit(prose[sample], [album for album in photos if len(album)])
    keywords = Keywords.fit(texts, passages, photos, progress, like=start.keywords)
    return Fusion(space, fit_rrf(cases, space, progress), keywords)


def held_out_trials(
    cases: Sequence[Case], start: Model, progress: Progress = silent
) -> list[Trial]:
    """Trials on reports that the models have not seen: on others they would seem infallible."""
    pictured = [case for case in cases if case.report.photos]
    if len(pictured) < PICTURED_REPORTS_FOR_WEIGHTS:
        return []
    others = [case for case in cases if not case.report.photos][-_UNPICTURED_IN_A_FOLD:]
    trials: list[Trial] = []
    for number, fold in enumerate(folds(pictured, _FOLDS)):
        progress("Weighing the signals", number, _FOLDS)
        seen = [case for place, case in enumerate(pictured) if place not in fold]
        model = replace(start, fusion=fit_fusion(others + seen, start.fusion))
        trials += photo_trials(model, [pictured[place] for place in fold])
    progress("Weighing the signals", _FOLDS, _FOLDS)
    return trials
