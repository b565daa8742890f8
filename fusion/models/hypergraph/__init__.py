"""R-HGNN fitted to reports: their neighbourhoods, and predicted damage, injury and phase.

docs/methods/r-hgnn.md has an example, and says how this departs from the paper.
"""

from fusion.methods.hypergraph.operators import OPERATORS, Operator
from fusion.models.hypergraph.features import Features
from fusion.models.hypergraph.graph import MOST_NEIGHBOURS, Graph
from fusion.models.hypergraph.heads import PREDICTED, Prediction
from fusion.models.hypergraph.judging import Judgement, judge
from fusion.models.hypergraph.model import SHIPPED, GraphModel

__all__ = [
    "MOST_NEIGHBOURS",
    "OPERATORS",
    "PREDICTED",
    "SHIPPED",
    "Features",
    "Graph",
    "GraphModel",
    "Judgement",
    "Operator",
    "Prediction",
    "judge",
]
