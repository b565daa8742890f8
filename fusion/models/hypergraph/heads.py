"""One fact's classifier for one kind of query, calibrated and judged on held-out reports."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from fusion.methods.hypergraph.rhgnn import RHGNN
from fusion.models.measures import clearly_positive
from fusion.reports.arrays import Floats, Integers, Mask
from fusion.reports.facts import choices

PREDICTED = ("damage", "injury", "phase")
UNKNOWN = -1
LEAST_REPORTS = 30
_FOLDS = 5
_ENOUGH_HELD_OUT = 2000
_DECAY = 2.0


@dataclass(frozen=True)
class Prediction:
    """Of one fact. Where `shown` is false, it is no better than naming the commonest value."""

    probabilities: Mapping[str, float]
    without_underlying: Mapping[str, float]
    """The probabilities with the underlying-feature weight fixed at zero."""
    underlying_weight: float
    own: float
    """How far the subject's own features raised the value's logit above the mean of all."""
    neighbours: float
    """The same for what its hyperedges gave."""
    shown: bool

    @property
    def value(self) -> str:
        """The likeliest."""
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def probability(self) -> float:
        """That of the likeliest value."""
        return self.probabilities[self.value]


class Examples(NamedTuple):
    """Rows of X and of P, their labels, and the report that each was made from."""

    own: Floats
    propagated: Floats
    labels: Integers
    owners: Integers

    def only(self, rows: Mask) -> Self:
        return type(self)(
            self.own[rows], self.propagated[rows], self.labels[rows], self.owners[rows]
        )

    @property
    def counts(self) -> Floats:
        """Each report counts once, however many photos it has."""
        return (1 / np.bincount(self.owners)[self.owners]).astype(np.float32)


@dataclass(frozen=True)
class Head:
    """A network, and how it did on reports held out from it."""

    network: RHGNN
    temperature: float = 1.0
    accuracy: float = 0.0
    majority: float = 0.0
    """The accuracy of always naming the value that is commonest among those reports."""
    shown: bool = False

    def refit(self, examples: Examples) -> Self:
        """Shown if it beats the majority class by more than one standard error, by report."""
        folds = np.unique(examples.owners, return_inverse=True)[1] % _FOLDS
        logits = np.zeros((len(folds), len(self.network.bias)), np.float32)
        judged = np.zeros(len(folds), np.bool_)
        for fold in range(_FOLDS):
            if judged.sum() < _ENOUGH_HELD_OUT:
                held = folds == fold
                network = self._fitted(examples.only(~held))
                logits[held] = network.terms(examples.own[held], examples.propagated[held]).logits
                judged |= held
        held_out, logits = examples.only(judged), logits[judged]
        labels, counts = held_out.labels, held_out.counts
        right = logits.argmax(1) == labels
        commonest = np.bincount(labels, counts).argmax() == labels
        reports = np.unique(held_out.owners, return_inverse=True)[1]
        gains = np.bincount(reports, counts * (1.0 * right - commonest)).astype(np.float32)
        return replace(
            self,
            network=self._fitted(examples),
            temperature=_temperature(logits, labels, counts),
            accuracy=float(np.average(right, weights=counts)),
            majority=float(np.average(commonest, weights=counts)),
            shown=clearly_positive(gains),
        )

    def probabilities(self, logits: Floats) -> Floats:
        """Calibrated."""
        return np.asarray(softmax(logits / self.temperature, axis=-1))

    def predict(self, fact: str, own: Floats, propagated: Floats) -> Prediction:
        """For the one row of X and of P."""
        terms = self.network.terms(own, propagated)
        both = self.probabilities(np.vstack([terms.logits, terms.neighbours + terms.bias]))
        full, ablated = (dict(zip(choices(fact), row, strict=True)) for row in both.tolist())
        kept, taken = (
            float(term[0, both[0].argmax()] - term.mean()) / self.temperature
            for term in (terms.own, terms.neighbours)
        )
        return Prediction(full, ablated, float(terms.weights[0]), kept, taken, self.shown)

    def _fitted(self, examples: Examples) -> RHGNN:
        own, propagated, labels, _ = examples
        return self.network.fitted(own, propagated, labels, _DECAY, examples.counts)


def label(facts: Mapping[str, str], fact: str) -> int:
    """The place of the coded value among the fact's choices."""
    return choices(fact).index(facts[fact]) if fact in facts else UNKNOWN


def _temperature(logits: Floats, labels: Integers, counts: Floats) -> float:
    def loss(temperature: float) -> float:
        logs = log_softmax(logits.astype(float) / temperature, axis=1)
        return float(-logs[np.arange(len(labels)), labels] @ counts)

    return float(minimize_scalar(loss, bounds=(0.5, 4.0)).x)
