"""Running text: paragraphs without headers, footers and the table of contents."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from fusion.ingest.pdf.layout import CAPTION, Line, Page

_MARGIN = 0.13
"""The share of a page's height, at each end, that can hold a header or a footer."""
_PAGE_NUMBER = re.compile(r"\W{0,3}(?:page|seite)?\W{0,3}#(?: ?(?:of|von|sur|/) ?#)?\W{0,3}")
_LEADER = re.compile(r"(?:[.…·_] ?){5}\s*(?:\d{1,4}|[ivxl]{1,6})$", re.IGNORECASE)
_CONTENTS = re.compile(r"(?:table of |list of )?(?:contents|index|figures)\b.{0,20}", re.IGNORECASE)
_ENTRY = re.compile(r"[^\W\d_][.):]? \d{1,3}$")
_BLANK = re.compile(r"\W*(?:this )?(?:page )?(?:is )?intentionally (?:left )?blank\W*", re.I)
OPENER = re.compile(
    r"•|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)] +[A-Z]|\d(?:\.\d{1,2})+\.? +[A-Z]"
    r"|[A-Z][\w&/()'’. -]{1,40}:(?: |$)"
)
"""A bullet, a numbered item or heading, or a form's label."""
_TYPOGRAPHY = str.maketrans(
    {"\u2010": "-", "\u2011": "-", "\xad": "-", "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi"}
    | dict.fromkeys(map(chr, range(0xF020, 0xF100)), "•")  # Word's bullets, from symbol fonts
    | dict.fromkeys(map(chr, range(0x20)), " ")
)
_MAC_PUNCTUATION = str.maketrans("ìîíëñóÖï", "“”’‘–—…•")


def tidy(pages: Sequence[Page]) -> list[Page]:
    """The pages in ordinary characters."""
    table: dict[int, str | int] = {**_TYPOGRAPHY}
    # Some fonts map quotation marks to the Mac letters with the same code: “this” reads ìthisî.
    if sum(len(re.findall(r"(?<!\w)ì\w[^ìî]*î(?!\w)", page.text)) for page in pages) > 2:
        table |= _MAC_PUNCTUATION
    tidied = []
    for page in pages:
        lines = (replace(line, text=line.text.translate(table).strip()) for line in page.lines)
        tidied.append(replace(page, lines=[line for line in lines if line.text]))
    return tidied


def without_furniture(pages: Sequence[Page]) -> list[Page]:
    """The pages without running headers and footers, page numbers and contents lines."""
    heights = _running_heights(pages)
    cleared, in_contents = [], False
    for page in pages:
        lines = [
            line
            for line in page.lines
            if not (_in_margin(line, page) and _is_running(line, page, heights))
        ]
        lines, in_contents = _without_contents(lines, in_contents)
        cleared.append(replace(page, lines=[x for x in lines if not _BLANK.fullmatch(x.text)]))
    return cleared


def _in_margin(line: Line, page: Page) -> bool:
    inside = _MARGIN < line.box.middle / max(page.box.height, 1) < 1 - _MARGIN
    return not inside and not CAPTION.match(line.text)


def _wording(line: Line) -> str:
    return re.sub(r"\d+|\b[ivx]+\b", "#", line.text.lower())


def _height(line: Line, page: Page) -> int:
    """A line's distance from the nearer end of the page, in steps of five points."""
    from_top, from_bottom = line.box.middle, line.box.middle - page.box.height
    return round(min(from_top, from_bottom, key=abs) / 5)


def _running_heights(pages: Sequence[Page]) -> dict[int, set[str]]:
    """The heights at which margins repeat themselves, with the wordings found there."""
    seen: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for page in pages:
        for line in page.lines:
            if _in_margin(line, page):
                seen[_wording(line)][_height(line, page)] += 1
    enough = 2 if len(pages) < 5 else 3
    repeats: Counter[int] = Counter()
    wordings: defaultdict[int, set[str]] = defaultdict(set)
    for wording, counts in seen.items():
        for height in {height + step for height in counts for step in (-1, 0, 1)}:
            if (near := counts[height - 1] + counts[height] + counts[height + 1]) >= enough:
                repeats[height] += near
                wordings[height].add(wording)
    return {height: wordings[height] for height in repeats if repeats[height] >= len(pages) / 3}


