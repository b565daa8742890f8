"""Long text as passages that each fit the encoder, so that no word is cut off unread."""

import re
from collections.abc import Callable, Iterator

_WORD = re.compile(r"(\s?)(\S{1,16})")  # bounded, since Chinese has no spaces
_SENTENCE_ENDS = tuple(".!?;。！？")
_FULL_ENOUGH = 0.75


def split_passages(text: str, cost: Callable[[str], int], budget: int) -> Iterator[tuple[int, int]]:
    """The start and end of each passage, whose words `cost` at most `budget` tokens together.

    A word is costed with the space before it, unless it comes first.
    A passage takes the encoder the same time however short it is, so it ends with a sentence only
    if that leaves it nearly full.
    """
    words = [(*word.span(2), cost(word[0])) for word in _WORD.finditer(text)]
    first = 0
    while first < len(words):
        last, sentence_end = first, None
        spent = cost(text[words[first][0] : words[first][1]])
        while last + 1 < len(words) and spent + words[last + 1][2] <= budget:
            last += 1
            spent += words[last][2]
            if spent >= _FULL_ENOUGH * budget and text.endswith(_SENTENCE_ENDS, 0, words[last][1]):
                sentence_end = last
        if sentence_end and last + 1 < len(words):
            last = sentence_end
        yield words[first][0], words[last][1]
        first = last + 1
