"""The web page."""

from fusion.ui.server import serve

__all__ = ["serve"]
