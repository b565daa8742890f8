"""What each signal counts for, by the method that a query names."""

from collections.abc import Mapping

from fusion.models.fused import Side
from fusion.models.model import Model
from fusion.models.ranking import Weights

LIKENESS_OF_REPORTS = 10.0
_SINGLE_METHODS: Mapping[str, Weights] = {
    "encoder": {"plain passages": 100},
    "rrf": {"rrf": 30},
    "lsn": {"lsn": 10},
    "dplsc": {"space": LIKENESS_OF_REPORTS},
    "cca": {"space": LIKENESS_OF_REPORTS},
}


def weights_of(method: str, model: Model, side: Side) -> Weights:
    """The fitted weights, unless one method is to rank alone."""
    return _SINGLE_METHODS.get(method, model.weights[side])
