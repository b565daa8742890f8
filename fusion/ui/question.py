"""What the query panel holds, and every tab answers."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from fusion.library import Library
from fusion.search.answer import Answer
from fusion.search.filters import Where


@dataclass(frozen=True, eq=False)
class Question:
    """The arguments of `Library.search`. No two are equal, so asking again searches again."""

    photos: tuple[Path, ...] = ()
    text: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    like: str = ""
    without: tuple[str, ...] = ()
    where: Where = field(default_factory=dict)
    method: str = "fused"
    top: int = 10

    @property
    def given(self) -> list[str]:
        """The parts that hold something, whether switched on or off."""
        parts = {"photo": self.photos, "text": self.text, "facts": self.facts, "like": self.like}
        return [name for name, value in parts.items() if value]

    @property
    def used(self) -> list[str]:
        """The parts that hold something and are switched on."""
        return [name for name in self.given if name not in self.without]

    def ask(self, library: Library, **changes: Any) -> Answer:
        """The library's answer to this question, or to one that differs in some arguments.

        It has no predicted facts: they would wait for the hypergraph, and only its tab shows them.
        """
        return library.search(**asdict(self) | changes, predict=False)
