"""A line above the tabs while the model is missing or a job runs."""

from typing import Any

import gradio as gr

from fusion.encoders.identity import MODEL_VARIABLE
from fusion.ui.markup import render
from fusion.ui.page import Page, html, on


def build(page: Page) -> None:
    """It also tells the tabs when a job has ended, and then stops the clock."""
    line, last_seen = html(elem_id="status"), gr.State()

    def report(seen: int | None) -> dict[Any, Any]:
        # In this order, a job that ends meanwhile is caught by the next tick.
        warming, running, revision = page.jobs.warming, page.jobs.running, page.jobs.revision
        model = {"trouble": page.library.model.trouble, "variable": MODEL_VARIABLE}
        updates: dict[Any, Any] = {
            line: render("status", warming=warming, running=running, **model),
            last_seen: revision,
        }
        if seen not in (None, revision):
            updates[page.revision] = revision
        if not (warming or running):
            updates[page.clock] = gr.Timer(active=False)
        return updates

    outputs = {line, last_seen, page.revision, page.clock}
    on([page.opened, page.clock.tick], report, last_seen, outputs)
