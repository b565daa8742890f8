"""The DPLSC and CCA spaces of each fold model, and the weight that DPLSC earns in the default."""

from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from benchmarks.cases import FITTED, archive_cases
from benchmarks.folds import FOLDER, Unseen
from fusion.models import spaces_fit
from fusion.models.profiles import Profiles
from fusion.models.ranking import Signals, Trial, fit_weights, score
from fusion.models.spaces import SPACE_FILES, SearchSpace
from fusion.models.spaces_fit import Modalities
from fusion.models.trials import Case, importance_of, photos_of, trial
from fusion.reports.arrays import Floats, Integers


def with_spaces(data: Path, cases: list[Case], models: list[Unseen]) -> list[Unseen]:
    """Each is measured on its own unseen reports. They are kept beside the fold models."""
    archive, completed = None, []
    for number, unseen in enumerate(tqdm(models, "Fitting spaces", leave=False, disable=None)):
        paths = {method: FOLDER / f"{number}-{name}" for method, name in SPACE_FILES.items()}
        if not all(path.exists() for path in paths.values()):
            archive = archive or archive_cases(data)
            left_out, fusion = unseen.reports, unseen.model.fusion
            seen = [case for place, case in enumerate(cases) if place not in left_out]
            training = Modalities.of(archive[:FITTED] + seen, fusion)
            held_out = Modalities.of(archive[FITTED:] + [cases[n] for n in left_out], fusion)
            for method, path in paths.items():
                spaces_fit.measured(spaces_fit.fit(method, training), held_out).save(path)
        spaces = {method: SearchSpace.load(path) for method, path in paths.items()}
        completed.append(replace(unseen, spaces=spaces))
    return completed


def signals_of(unseen: Unseen, library: list[Case], views: Floats, owners: Integers) -> Signals:
    """The default's score, and the cosine in each space."""
    model, probe = unseen.model, unseen.model.fusion.probe_photos(views)
    fused = Profiles.of(model.fusion, *zip(*library, strict=True)).fused
    default = score(trial(model, library, probe, owners).signals, model.weights["photo"])
    cosines = {name: space.cosines(probe, fused) for name, space in unseen.spaces.items()}
    return {"default": default, **cosines}


def with_dplsc_weighed(cases: list[Case], models: list[Unseen]) -> list[Unseen]:
    """A model's weights come from searches among the three folds that it is not judged on.

    Each of those searches is by a model that has not seen its reports.
    """
    trials = []
    for unseen in models:
        own = [cases[place] for place in unseen.reports]
        views, owners = photos_of(own)
        signals = signals_of(unseen, [case.with_photos(None) for case in own], views, owners)
        trials.append(Trial(signals, owners, importance_of(owners)))
    weighed = []
    for unseen in models:
        judged = set(unseen.reports)
        apart = [
            searches
            for other, searches in zip(models, trials, strict=True)
            if judged.isdisjoint(other.reports)
        ]
        weighed.append(replace(unseen, with_dplsc=fit_weights(apart, ["default", "dplsc"])))
    return weighed
