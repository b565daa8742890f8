"""Whether a refit predicts better than the model in use, on reports that neither has learned."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from fusion.models.hypergraph.examples import Queries
from fusion.models.hypergraph.features import KINDS
from fusion.models.hypergraph.heads import PREDICTED, Examples
from fusion.models.hypergraph.model import GraphModel
from fusion.models.measures import clearly_positive
from fusion.models.trials import Case
from fusion.reports.arrays import Floats
from fusion.reports.facts import choices

_LEAST_REPORTS = 10


class Judgement(NamedTuple):
    """The mean log loss of each model, or NaN if too few reports have a coded fact."""

    wins: bool
    before: float
    after: float


def judge(current: GraphModel, refit: GraphModel, held_out: Sequence[Case]) -> Judgement:
    """The refit wins if its log loss is lower by more than one standard error, by report."""
    coded = [case for case in held_out if case.report.facts.keys() & set(PREDICTED)]
    if len(coded) >= _LEAST_REPORTS:
        before, after = _losses(current, coded), _losses(refit, coded)
        if len(before) >= _LEAST_REPORTS:
            wins = clearly_positive(before - after)
            return Judgement(wins, float(before.mean()), float(after.mean()))
    return Judgement(False, np.nan, np.nan)


def answers(
    model: GraphModel, cases: Sequence[Case]
) -> Iterator[tuple[str, str, Examples, Floats]]:
    """For each kind and fact, queries made from the cases, and the probabilities given to them.

    A model that has no head for them gives each value the same.
    """
    queries = Queries.of(cases, model.projections, ["spectral"])
    for kind, fact in product(KINDS[:-1], PREDICTED):
        asked, values = queries.examples("spectral", kind, fact), len(choices(fact))
        if head := model.heads.get(("spectral", kind, fact)):
            given = head.probabilities(head.network.terms(asked.own, asked.propagated).logits)
        else:
            given = np.full((len(asked.labels), values), 1 / values, np.float32)
        if len(given):
            yield kind, fact, asked, given


def _losses(model: GraphModel, cases: Sequence[Case]) -> Floats:
    """Of each report that any query was made from."""
    sums, counts = np.zeros((2, len(cases)), np.float32)
    for _, _, asked, given in answers(model, cases):
        losses = -np.log(given[np.arange(len(given)), asked.labels])
        np.add.at(sums, asked.owners, asked.counts * losses)
        np.add.at(counts, asked.owners, asked.counts)
    return np.asarray(sums[counts > 0] / counts[counts > 0])
