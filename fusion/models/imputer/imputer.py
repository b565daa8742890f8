"""The imputer: fitting it, asking it, and keeping it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from fusion.methods.emmr import EMMR, SOURCES, Layout, Recipe, teach, train
from fusion.models.imputer.codes import Codes, Given, VectorCode
from fusion.models.imputer.facts import FactCode
from fusion.models.imputer.triples import Mix, triples
from fusion.models.shelf import PROSE
from fusion.models.space import Space
from fusion.models.trials import Case
from fusion.reports import FusionError
from fusion.reports.arrays import Floats, unit
from fusion.reports.encoding import Kind, are
from fusion.reports.facts import choices
from fusion.reports.modalities import MODALITIES, Modality
from fusion.reports.progress import Progress, silent

FEWEST_REPORTS = 20
RECIPE = Recipe(steps=200, teacher_steps=60, batch=192, noise=(1, 0, 0), contrast=0.2, ridge=0.05)
MIX = Mix()


@dataclass(frozen=True)
class Guess:
    """An absent modality, as each of `SOURCES` imagines it, and as "mean" fill would have it."""

    vectors: Mapping[str, Floats]
    """To rank with: beside raw photo vectors, beside whitened passages, or facts' probabilities."""
    points: Mapping[str, Floats]
    """The same in the space of `Imputer.locate`, where the mean is zero."""
    key: bool
    """Whether imagining it changed the likeliest damage."""
    influence: float
    """How much probability it moved between levels of damage: the most is what to supply next."""

    @property
    def vector(self) -> Floats:
        """The ensemble's."""
        return self.vectors["ensemble"]

    def nearness(self, real: Floats) -> dict[str, float]:
        """Cosines with the real input's point: 1 is exact, and the mean scores 0."""
        return {name: float(unit(point) @ unit(real)) for name, point in self.points.items()}


@dataclass(frozen=True)
class Imputation:
    """All of it is empty if nothing that the imputer reads was given."""

    guesses: Mapping[Modality, Guess]
    """For each absent modality."""
    facts: Mapping[str, Mapping[str, float]]
    """Where facts are absent, the ensemble's values with their probabilities, likeliest first."""
    damage: Mapping[str, float]
    """The probability of each level that occurred in training."""


@dataclass(frozen=True)
class Imputer:
    """Its class is the damage, which it never reads from the facts."""

    codes: Codes
    damages: Sequence[str]
    network: EMMR

    @classmethod
    def fit(
        cls,
        cases: Sequence[Case],
        space: Space,
        progress: Progress = silent,
        recipe: Recipe = RECIPE,
        mix: Mix = MIX,
    ) -> Self:
        """From the cases that have text. They need no photos."""
        told = [c for c in cases if are(c.encoding.pieces, Kind.TITLE, *PROSE).any()]
        if len(told) < FEWEST_REPORTS:
            raise FusionError(
                f"Learning to impute takes {FEWEST_REPORTS} reports with text, not {len(told)}."
            )
        random = np.random.default_rng(recipe.seed)
        codes = Codes.fit(told, space, random)
        recorded = {case.report.facts.get("damage") for case in told}
        damages = [damage for damage in choices("damage") if damage in recorded]
        samples = triples(told, codes, damages, mix, random)
        layout = Layout(tuple(rows.shape[1] for rows in samples.modalities), max(len(damages), 1))

        def tell(step: int) -> None:
            progress("Learning to impute", step, recipe.steps)

        return cls(codes, damages, train(teach(layout, samples, recipe), samples, recipe, tell))

    def impute(
        self,
        photo: Floats | None = None,
        text: Floats | None = None,
        facts: Mapping[str, str] | None = None,
    ) -> Imputation:
        """The arguments are those of `Given`. Facts of which it reads none count as absent."""
        return self.impute_all([Given(photo, text, facts)])[0]

    def impute_all(self, batch: Sequence[Given]) -> list[Imputation]:
        """As `impute` answers each, but faster."""
        points, present = self.codes.encode(batch)
        answers = [Imputation({}, {}, {})] * len(batch)
        if not len(asked := np.flatnonzero(present.any(axis=1))):
            return answers
        absent = ~present[asked]
        prediction = self.network.predict([rows[asked] for rows in points], ~absent)
        guesses: list[dict[Modality, Guess]] = [{} for _ in asked]
        names = (*SOURCES, "mean")
        for m, modality in enumerate(MODALITIES):
            for row in np.flatnonzero(absent[:, m]):
                imputed = prediction.imputed[m][row]
                imagined = np.vstack([imputed, np.zeros_like(imputed[0])])
                guesses[row][modality] = Guess(
                    dict(zip(names, self.codes[m].decode(imagined), strict=True)),
                    dict(zip(names, imagined, strict=True)),
                    bool(prediction.key[row, m]),
                    float(prediction.influence[row, m]),
                )
        for place, found, chances in zip(asked, guesses, prediction.probabilities, strict=True):
            facts = self.codes.facts.values(found["facts"].vector) if "facts" in found else {}
            damage = dict(zip(self.damages, chances.tolist(), strict=False))
            answers[place] = Imputation(found, facts, damage)
        return answers

    def locate(
        self,
        photo: Floats | None = None,
        text: Floats | None = None,
        facts: Mapping[str, str] | None = None,
    ) -> dict[Modality, Floats]:
        """The point of each real input, to set beside `Guess.points`."""
        points, present = self.codes.encode([Given(photo, text, facts)])
        return {name: points[m][0] for m, name in enumerate(MODALITIES) if present[0, m]}

    def state(self) -> dict[str, NDArray[Any]]:
        """Matrices are kept in half precision."""
        photo, text, facts = self.codes
        arrays = {f"network.{k}": v.numpy() for k, v in self.network.state_dict().items()}
        arrays |= {f"photo.{name}": array for name, array in vars(photo).items()}
        arrays |= {f"text.{name}": array for name, array in vars(text).items()}
        arrays = {k: v.astype("f2", order="C") if v.ndim > 1 else v for k, v in arrays.items()}
        words = [self.damages, facts.columns, asdict(self.network.layout)]
        settings = np.frombuffer(json.dumps(words).encode(), np.uint8)
        return {**arrays, "shares": facts.shares, "settings": settings}

    @classmethod
    def from_state(cls, state: Mapping[str, NDArray[Any]]) -> Self:
        """The imputer that gave this `state`."""
        damages, columns, sizes = json.loads(state["settings"].tobytes())
        sizes |= {name: tuple(size) for name, size in sizes.items() if isinstance(size, list)}
        network = EMMR(Layout(**sizes))
        network.load_state_dict(
            {name: torch.tensor(state[f"network.{name}"]) for name in network.state_dict()}
        )
        photo, text = (
            VectorCode(*(state[f"{side}.{f.name}"].astype(np.float32) for f in fields(VectorCode)))
            for side in ("photo", "text")
        )
        facts = FactCode([tuple(column) for column in columns], state["shares"])
        return cls(Codes(photo, text, facts), damages, network)
