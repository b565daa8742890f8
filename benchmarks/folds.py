"""Models that have not seen some of photo_set's reports.

Its reports are dealt into five folds, and a model is trained without each pair of folds. So any
two reports can be compared by a model that has seen neither, as in a user's own library.
"""

import pickle
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

from tqdm import tqdm

from benchmarks.cache import CACHE
from benchmarks.cases import archive_cases
from fusion.models.model import Model
from fusion.models.ranking import Trial, Weights
from fusion.models.spaces import SearchSpace
from fusion.models.training import fit_fusion, fit_photo_weights, held_out_trials
from fusion.models.trials import Case, folds

FOLDS = 5
FOLDER = CACHE / "folds"


@dataclass(frozen=True)
class Unseen:
    """A model, and the two folds that it was trained without."""

    model: Model
    trials: list[Trial]
    """What its weights were fitted on, all from its training reports."""
    first: list[int]
    second: list[int]
    spaces: dict[str, SearchSpace] = field(default_factory=dict)
    with_dplsc: Weights = field(default_factory=dict)
    """Of the default's score and DPLSC's cosine. benchmarks.dplsc.spaces adds these two fields."""

    @property
    def reports(self) -> list[int]:
        """The places of those that it has not seen."""
        return self.first + self.second


def unseen_models(data: Path, cases: list[Case]) -> list[Unseen]:
    """About a minute each. They are kept in FOLDER: delete it after a change to the training."""
    models, archive = [], None
    pairs = list(combinations(folds(cases, FOLDS), 2))
    for number, (first, second) in enumerate(tqdm(pairs, "Training", leave=False, disable=None)):
        weights, kept_trials = FOLDER / f"{number}.safetensors", FOLDER / f"{number}.pickle"
        if not kept_trials.exists():
            archive = archive or archive_cases(data)
            seen = archive + [
                case for place, case in enumerate(cases) if place not in first + second
            ]
            start = Model.untrained(cases[0].encoding.vectors.shape[1])
            trials = held_out_trials(seen, start)
            fitted = {**start.weights, "photo": fit_photo_weights(trials)}
            replace(start, fusion=fit_fusion(seen, start.fusion), weights=fitted).save(weights)
            kept_trials.write_bytes(pickle.dumps(trials))
        models.append(
            Unseen(Model.load(weights), pickle.loads(kept_trials.read_bytes()), first, second)
        )
    return models
