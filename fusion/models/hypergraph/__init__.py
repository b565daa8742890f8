"""R-HGNN fitted to reports: their neighbourhoods, and predicted damage, injury and phase.

model = GraphModel.load(SHIPPED)
graph = Graph.of(model.features(cases), numbers)
query = model.query_features(photos, passages, facts)
graph.neighbours(query, "text", 8), model.predict(graph, query)["damage"].value
"""

from fusion.methods.hypergraph.operators import OPERATORS, Operator
from fusion.models.hypergraph.features import MODALITIES, Features, Modality
from fusion.models.hypergraph.graph import MOST_NEIGHBOURS, Graph
from fusion.models.hypergraph.heads import PREDICTED, Prediction
from fusion.models.hypergraph.judging import Judgement, judge
from fusion.models.hypergraph.model import SHIPPED, GraphModel

__all__ = [
    "MODALITIES",
    "MOST_NEIGHBOURS",
    "OPERATORS",
    "PREDICTED",
    "SHIPPED",
    "Features",
    "Graph",
    "GraphModel",
    "Judgement",
    "Modality",
    "Operator",
    "Prediction",
    "judge",
]
