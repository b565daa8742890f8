"""What the panels share, and the few ways in which they are wired together."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr

from fusion.library import Library
from fusion.reports import FusionError
from fusion.ui.jobs import Jobs
from fusion.ui.markup import render
from fusion.ui.question import Question
from fusion.ui.uploads import Uploads

_SECONDS_OF_LINGERING = 1.5


def on(
    triggers: Sequence[Any], handler: Callable[..., Any], inputs: Any = None, outputs: Any = None,
    **options: Any,
) -> Any:  # fmt: skip
    """An event of the page's own, which the API does not list. A burst ends on its last trigger."""
    options = {"trigger_mode": "always_last", "show_progress": "hidden", **options}
    return gr.on(triggers, handler, inputs, outputs, api_visibility="private", **options)


def html(value: str = "", **options: Any) -> gr.HTML:
    """A place for a rendered template."""
    return gr.HTML(value, js_on_load=None, apply_default_css=False, **options)


def action(name: str) -> Any:
    """The trigger for elements with data-action="NAME". The event's `value` is their data-value."""
    relay = (
        f"document.addEventListener('fusion:{name}', e => trigger('submit', {{value: e.detail}}))"
    )
    return gr.HTML(js_on_load=relay, elem_classes="relay").submit


def keep_stream_open() -> None:
    """Keep an event pending after each click or key, while the events that follow from it start.

    Gradio closes a visitor's stream whenever none is pending. Several events that start just then
    open several streams, and an answer that goes down the wrong one is lost.
    """

    async def linger() -> None:
        await asyncio.sleep(_SECONDS_OF_LINGERING)

    relay = (
        "for (const name of ['click', 'keydown', 'drop', 'paste']) document.addEventListener("
        "name, e => (!e.key || e.key == 'Enter') && trigger('submit'), true)"
    )
    acted = gr.HTML(js_on_load=relay, elem_classes="relay").submit
    on([acted], linger, trigger_mode="multiple", concurrency_limit=None)


@dataclass
class Page:
    """Made inside the Blocks. Each `gr.State` is one visitor's own, and stays on the server."""

    library: Library
    uploads: Uploads
    jobs: Jobs
    read_only: bool
    opened: Any
    """The trigger for a visitor's arrival."""
    question: gr.State = field(default_factory=lambda: gr.State(Question()))
    tab: gr.State = field(default_factory=lambda: gr.State(""))
    """The label of the tab that is shown."""
    revision: gr.State = field(default_factory=gr.State)
    """Changes when a job ends or the model arrives."""
    clock: gr.Timer = field(default_factory=lambda: gr.Timer(1))
    """Ticks while the model loads or a job runs."""

    def answer(self, tab: gr.Tab, view: Callable[[Question], str]) -> None:
        """Fill a tab, only while it is shown, with the HTML that `view` makes of the question."""

        def show(question: Question, shown: str) -> Any:
            if shown != tab.label:
                return gr.skip()
            if not question.used:
                return render("unasked", question=question)
            try:
                return view(question)
            except FusionError as error:
                return render("message", message=str(error))
            except Exception:  # or the answer to the question before would stay in sight
                logging.getLogger(__name__).exception("The %s tab failed", shown)
                return render("message", message="This failed. The server's log says why.")

        triggers = [self.question.change, self.tab.change, self.revision.change]
        place = html(render("waiting"), elem_classes="answer")
        on(triggers, show, [self.question, self.tab], place, show_progress="minimal")
