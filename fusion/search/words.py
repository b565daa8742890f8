"""Exact words, through SQLite's FTS5. A user's words are always quoted, never read as operators."""

import re
from dataclasses import dataclass
from typing import Self

from fusion.reports.registration import REGISTRATION
from fusion.reports.vocabulary import fold
from fusion.store.reports import ReportTable

_TERM = re.compile(r'["“]([^"”]+)["”]|([^\s"“”,;:()!?，。、]+)')
_NUMBERED = re.compile(r"(?=.*\d)[\w./-]{5,}", re.ASCII)
_QUANTITY = re.compile(r"\d{1,5}(?:-?[a-z]{2,})+")
_ASCII_RUN = re.compile(r"[\w./-]+", re.ASCII)
_MOST_TERMS = 40
_MOST_MATCHES = 2000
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

    def scores(self, reports: ReportTable, every: bool) -> dict[int, float]:
        """BM25 by report, for the best or for `every` one.

        It fades if the library lacks many of the terms: a query in another language then shares
        only a chance word or two with any report.
        """
        if not self.terms:
            return {}
        known = sum(map(reports.has_word, self.terms)) / len(self.terms)
        found = reports.matching(self.any, -1 if every else _MOST_MATCHES)
        return {number: known**2 * score for number, score in found.items()}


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
