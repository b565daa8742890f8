"""The passage, figure, words and facts that made a report match."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from fusion.models.shelf import PROSE
from fusion.reports import Report
from fusion.reports.arrays import Floats
from fusion.reports.encoding import Kind, wholes
from fusion.search.answer import Evidence
from fusion.search.filters import Filter
from fusion.store.reports import MARKS

_CONTEXT = 110
_MARKED = re.compile(f"{MARKS[0]}(.*?){MARKS[1]}", re.DOTALL)


def from_vectors(
    report: Report, pieces: NDArray[np.void], fit: Floats, with_figure: bool
) -> Iterator[Evidence]:
    """The figure and the passage that fit best; `fit` has a number for each piece."""

    def best(*kinds: Kind) -> tuple[Kind, int, int] | None:
        if not len(rows := wholes(pieces, *kinds)):
            return None
        kind, start, end, _ = pieces[rows[fit[rows].argmax()]].tolist()
        return Kind(kind), start, end

    passage = best(*PROSE) or best(Kind.TITLE)
    if (figure := best(Kind.PHOTO)) and (with_figure or not passage):
        photo = report.photos[figure[1]]
        yield Evidence("figure", photo.caption, photo.page, photo.file)
    match passage:
        case (Kind.CAPTION, position, _):
            photo = report.photos[position]
            yield Evidence("passage", photo.caption, photo.page)
        case (Kind.TEXT, start, end):
            yield Evidence("passage", _excerpt(report.text, start, end), report.page_at(start))
        case (kind, start, end):
            text = report.cause if kind is Kind.CAUSE else report.title
            yield Evidence("passage", _excerpt(text, start, end))
        case None if not figure:
            yield Evidence("facts", _listed(report.facts))


def from_words(report: Report, columns: list[str]) -> Iterator[Evidence]:
    """The stretch of the title, cause, labels or text that has most of the query's words."""
    stretches = []
    for column, marked in reversed(list(enumerate(columns))):
        hits = [
            (hit.start() - 2 * before, hit.end() - 2 * before - 2, hit[1].lower())
            for before, hit in enumerate(_MARKED.finditer(marked))
        ]
        plain = _MARKED.sub(r"\1", marked)
        for first, (start, _, _) in enumerate(hits):
            near = [hit for hit in hits[first : first + 20] if hit[0] - start < 2 * _CONTEXT]
            stretches.append((len({word for _, _, word in near}), column, plain, near))
    if not stretches:
        return
    _, column, plain, near = max(stretches, key=lambda stretch: stretch[0])
    start = plain.rfind(" ", 0, max(0, near[0][0] - _CONTEXT // 2)) + 1
    end = plain.find(" ", max(near[-1][1], start + 2 * _CONTEXT))
    start, end = max(start, near[0][0] - _CONTEXT), len(plain) if end < 0 else end
    text = _excerpt(plain, start, min(end, near[-1][1] + 2 * _CONTEXT))
    shift = text.startswith("…") - start
    page = report.page_at(near[0][0]) if column == len(columns) - 1 else None
    yield Evidence("words", text, page, marks=tuple((a + shift, b + shift) for a, b, _ in near))


def from_facts(report: Report, facts: Mapping[str, str]) -> Iterator[Evidence]:
    """The report's facts that agree with the query's."""
    agreeing = {
        key: value
        for key, value in report.facts.items()
        if key in facts and Filter(key, (facts[key],)).verdict(value)
    }
    if agreeing:
        yield Evidence("facts", _listed(agreeing))


def distinct(reasons: list[Evidence]) -> tuple[Evidence, ...]:
    """Without a passage that the matching words already show, or facts given twice."""
    quoted = " ".join(reason.text for reason in reasons if reason.kind == "words")
    facts = [reason for reason in reasons if reason.kind == "facts"][-1:]

    def is_shown(passage: str) -> bool:
        return any(
            passage[start : start + 40].strip("…") in quoted
            for start in range(0, max(1, len(passage) - 40), 40)
        )

    others = (
        r for r in reasons if r.kind != "facts" and not (r.kind == "passage" and is_shown(r.text))
    )
    return (*others, *facts)


def _listed(facts: Mapping[str, str]) -> str:
    return "; ".join(f"{key}: {value}" for key, value in facts.items())


def _excerpt(text: str, start: int, end: int) -> str:
    """On one line, with an ellipsis at an end that lies inside a sentence."""
    before = "…" * (text[max(0, start - 3) : start].rstrip()[-1:] not in ("", ".", "!", "?"))
    after = "…" * (end < len(text.rstrip()) and text[end - 1] not in ".!?")
    return before + re.sub(r"\s", " ", text[start:end]) + after
