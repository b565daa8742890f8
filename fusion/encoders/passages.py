"""Long text as passages that each fit the encoder, so that no word is cut off unread."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_WORD = re.compile(r"(\s?)(\S{1,16})")  # bounded, since Chinese has no spaces
_SENTENCE_ENDS = tuple(".!?;。！？")
_FULL_ENOUGH = 0.75
_WORDS_AHEAD = 4
"""Words held for each token of the budget: more than a passage takes, if not the whole text."""


class _Word(NamedTuple):
    start: int
    end: int
    cost: int


def split_passages(text: str, cost: Callable[[str], int], budget: int) -> Iterator[tuple[int, int]]:
    """The start and end of each passage, whose words `cost` at most `budget` tokens together.

    A word is costed with the space before it, unless it comes first.
    A passage takes the encoder the same time however short it is, so it ends with a sentence only
    if that leaves it nearly full.
    """
    words: list[_Word] = []
    for match in _WORD.finditer(text):
        words.append(_Word(*match.span(2), cost(match[0])))
        if len(words) > _WORDS_AHEAD * budget:
            yield _take_passage(words, text, cost, budget)
    while words:
        yield _take_passage(words, text, cost, budget)


def _take_passage(
    words: list[_Word], text: str, cost: Callable[[str], int], budget: int
) -> tuple[int, int]:
    """Remove the first passage's words from the list."""
    last, sentence_end = 0, None
    spent = cost(text[words[0].start : words[0].end])
    while last + 1 < len(words) and spent + words[last + 1].cost <= budget:
        last += 1
        spent += words[last].cost
        if spent >= _FULL_ENOUGH * budget and text.endswith(_SENTENCE_ENDS, 0, words[last].end):
            sentence_end = last
    if sentence_end and last + 1 < len(words):
        last = sentence_end
    span = words[0].start, words[last].end
    del words[: last + 1]
    return span