def _is_running(line: Line, page: Page, heights: dict[int, set[str]]) -> bool:
    wording = _wording(line)
    if _PAGE_NUMBER.fullmatch(wording) or any(wording in found for found in heights.values()):
        return True
    # A chapter of a page or two has a header of its own, which shares words with the others.
    words = set(wording.split())
    return any(
        len(words.intersection(other.split())) >= 0.6 * len(words)
        for other in heights.get(_height(line, page), ())
    )


def _without_contents(lines: list[Line], continued: bool) -> tuple[list[Line], bool]:
    """The other lines, and whether the page holds a table of contents."""
    dotted = [index for index, line in enumerate(lines) if _LEADER.search(line.text)]
    numbered = [index for index, line in enumerate(lines) if _ENTRY.search(line.text)]
    heading = [index for index, line in enumerate(lines) if _CONTENTS.fullmatch(line.text)][:1]
    entries = sorted({*dotted, *numbered}) if heading or continued else dotted
    if not entries:
        return lines, False
    first, last = min(entries[:1] + heading), entries[-1]
    if len(entries) < max(3, (last - first) / 3) or (not dotted and len(entries) < len(lines) / 2):
        return [line for line in lines if not _LEADER.search(line.text)], False
    return lines[:first] + lines[last + 1 :], True


def paragraphs(lines: Sequence[Line]) -> list[list[Line]]:
    """The lines of one page, grouped by their spacing, their type and where they end."""
    if not lines:
        return []
    drops = [after.box.bottom - before.box.bottom for before, after in pairwise(lines)]
    pitch = median([drop for drop in drops if drop > 0] or [0])
    groups = [[lines[0]]]
    for index, (before, line) in enumerate(pairwise(lines)):
        margin = max(other.box.right for other in lines[max(index - 2, 0) : index + 3])
        if _breaks(before, line, pitch, margin):
            groups.append([])
        groups[-1].append(line)
    return groups


def _breaks(before: Line, line: Line, pitch: float, margin: float) -> bool:
    drop, size = line.box.bottom - before.box.bottom, max(before.size, line.size)
    if _runs_on(before.text, line.text):
        return drop > 4 * size
    next_word = line.box.width * (len(line.text.partition(" ")[0]) + 4) / len(line.text)
    return (
        not 0 < drop < min(max(1.25 * pitch, 1.3 * size), 3 * size)
        or min(before.size, line.size) < 0.8 * size
        or before.box.right + next_word < margin
        or bool(OPENER.match(line.text) or (before.text[-1] == "." and CAPTION.match(line.text)))
    )


def _runs_on(before: str, after: str) -> bool:
    return before[-1] not in ".:;?!" and after[0].islower() and not OPENER.match(after)


def running_text(pages: Sequence[Page]) -> tuple[str, tuple[int, ...]]:
    """The text, a paragraph to a line, and the offset at which each page starts."""
    words = {word for page in pages for word in re.findall(r"\w+", page.text.lower())}
    parts: list[str] = []
    starts, length = [], 0
    for page in pages:
        text = "\n".join(_unwrap(group, words) for group in paragraphs(page.lines))
        if text and parts:
            parts.append(" " if _runs_on(parts[-1], text) else "\n")
            length += 1
        starts.append(length)
        if text:
            parts.append(text)
            length += len(text)
    return "".join(parts), tuple(starts)


def _unwrap(lines: Sequence[Line], words: set[str]) -> str:
    """A hyphen at the end of a line goes only if the report has the word without it."""

    def mend(match: re.Match[str]) -> str:
        whole = match[1] + match[2]
        return whole if whole.isalpha() and whole.lower() in words else f"{match[1]}-{match[2]}"

    wrapped = "\n".join(line.text for line in lines)
    return " ".join(re.sub(r"\b(\w+)-\n(\w+)", mend, wrapped).split())
