"""All that the hypergraph has learned, which serves any library of the same encoder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np

from fusion.methods.hypergraph.operators import OPERATORS, Operator
from fusion.methods.hypergraph.rhgnn import RHGNN
from fusion.models.hypergraph.examples import Queries
from fusion.models.hypergraph.features import KINDS, Features, Projection, Projections, Source
from fusion.models.hypergraph.graph import Graph, Subject, side_by_side
from fusion.models.hypergraph.heads import LEAST_REPORTS, PREDICTED, Head, Prediction
from fusion.models.trials import Case
from fusion.reports.arrays import Floats
from fusion.reports.assets import ASSETS
from fusion.reports.facts import choices
from fusion.reports.progress import Progress, silent
from fusion.store.files import digest
from fusion.store.weights import load_weights, save_weights

SHIPPED = ASSETS / "hypergraph.safetensors"
"""For the default encoder."""

_REACH = 4.0
_ARRAYS = ("transform", "bias", "gate", "level")


@dataclass(frozen=True)
class GraphModel:
    """The projections, and a head for each operator, kind of query and predicted fact."""

    projections: Projections
    heads: Mapping[tuple[str, ...], Head] = field(default_factory=dict)
    version: str = "untrained"
    """Names the file that it was loaded from, for whatever is derived with it."""

    @classmethod
    def untrained(cls, width: int) -> Self:
        """Gives neighbourhoods for any encoder, but no predictions."""
        return cls(Projections.random(width))

    @classmethod
    def fit(
        cls, cases: Sequence[Case], start: Self | None = None, progress: Progress = silent
    ) -> Self:
        """Heads move from those of `start`. One with too few coded reports stays as it was.

        Start from the shipped or the untrained model, not from an earlier fit to the same
        reports: that has seen the reports which are held out to calibrate the heads.
        """
        start = start or cls.untrained(cases[0].encoding.vectors.shape[1])
        projections = start.projections.refit(cases)
        # A head that was fitted to other axes means nothing on these.
        same = projections.text is start.projections.text
        same &= projections.photo is start.projections.photo
        heads = dict(start.heads) if same else {}
        keys = list(product(OPERATORS, KINDS[:-1], PREDICTED))
        progress("Fitting the hypergraph", 0, len(keys))
        queries = Queries.of(cases, projections, OPERATORS)
        for done, key in enumerate(keys, 1):
            examples = queries.examples(*key)
            if len(np.unique(examples.owners)) >= LEAST_REPORTS:
                blank = RHGNN.blank(examples.own.shape[1], len(choices(key[2])), _REACH)
                heads[key] = heads.get(key, Head(blank)).refit(examples)
            progress("Fitting the hypergraph", done, len(keys))
        return cls(projections, heads, "unsaved")

    def features(self, cases: Sequence[Case]) -> Features:
        """Of reports. Batches can be joined by `Features.concatenated`."""
        return self.projections(list(map(Source.of, cases)), "report")

    def query_features(
        self, photos: Floats | None, passages: Floats | None, facts: Mapping[str, str]
    ) -> Features:
        """From the encoder's vectors: (count, width) for whole photos and for passages."""
        none = np.empty((0, 0), np.float32)
        source = Source(
            none if photos is None else photos, none if passages is None else passages, facts
        )
        return self.projections([source], "text")

    def predict(
        self, graph: Graph, subject: Subject, operator: Operator = "spectral"
    ) -> dict[str, Prediction]:
        """For each fact that has a head for this kind of subject. A node's coding is not read."""
        features = subject if isinstance(subject, Features) else graph.features[np.array([subject])]
        rows = side_by_side(features), graph.propagated(features, graph.around(subject), operator)
        heads = {f: self.heads.get((operator, KINDS[features.kinds[0]], f)) for f in PREDICTED}
        return {fact: head.predict(fact, *rows) for fact, head in heads.items() if head}

    def underlying_weights(
        self, graph: Graph, operator: Operator = "spectral"
    ) -> dict[str, Floats]:
        """For each fact, every node's weight, or NaN where there is no head for it."""
        weights = {fact: np.full(len(graph), np.nan, np.float32) for fact in PREDICTED}
        for place, kind in enumerate(KINDS):
            own = side_by_side(graph.features[nodes := graph.kinds == place])
            for fact in PREDICTED:
                if head := self.heads.get((operator, kind, fact)):
                    weights[fact][nodes] = head.network.weights(own)
        return weights

    def save(self, path: Path) -> None:
        """As one safetensors file."""
        arrays = {
            f"{side}/{name}": array
            for side, projection in self.projections._asdict().items()
            for name, array in projection._asdict().items()
        }
        settings = {}
        for key, head in self.heads.items():
            name, scores = "/".join(key), dict(vars(head))
            network = scores.pop("network")
            arrays |= {f"{name}/{part}": getattr(network, part) for part in _ARRAYS}
            settings[name] = scores | {"reach": network.reach}
        save_weights(path, {k: np.atleast_1d(v) for k, v in arrays.items()}, "heads", settings)

    @classmethod
    def load(cls, path: Path) -> Self:
        """The model that `save` wrote."""
        arrays, settings = load_weights(path, "heads")
        photo, text = (
            Projection(arrays[f"{side}/mean"], arrays[f"{side}/axes"])
            for side in Projections._fields
        )
        heads = {}
        for name, scores in settings.items():
            parts = {part: arrays[f"{name}/{part}"] for part in _ARRAYS}
            heads[tuple(name.split("/"))] = Head(
                RHGNN(**parts, reach=scores.pop("reach")), **scores
            )
        return cls(Projections(photo, text), heads, digest(path))
