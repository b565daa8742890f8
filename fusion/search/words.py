"""Exact words, through SQLite's FTS5. A user's words are always quoted, never read as operators."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from fusion.reports.arrays import Floats, Mask, leading
from fusion.reports.registration import REGISTRATION
from fusion.reports.vocabulary import fold
from fusion.search.catalogue import Catalogue
from fusion.store.reports import ReportTable

_TERM = re.compile(r'["“]([^"”]+)["”]|([^\s"“”,;:()!?，。、]+)')
_NUMBERED = re.compile(r"(?=.*\d)[\w./-]{5,}", re.ASCII)
_QUANTITY = re.compile(r"\d{1,5}(?:-?[a-z]{2,})+")
_ASCII_RUN = re.compile(r"[\w./-]+", re.ASCII)
_MOST_TERMS = 40
SCORED_IN_FULL = 1000
COMMON = 10_000
"""Reports. FTS5 would walk them all twice more to score a commoner term in full."""
_LEAST_RARITY = 1e-6  # as in FTS5
_FILLERS = frozenset(
    "a an and are as at be by for from had has in into is it its of on or that the this to was "  # noqa: SIM905
    "were which with".split()
)


@dataclass(frozen=True)
class Words:
    """FTS5 phrases: all of a query's, and those that are meant to the letter."""

    terms: tuple[str, ...]
    exact: tuple[str, ...]
    """Quoted phrases, and marks such as a registration, report or part number."""

    @classmethod
    def of(cls, text: str) -> Self:
        """The terms of a query."""
        terms: dict[str, bool] = {}
        for quoted, word in _TERM.findall(text):
            word = word.strip(".'’").removesuffix("'s").removesuffix("’s")
            if fold(quoted or word) and word.lower() not in _FILLERS:
                terms[_phrase(quoted or word)] = bool(quoted) or _is_mark(word)
            if not word.isascii():  # Chinese leaves no space around a registration
                terms |= {_phrase(run): True for run in _ASCII_RUN.findall(word) if _is_mark(run)}
        exact = [term for term in terms if terms[term]]
        ordered = [*exact, *(term for term in terms if not terms[term])]
        return cls(tuple(ordered[:_MOST_TERMS]), tuple(exact[:_MOST_TERMS]))

    @property
    def any(self) -> str:
        """The expression for a report with any of the terms."""
        return " OR ".join(self.terms)

    @property
    def all(self) -> str:
        """The expression for a report with all of them."""
        return " AND ".join(self.terms)

    @property
    def only_marks(self) -> bool:
        """Whether nothing but the very words can be a match."""
        return self.terms == self.exact

    def scores(self, reports: ReportTable, catalogue: Catalogue, allowed: Mask) -> Floats:
        """Each report's BM25, which counts a term as its rarity unless worked out in full.

        That is done for the allowed reports with the most and rarest terms. It all fades if the
        library lacks many of the terms: a query in another language then shares only a chance
        word or two with any report.
        """
        (common, rare), rare_terms, known = np.zeros((2, len(allowed)), np.float32), [], 0
        for term in self.terms:
            count = len(places := catalogue.places(reports.having(term)))
            rarity = max(math.log((len(allowed) - count + 0.5) / (count + 0.5)), _LEAST_RARITY)
            (rare if count < COMMON else common)[places] += rarity
            rare_terms += [term] * (0 < count < COMMON)
            known += count > 0
        if len(places := np.flatnonzero(allowed & (rare > 0))):
            best = catalogue.numbers[leading(common + rare, places, SCORED_IN_FULL)]
            full = reports.scores(" OR ".join(rare_terms), best.tolist())
            rare[catalogue.places([*full])] = [*full.values()]
        return np.asarray((known / max(len(self.terms), 1)) ** 2 * (common + rare))


def _is_mark(word: str) -> bool:
    """A registration, report or part number, but not a quantity such as 35-knot or 5000ft."""
    is_numbered = _NUMBERED.fullmatch(word) and not _QUANTITY.fullmatch(word)
    return bool(is_numbered or REGISTRATION.fullmatch(word))


def _phrase(text: str) -> str:
    """N-252G and N252G are one mark, so a word with punctuation is also tried without."""
    bare = fold(text)
    if text.isalnum() or " " in text or not text.isascii():
        return f'"{text}"'
    return f'("{text}" OR "{bare}")'
