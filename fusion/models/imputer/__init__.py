"""EMMR fitted to reports: imagines the photo, text or facts that are absent from the others."""

from fusion.models.imputer.codes import Given
from fusion.models.imputer.imputer import Guess, Imputation, Imputer

__all__ = [
    "Given",
    "Guess",
    "Imputation",
    "Imputer",
]
