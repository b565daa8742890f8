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
    triggers: Sequence[Any], handler: Callable[..., Any] | None, inputs: Any = None,
    outputs: Any = None, **options: Any,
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


def choice(label: str, options: Sequence[tuple[str, str]], value: str = "") -> gr.HTML:
    """The browser's own menu of (name, value). Gradio's stays open and loses the focus on Tab."""
    script = """const menu = element.querySelector('select'), show = () => menu.value = props.value;
    menu.addEventListener('change', () => { props.value = menu.value; trigger('input') });
    watch('value', show); show()"""
    menu = render("choice", label=label, options=options)
    return gr.HTML(value, html_template=menu, js_on_load=script, apply_default_css=False)


class _Unopened(Question):
    """A visitor's question until the page has put its example there."""


@dataclass
class Page:
    """Made inside the Blocks. Each `gr.State` is one visitor's own, and stays on the server."""

    library: Library
    uploads: Uploads
    jobs: Jobs
    read_only: bool
    opened: Any
    """The trigger for a visitor's arrival."""
    question: gr.State = field(default_factory=lambda: gr.State(_Unopened()))
    revision: gr.State = field(default_factory=gr.State)
    """Changes when a job ends or the model arrives."""
    clock: gr.Timer = field(default_factory=lambda: gr.Timer(1))
    """Ticks while the model loads or a job runs."""

    centred: Any = field(default_factory=lambda: action("centre"))
    """The trigger for a report being chosen as the hypergraph's centre, on whichever tab."""

    def due(self, tab: gr.Tab) -> list[Any]:
        """The triggers for a tab being opened, or going out of date while it is open."""
        return [tab.select, action(f"refresh {tab.label}")]

    def answer(self, tab: gr.Tab, view: Callable[[Question], str]) -> None:
        """Fill a tab, only while it is shown, with the HTML that `view` makes of the question."""

        def show(question: Question) -> str:
            if isinstance(question, _Unopened):
                return render("waiting")
            try:
                if not self.library.info().reports:
                    return render("empty_library")
                return view(question) if question.used else render("unasked", question=question)
            except FusionError as error:
                return render("message", message=str(error))
            except Exception:  # or the answer to the question before would stay in sight
                logging.getLogger(__name__).exception("The %s tab failed", tab.label)
                return render("message", message="This failed. The server's log says why.")

        place = html(render("waiting"), elem_classes="answer")
        on(self.due(tab), show, self.question, place, show_progress="minimal")

    def keep_stream_open(self) -> None:
        """Keep an event pending for a while after whatever starts others.

        Gradio closes a visitor's stream whenever none is pending, and the answer to an event that
        starts just then can be lost.
        """

        async def linger() -> None:
            await asyncio.sleep(_SECONDS_OF_LINGERING)

        triggers = [action("stir"), self.opened, self.clock.tick]
        on(triggers, linger, trigger_mode="multiple", concurrency_limit=None)
