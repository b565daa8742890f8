"""The one- and two-word terms that reports are described by."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fusion.reports.arrays import Floats
from fusion.reports.vocabulary import load

_TOKEN = re.compile(r"[^\W_]+|[^\w\s-]")
_VERB_OR_ADVERB = re.compile(r".{2,}[^e]ed|.{2,}[^bp]ly")
_AS_A_NOUN = 0.08
_ENOUGH = 30


class Terms:
    """A vocabulary of noun phrases in their commonest spelling, with their inverse frequencies."""

    def __init__(self, names: Sequence[str], rarity: Floats) -> None:
        self.names = list(names)
        self.rarity = rarity
        self._numbers = {_key(name): number for number, name in enumerate(names)}

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def fit(cls, texts: Sequence[str], most: int, any_noun: bool = False) -> Self:
        """The commonest terms that name a thing or, in texts that have few such, any noun phrases.

        A noun phrase is what an article or preposition leads, in two texts or more.
        """
        plain = _plain_words(texts)
        spellings: Counter[str] = Counter()
        as_noun: Counter[str] = Counter()
        for text in texts:
            runs = list(_runs(text))
            spellings.update(dict.fromkeys((term for _, run in runs for term in _terms(run)), 1))
            nouns = (noun for led, run in runs if led for noun in (run[-1], " ".join(run)))
            as_noun.update(set(map(_key, nouns)))
        frequency: Counter[str] = Counter()
        names: dict[str, str] = {}
        for spelling, count in spellings.most_common():
            frequency[key := _key(spelling)] += count
            names.setdefault(key, spelling)
        chosen = [
            key
            for key, count in frequency.most_common()
            if as_noun[key] >= max(2, _AS_A_NOUN * count) and plain.issuperset(names[key].split())
        ]
        telling = [key for key in chosen if _is_telling(key)]
        chosen = (chosen if any_noun or len(telling) < _ENOUGH else telling)[:most]
        counts = np.array([frequency[key] for key in chosen], np.float32)
        return cls([names[key] for key in chosen], np.log1p(len(texts) / counts))

    def weigh(self, texts: Sequence[str]) -> csr_array:
        """TF-IDF, (texts, terms), with the logarithm of each count."""
        columns: list[int] = []
        starts = [0]
        for text in texts:
            keys = (_key(term) for _, run in _runs(text) for term in _terms(run))
            columns += [self._numbers[key] for key in keys if key in self._numbers]
            starts.append(len(columns))
        ones = np.ones(len(columns), np.float32)
        weights = csr_array((ones, np.array(columns, np.int32), starts), (len(texts), len(self)))
        weights.sum_duplicates()
        weights.data = (1 + np.log(weights.data)) * self.rarity[weights.indices]
        return weights


def overlap(one: str, other: str) -> bool:
    """Whether two terms name much the same: "main rotor" and "rotors", "shore" and "shoreline"."""
    first, second = _key(one).split(), _key(other).split()
    short, long = sorted(("".join(first), "".join(second)), key=len)
    begins = first[0] == second[0] or len(short) > 3
    return first[-1] == second[-1] or (begins and long.startswith(short))


def _runs(text: str) -> Iterator[tuple[bool, list[str]]]:
    """Each stretch of content words, and whether an article or preposition leads it."""
    run: list[str] = []
    before = ""
    for token in [*_TOKEN.findall(text.lower()), "."]:
        if _is_content(token):
            run.append(token)
            continue
        if run:
            yield before in _words("leading"), run
            run = []
        before = token


def _terms(run: list[str]) -> list[str]:
    return [*run, *map(" ".join, pairwise(run))]


def _is_telling(key: str) -> bool:
    *before, head = key.split()
    return head in _words("things") or (bool(before) and head in _words("parts"))


def _plain_words(texts: Sequence[str]) -> set[str]:
    """Words that are neither names nor abbreviations: those that prose writes in small letters.

    Older narratives are all capitals, so they count only where there is little else.
    """
    prose = [text for text in texts if sum(map(str.islower, text[:400])) > len(text[:400]) / 2]
    if len(prose) < len(texts) / 10:
        prose = [text.lower() for text in texts]
    written = Counter(word for text in prose for word in set(_TOKEN.findall(text)))
    return {
        word
        for word, count in written.items()
        if word.islower() and count > max(1, written[word.title()] + written[word.upper()])
    }


@lru_cache(maxsize=1 << 16)
def _is_content(word: str) -> bool:
    if len(word) < 3 or not word.isalpha() or _VERB_OR_ADVERB.fullmatch(word):
        return False
    return not any(
        form in _words(kind) for form in (word, _key(word)) for kind in ("leading", "stop")
    )


@lru_cache(maxsize=1 << 16)
def _key(term: str) -> str:
    """The same for a term and its plural."""
    return re.sub(r"(?:(?<=[cs]h)es|(?<=x)es|(?<![siu])s)\b", "", re.sub(r"ies\b", "y", term))


@cache
def _words(kind: str) -> frozenset[str]:
    lists = load("terms", "fusion.models")
    return frozenset(lists[kind].split())
