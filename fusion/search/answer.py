"""What a search gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fusion.reports import Report

if TYPE_CHECKING:
    from fusion.encoders.regions import Box
    from fusion.models.associations import Associations


@dataclass(frozen=True)
class Evidence:
    """One reason why a report matched."""

    kind: Literal["passage", "figure", "words", "facts"]
    text: str
    """The passage, the figure's caption, the words in their context, or the facts that agree."""
    page: int | None = None
    photo: Path | None = None
    """A figure's file, if the library has it."""
    marks: tuple[tuple[int, int], ...] = ()
    """The start and end, in `text`, of each of the query's words."""

    def to_json(self) -> dict[str, Any]:
        """A file is given by name alone, which is its place in the library's files/ folder."""
        photo = self.photo.name if self.photo else None
        return {"kind": self.kind, "text": self.text, "page": self.page, "photo": photo}


@dataclass(frozen=True)
class Match:
    """A report in the ranking."""

    report: Report = field(repr=False)
    id: str
    title: str
    score: float
    """Log odds, up to a constant for each query."""
    facts: Mapping[str, str]
    url: str
    evidence: tuple[Evidence, ...]
    contributions: Mapping[str, float]
    """How far the query's photo, text, facts and `like` lifted it above a typical candidate.

    What was imagined is apart, as "imputed photo", "imputed text", "imputed facts" and, for a
    report that states none, "imputed report facts".
    """

    def to_json(self) -> dict[str, Any]:
        """As plain values."""
        return {
            "id": self.id,
            "title": self.title,
            "score": round(self.score, 4),
            "facts": dict(self.facts),
            "inferred": list(self.report.inferred),
            "cause": self.report.cause,
            "source": self.report.source,
            "url": self.url,
            "evidence": [evidence.to_json() for evidence in self.evidence],
            "contributions": {name: round(part, 4) for name, part in self.contributions.items()},
        }


@dataclass(frozen=True)
class Answer:
    """The best matches, best first. They are given even when none of them is close."""

    results: tuple[Match, ...]
    close_match: bool
    left_out_unknown: int = 0
    """Reports that a filter left out only because they do not state its fact."""
    notices: tuple[str, ...] = ()
    """Whatever kept this search from using all of the query or all of the library."""
    associations: "Associations | None" = field(default=None, repr=False)
    """How the photos led to their keywords."""
    imputed: Mapping[str, Any] = field(default_factory=dict)
    """For each imagined modality: whether it was `key`, its `influence` and its `weight`."""
    predicted: Mapping[str, Any] = field(default_factory=dict)

    @property
    def keywords(self) -> list[str]:
        """Words for what the photos show."""
        return [keyword.term for keyword in self.associations.keywords] if self.associations else []

    def to_json(self) -> dict[str, Any]:
        """What `fusion search --json` prints."""
        return {
            "results": [match.to_json() for match in self.results],
            "close_match": self.close_match,
            "left_out_unknown": self.left_out_unknown,
            "notices": list(self.notices),
            "keywords": self.keywords,
            "imputed": dict(self.imputed),
            "predicted": dict(self.predicted),
        }


@dataclass(frozen=True)
class Patch:
    """The part of a library photo in which a visual word is clearest."""

    report: str
    photo: Path
    box: "Box"


@dataclass(frozen=True)
class SeenWord:
    """A visual word that some words lead to. It has patches if the library has photo files."""

    name: str
    strength: float
    patches: tuple[Patch, ...]
