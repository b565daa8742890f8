"""The command line."""

from fusion.cli.arguments import main

__all__ = ["main"]
