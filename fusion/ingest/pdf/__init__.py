"""From an investigation report as a PDF, of any agency, to its text, facts and photos."""

from fusion.ingest.pdf.reader import read_pdf

__all__ = ["read_pdf"]
