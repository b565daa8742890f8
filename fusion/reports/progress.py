"""How long jobs say where they are."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Called with the stage's name, how much of it is done, and its total if that is known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress of a job that nobody watches."""
