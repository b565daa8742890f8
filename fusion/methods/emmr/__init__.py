"""Ensemble-based missing modality reconstruction, for any number of modalities.

From "Mitigating Inconsistencies in Multimodal Sentiment Analysis under Uncertain Missing
Modalities". docs/methods/emmr.md maps its equations to this code.
"""

from fusion.methods.emmr.layers import Layout
from fusion.methods.emmr.network import EMMR, NETWORKS, SOURCES, Prediction
from fusion.methods.emmr.training import UNLABELLED, Recipe, Samples, teach, train

__all__ = [
    "EMMR",
    "NETWORKS",
    "SOURCES",
    "UNLABELLED",
    "Layout",
    "Prediction",
    "Recipe",
    "Samples",
    "teach",
    "train",
]
