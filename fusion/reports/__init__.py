"""What a report is: its types, its errors and the vocabulary of facts."""

from fusion.reports.errors import FusionError, Problem
from fusion.reports.report import MODEL_WRITTEN, Photo, Report

__all__ = ["MODEL_WRITTEN", "FusionError", "Photo", "Problem", "Report"]
