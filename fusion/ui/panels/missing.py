"""The Missing modality tab."""

from collections.abc import Mapping, Sequence
from functools import partial
from string import ascii_uppercase
from typing import TYPE_CHECKING, NamedTuple

import gradio as gr

from fusion.library import Library
from fusion.reports.modalities import MODALITIES
from fusion.search.answer import Match
from fusion.ui.markup import render
from fusion.ui.page import Page
from fusion.ui.question import Question

if TYPE_CHECKING:
    from fusion.search.missing import Explanation

_SOURCES = {
    "ensemble": "All three together",
    "autoencoder": "Autoencoder",
    "mmin": "MMIN",
    "transformer": "Transformer",
    "mean": "Average report",
}
_COLUMNS = {
    "everything": "With\neverything",
    "dropped": "Left\nout",
    "imputed": "With it\nimagined",
}
_FOLLOWED = 5


class Course(NamedTuple):
    """A report's place in each ranking, where it has one."""

    letter: str
    match: Match
    places: list[int | None]


def build(page: Page, tab: gr.Tab) -> None:
    """What was imagined, how near it came, and what it did to the ranking."""
    page.answer(tab, partial(view, page.library))


def view(library: Library, question: Question) -> str:
    """Always of the default method, which alone imputes."""
    if question.like or len(question.used) == len(MODALITIES):
        return render("missing_nothing", question=question, explanation=None)
    explanation = library.explain_missing(
        question.photos,
        question.text,
        question.facts,
        without=question.without,
        where=question.where,
    )
    if not explanation.absent:
        return render("missing_nothing", question=question, explanation=explanation)
    return _explained(question, explanation)


def courses(rankings: Mapping[str, Sequence[Match]]) -> list[Course]:
    """The first few of every ranking, those of the last one first."""
    places = [{m.id: place for place, m in enumerate(ranking, 1)} for ranking in rankings.values()]
    leaders = {m.id: m for ranking in reversed([*rankings.values()]) for m in ranking[:_FOLLOWED]}
    return [
        Course(letter, match, [ranking.get(match.id) for ranking in places])
        for letter, match in zip(ascii_uppercase, leaders.values(), strict=False)
    ]


def _explained(question: Question, explanation: "Explanation") -> str:
    from fusion.plots import imputation  # brings in matplotlib, which the first screen can spare

    followed = courses(explanation.rankings)
    columns = [_COLUMNS[name] for name in explanation.rankings]
    places = {course.letter: course.places for course in followed}
    is_level = all(len(set(course.places)) == 1 for course in followed)
    return render(
        "missing",
        question=question,
        explanation=explanation,
        sources=_SOURCES,
        maps={
            absent.modality: imputation.nearness_map(absent.nearness, absent.modality, _SOURCES)
            for absent in explanation.absent
            if absent.nearness
        },
        columns=columns,
        courses=followed,
        moved=any(course.places[-1] != course.places[-2] for course in followed),
        slopes=None if is_level else imputation.slopes(columns, places),
    )
