"""The Methods tab."""

import json
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import gradio as gr
from markupsafe import Markup

from fusion.library import Library
from fusion.reports import FusionError
from fusion.reports.assets import ASSETS
from fusion.search.answer import Answer
from fusion.search.query import METHODS
from fusion.ui import pictures
from fusion.ui.labels import METHOD_NAMES, PARTS
from fusion.ui.markup import render
from fusion.ui.page import Page
from fusion.ui.question import Question

if TYPE_CHECKING:
    from fusion.models.spaces import Agreement

FIGURES = ASSETS / "figures.json"
_TOP = 5
_SPACES = ("dplsc", "cca")


def build(page: Page, tab: gr.Tab) -> None:
    """The methods side by side, how the modalities agree, and the hypernetwork's associations."""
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
        plots=[
            _agreement_plot(method, agreements)
            for method in _SPACES
            if isinstance(answers[method], Answer) and (agreements := library.agreements(method))
        ],
        network=_network(question, default),
        seen=library.visual_words(question.text) if "text" in question.used else None,
    )


@lru_cache(maxsize=len(_SPACES))
def _agreement_plot(method: str, agreements: "tuple[Agreement, ...]") -> Markup:
    """It is the same for every query."""
    from fusion.plots.agreement import draw

    values = {"method": method, "plain": METHOD_NAMES[method], "agreements": agreements}
    return Markup(render("agreement", figure=draw(agreements, PARTS), **values))


def _network(question: Question, answer: Answer) -> dict[str, Any] | None:
    from fusion.plots import hypernetwork  # brings in matplotlib, which the first screen can spare

    if not (answer.associations and answer.associations.hyperedges):
        return None
    photos = list(map(pictures.preview, question.photos))
    return {
        "figure": hypernetwork.draw(answer.associations, photos),
        "sentences": hypernetwork.describe(answer.associations),
    }
