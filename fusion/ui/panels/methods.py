"""The Methods tab."""

import json
from functools import partial
from typing import Any

import gradio as gr

from fusion.library import Library
from fusion.reports import FusionError
from fusion.reports.assets import ASSETS
from fusion.search.answer import Answer
from fusion.search.query import METHODS
from fusion.ui import pictures
from fusion.ui.labels import METHOD_NAMES
from fusion.ui.markup import render
from fusion.ui.page import Page
from fusion.ui.question import Question

FIGURES = ASSETS / "figures.json"
_TOP = 5


def build(page: Page, tab: gr.Tab) -> None:
    """The methods side by side, and the hypernetwork's way from photos to words and back."""
    page.answer(tab, partial(view, page.library))


def view(library: Library, question: Question) -> str:
    """A method that this library cannot use says so in its column."""
    answers: dict[str, Answer | FusionError] = {}
    for method in METHODS:
        try:
            answers[method] = question.ask(library, method=method, top=_TOP)
        except FusionError as error:
            answers[method] = error
    if isinstance(default := answers[Question.method], FusionError):
        raise default
    return render(
        "methods",
        methods={key: (METHOD_NAMES[key], name, answers[key]) for key, name in METHODS.items()},
        agreed={match.id for match in default.results},
        figures=json.loads(FIGURES.read_bytes()) if FIGURES.exists() else None,
        network=_network(question, default),
        seen=library.visual_words(question.text) if "text" in question.used else None,
    )


def _network(question: Question, answer: Answer) -> dict[str, Any] | None:
    from fusion.plots import hypernetwork  # brings in matplotlib, which the first screen can spare

    if not (answer.associations and answer.associations.hyperedges):
        return None
    photos = list(map(pictures.preview, question.photos))
    return {
        "figure": hypernetwork.draw(answer.associations, photos),
        "sentences": hypernetwork.describe(answer.associations),
    }
