"""What the hypernetwork says of a query."""

from dataclasses import dataclass

from fusion.reports.arrays import Floats


@dataclass(frozen=True)
class Keyword:
    term: str
    strength: float
    """The first keyword's is 1."""


@dataclass(frozen=True)
class VisualWord:
    number: int
    name: str
    """The two terms that it leads to most."""
    strength: float
    centre: Floats
    """Its direction in the encoder's space: `views @ centre` is highest where it is seen."""


@dataclass(frozen=True)
class Sighting:
    """A visual word, and the place in the query where it is clearest."""

    word: VisualWord
    photo: int
    view: int


@dataclass(frozen=True)
class Hyperedge:
    """A hyperedge of the second layer, cut down to the words seen and the keywords given."""

    visual_words: tuple[int, ...]
    terms: tuple[str, ...]
    strength: float


@dataclass(frozen=True)
class Associations:
    """The keywords of some photos and the strongest paths to them, all strongest first."""

    keywords: tuple[Keyword, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    hyperedges: tuple[Hyperedge, ...] = ()
