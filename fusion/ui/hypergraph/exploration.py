"""Where a visitor is in the hypergraph, and how they have set its controls."""

from dataclasses import dataclass

from fusion.search.query import Query
from fusion.ui.question import Question

_LONGEST_TRAIL = 100


@dataclass(frozen=True, eq=False)
class Trail:
    """The reports centred on in turn, since this question was asked."""

    question: Question | None = None
    ids: tuple[str, ...] = ()

    def since(self, question: Question) -> tuple[str, ...]:
        """A new question starts afresh."""
        return self.ids if question is self.question else ()

    def to(self, question: Question, id_: str) -> "Trail":
        """One step further, unless it is already there."""
        ids = self.since(question)
        here = ids[-1] if ids else question.like
        return Trail(question, ids if id_ == here else (*ids, id_)[-_LONGEST_TRAIL:])


@dataclass(frozen=True)
class Exploration:
    """All that the tab's views depend on, beside the library."""

    question: Question
    trail: tuple[str, ...]
    k: int
    hops: int
    modalities: list[str]
    operator: str
    fact: str
    colour: str
    """The fact that colours the map."""

    @property
    def subject(self) -> Query | str | None:
        """What is at the centre, if anything is."""
        asked = self.question
        if self.trail or not asked.used:
            return self.trail[-1] if self.trail else None
        given = (asked.photos, asked.text, asked.facts, asked.like, asked.without)
        return Query.parse(*given, {}, asked.method, asked.top)
