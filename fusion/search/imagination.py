"""What a query lacks, and the facts that reports lack, imagined from the rest."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fusion.models.completion import REPORT_FACTS, Completer, case_of, direction, imagined_points
from fusion.models.imputer import Given, Guess, Imputation
from fusion.models.imputer.facts import KEYS
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, Halves, Integers
from fusion.reports.facts import FACT_KEYS
from fusion.reports.modalities import MODALITIES, Modality
from fusion.search.catalogue import Catalogue
from fusion.search.index import Index
from fusion.search.query import Query
from fusion.store.store import Store

_READ = {*KEYS, "date"}.intersection(FACT_KEYS)
_IMPUTED_AT_ONCE = 500


@dataclass(frozen=True)
class Imagined:
    """The modalities that a query does not give."""

    guesses: Mapping[Modality, Guess]
    facts: Mapping[str, Mapping[str, float]]
    """If facts were imagined, each one's values with their probabilities, likeliest first."""
    weights: Mapping[str, float]
    leads: Mapping[str, Floats]
    """The weighted direction of each guess that has a weight, and of `REPORT_FACTS`."""

    def to_json(self, followed: Collection[str]) -> dict[str, dict[str, Any]]:
        """What `Answer.imputed` holds. A guess that the ranking has not `followed` weighs 0."""
        told: dict[str, dict[str, Any]] = {
            modality: {
                "key": guess.key,
                "influence": round(guess.influence, 4),
                "weight": round(self.weights[modality], 4) if modality in followed else 0.0,
            }
            for modality, guess in self.guesses.items()
        }
        if "facts" in told:
            likeliest = {key: next(iter(values.items())) for key, values in self.facts.items()}
            told["facts"]["values"] = {
                key: {"value": value, "probability": round(probability, 4)}
                for key, (value, probability) in likeliest.items()
            }
        return told


@dataclass(frozen=True)
class Imagination:
    """An imputer beside a library at one moment. Reports are read only once a search needs them."""

    completer: Completer
    store: Store
    index: Index
    catalogue: Catalogue
    remembered: dict[tuple[int, int], Halves] = field(default_factory=dict)
    """Reports' imagined facts by number and stamp, which a later moment may take over."""

    def imagine(self, query: Query, given: Given) -> Imagined:
        """A part that was given is never imagined, even if the imputer cannot read it."""
        imputer, fusion = self.completer.imputer, self.index.model.fusion
        weights = self.completer.weights.get(case_of(query.modalities), {})
        is_whole = query.modalities == MODALITIES
        imputation = Imputation({}, {}, {}) if is_whole else imputer.impute(*given)
        guesses = {m: guess for m, guess in imputation.guesses.items() if m not in query.modalities}
        leads: dict[str, Floats] = {
            m: direction(m, guess, fusion) for m, guess in guesses.items() if m in weights
        }
        if REPORT_FACTS in weights:
            stated = imputer.codes.facts.encode([query.facts])[0]
            leads[REPORT_FACTS] = stated / np.float32(len(stated))
        leads = {name: np.float32(weights[name]) * lead for name, lead in leads.items()}
        return Imagined(guesses, imputation.facts if "facts" in guesses else {}, weights, leads)

    def fact_points(self, places: Integers) -> Floats:
        """A row for each of these reports. An unknown fact is zeros, so it counts neither way."""
        return self.completer.imputer.codes.facts.encode(self.catalogue.records(places))

    @cached_property
    def uncoded(self) -> tuple[Integers, Halves]:
        """The numbers of the reports with no fact that the imputer reads, and the imagined ones."""
        index = self.index
        silent = self.catalogue.silent_on(_READ)[self.catalogue.places(index.numbers)]
        wanted = [*zip(index.numbers[silent].tolist(), index.stamps[silent].tolist(), strict=True)]
        fresh = [entry for entry in wanted if entry not in self.remembered]
        for start in range(0, len(fresh), _IMPUTED_AT_ONCE):
            batch = fresh[start : start + _IMPUTED_AT_ONCE]
            numbers = [number for number, _ in batch]
            reports = map(self.store.reports.__getitem__, numbers)
            cases = list(map(Case, reports, self.store.encodings.of(numbers)))
            points = imagined_points(self.completer.imputer, cases, "facts")
            self.remembered.update(zip(batch, points.astype(np.float16), strict=True))
        rows = np.array([self.remembered[entry] for entry in wanted], np.float16)
        return np.array([number for number, _ in wanted], np.int64), rows
