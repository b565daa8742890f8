"""EMMR fitted to reports: imagines the photo, text or facts that are absent from the others."""

from fusion.models.imputer.codes import MODALITIES, Given, Modality
from fusion.models.imputer.imputer import Guess, Imputation, Imputer

__all__ = ["MODALITIES", "Given", "Guess", "Imputation", "Imputer", "Modality"]
