"""The Matches tab."""

from functools import partial

import gradio as gr

from fusion.library import Library
from fusion.ui.markup import render
from fusion.ui.page import Page
from fusion.ui.pictures import data_url
from fusion.ui.question import Question
from fusion.ui.spreadsheet import to_csv


def build(page: Page, tab: gr.Tab) -> None:
    """A card for each report."""
    page.answer(tab, partial(view, page.library))


def view(library: Library, question: Question) -> str:
    """All bars have one scale, on which the longest fills its place."""
    answer = question.ask(library)
    lifts = [sum(max(0, part) for part in m.contributions.values()) for m in answer.results]
    return render(
        "matches",
        question=question,
        answer=answer,
        liked=library.get(question.like) if question.like else None,
        keywords=[k for k in answer.keywords if f" {k} " not in f" {question.text.lower()} "],
        longest=max(lifts, default=0) or 1,
        csv=data_url(to_csv(answer), "text/csv"),
    )
