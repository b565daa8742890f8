"""Fitting the fused embedding and the ranking's weights to a set of reports."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fusion.models.fused import Fusion, keyword_inputs
from fusion.models.keywords_fit import fit_keywords
from fusion.models.model import Model
from fusion.models.pairs import fit_rrf
from fusion.models.ranking import Trial, fit_weights
from fusion.models.trials import Case, folds, photo_trials
from fusion.reports.progress import Progress, silent

PICTURED_REPORTS_FOR_WEIGHTS = 24
_SHARES = {
    "rrf": 3, "lsn": 0.25, "plain passages": 1.5, "passages": 0.75, "best passage": 0.75,
    "title": 1, "facts": 1.5, "plain facts": 1,
}  # fmt: skip
_PHOTO_WEIGHT = 70.0
"""Set, since no one library can fit it: more hurts reports without photos, less the others."""
_FOLDS = 3
_UNPICTURED_IN_A_FOLD = 3000
_PASSAGES_TO_WHITEN_BY = 60_000


def fit(cases: Sequence[Case], start: Model, progress: Progress = silent) -> Model:
    """Whatever these cases are too few to fit is kept from `start`."""
    model = replace(start, fusion=fit_fusion(cases, start.fusion, progress))
    if trials := held_out_trials(cases, start, progress):
        weights = {**model.weights["photo"], **fit_photo_weights(trials)}
        return replace(model, weights={**model.weights, "photo": weights})
    return model


def fit_photo_weights(trials: list[Trial], without: Sequence[str] = ()) -> dict[str, float]:
    """Each weight from the kind of library in which it matters.

    A few hundred photos cannot settle eight signals that are much alike, so those are held towards
    set shares.
    """
    shares = {name: share for name, share in _SHARES.items() if name not in without}
    text, uneven = ([t for t in trials if t.library == kind] for kind in ("text", "uneven"))
    weights = fit_weights(text, list(shares), shares=shares, penalty=0.1)
    length = fit_weights(uneven, ["length"], known=weights, penalty=0.001)
    return weights | length | {"photo": _PHOTO_WEIGHT}


def fit_fusion(cases: Sequence[Case], start: Fusion, progress: Progress = silent) -> Fusion:
    """The whitening, then the layered hypernetwork and HG-RRF."""
    reports, encodings = zip(*cases, strict=True)
    texts, passages, photos = keyword_inputs(reports, encodings)
    prose = np.concatenate(passages)
    sample = np.random.default_rng(0).permutation(len(prose))[:_PASSAGES_TO_WHITEN_BY]
    space = start.space.refit(prose[sample], [album for album in photos if len(album)])
    keywords = fit_keywords(texts, passages, photos, progress, like=start.keywords)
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
