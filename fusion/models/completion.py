"""The imputer as a search uses it: with the weights of what it imagines, in one file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fusion.models.fused import Fusion
from fusion.models.imputer import Given, Guess, Imputer
from fusion.models.ranking import Weights
from fusion.models.space import product
from fusion.models.trials import Case
from fusion.reports.arrays import Floats
from fusion.reports.modalities import MODALITIES, Modality
from fusion.store.weights import load_weights, save_weights

IMPUTER_FILE = "imputer.safetensors"
"""Its name in a library's folder, and among the assets."""
REPORT_FACTS = "report facts"
"""Names the weight of the facts that are imagined for reports, beside those of the modalities."""


@dataclass(frozen=True)
class Completer:
    """An imagined modality without a weight is shown, but does not move the ranking."""

    imputer: Imputer
    weights: Mapping[str, Weights]
    """By `case_of` what was given, and then by imagined modality."""

    def save(self, path: Path) -> None:
        """Atomically."""
        save_weights(path, self.imputer.state(), "weights", self.weights)

    @classmethod
    def load(cls, path: Path) -> Self:
        """What `save` wrote."""
        state, weights = load_weights(path, "weights")
        return cls(Imputer.from_state(state), weights)


def case_of(given: Collection[str]) -> str:
    """Such as "photo+facts"."""
    return "+".join(modality for modality in MODALITIES if modality in given)


def direction(modality: Modality, guess: Guess, fusion: Fusion) -> Floats:
    """What to multiply reports by: the RRF part of their embeddings, or their facts' points.

    Only the guess's departure from the average report counts, so an unsure one is short.
    """
    if modality == "facts":
        point = guess.points["ensemble"]
        return point / np.float32(len(point))
    shift = departure(guess)
    return product(shift[None], fusion.space.text.matrix)[0] if modality == "photo" else shift


def departure(guess: Guess) -> Floats:
    """A guess at a photo or text, less the average report's."""
    return np.asarray(guess.vector - guess.vectors["mean"], np.float32)


def imagined_points(imputer: Imputer, cases: Sequence[Case], modality: Modality) -> Floats:
    """Each report's guess at this modality: zeros if it has the real one, or nothing to go by."""
    width = imputer.network.layout.features[MODALITIES.index(modality)]
    points = np.zeros((len(cases), width), np.float32)
    for row, imputation in enumerate(imputer.impute_all([Given.of(case) for case in cases])):
        if guess := imputation.guesses.get(modality):
            points[row] = guess.points["ensemble"]
    return points


def as_fused(dense: Floats, fusion: Fusion) -> Floats:
    """A photo's or text's direction as a query (1, width) of the index of fused embeddings."""
    return np.pad(dense, (0, fusion.keywords.width if fusion.keywords else 0))[None]
