"""What was imagined for a query, in a reader's terms, and what it did to the ranking.

Only here is a switched-off input looked at, to set it beside its stand-in.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from fusion.models.imputer import Given
from fusion.reports import FusionError
from fusion.reports.modalities import Modality
from fusion.search.answer import Match
from fusion.search.engine import Engine
from fusion.search.filters import Where
from fusion.search.lookalikes import (
    Lookalike,
    Nearness,
    keywords_of,
    nearest_passages,
    nearest_photos,
    nearness,
)
from fusion.search.query import FilePath, Query

RANKED = 50
"""How far down each ranking a report is followed."""


@dataclass(frozen=True)
class Absent:
    """A modality that the search did not have, as it was imagined."""

    modality: Modality
    switched_off: bool
    """Whether it was given, though not used."""
    key: bool
    """Whether imagining it changed the likeliest level of damage."""
    influence: float
    """The probability that it moved between levels of damage."""
    weight: float
    """With which it entered the ranking."""
    lookalikes: tuple[Lookalike, ...] = ()
    """The library's nearest photos or passages."""
    keywords: tuple[str, ...] = ()
    facts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Each fact's values with their probabilities, likeliest first."""
    usual: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The same for the average report."""
    nearness: Nearness | None = None
    """To the real input, if that is only switched off and the imputer can read it."""


@dataclass(frozen=True)
class Explanation:
    """`absent` is empty if nothing is missing, or if nothing that the imputer reads was given."""

    has_imputer: bool
    absent: tuple[Absent, ...] = ()
    rankings: Mapping[str, tuple[Match, ...]] = field(default_factory=dict)
    """With "everything", if an input is switched off, with it "dropped", and with it "imputed"."""
    notices: tuple[str, ...] = ()

    @property
    def supply_next(self) -> Absent:
        """The key modality if there is one, and else the one that mattered most."""
        return max(self.absent, key=lambda absent: (absent.key, absent.influence))


def explain(
    engine: Engine,
    photos: Iterable[FilePath] | FilePath,
    text: str,
    facts: Mapping[str, object],
    without: Iterable[str],
    where: Where,
) -> Explanation:
    """A switched-off input that cannot be read costs only the comparison with it."""
    photos = list(photos) if isinstance(photos, Iterator) else photos
    query = Query.parse(photos, text, facts, "", without, where, "fused", RANKED)
    sensed = engine.sense(query)
    whole, real, notices = query, Given(), sensed.notices
    rankings = {}
    try:
        whole = Query.parse(photos, text, facts, "", (), where, "fused", RANKED)
        if whole != query:
            everything = engine.search(whole)
            rankings["everything"] = everything.results
            real, notices = engine.sense(whole).given, everything.notices
    except FusionError as error:
        notices = (*notices, f"What is switched off could not be compared. {error}")
    rankings["dropped"] = engine.search(replace(query, impute=False)).results
    imputed = engine.search(query)
    rankings["imputed"] = imputed.results

    with engine.view() as view:
        if not (view.index and view.imagination):
            return Explanation(has_imputer=False)
        imagined = view.imagination.imagine(query, sensed.given)
        imputer = view.imagination.completer.imputer
        points = imputer.locate(*real)
        absent = []
        for modality, guess in imagined.guesses.items():
            weight = imputed.imputed.get(modality, {}).get("weight", 0.0)
            one = Absent(modality, modality in whole.modalities, guess.key, guess.influence, weight)
            if modality == "photo":
                one = replace(
                    one,
                    lookalikes=nearest_photos(view.store, view.index, guess),
                    keywords=keywords_of(view.index, guess),
                )
            elif modality == "text":
                one = replace(one, lookalikes=nearest_passages(view.store, view.index, guess))
            else:
                usual = imputer.codes.facts.values(guess.vectors["mean"])
                one = replace(one, facts=imagined.facts, usual=usual)
            if modality in points:
                near = nearness(view.store, view.index, imputer, modality, guess, points[modality])
                one = replace(one, nearness=near)
            absent.append(one)
    return Explanation(True, tuple(absent), rankings, notices)
