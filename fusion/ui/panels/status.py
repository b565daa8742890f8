"""A line above the tabs while the model is missing or a job runs."""

from typing import Any

import gradio as gr

from fusion.ui.markup import render
from fusion.ui.page import Page, html, on


def build(page: Page) -> None:
    """It also tells the tabs when a job has ended, and then stops the clock."""

    def report() -> tuple[str, int, Any]:
        # In this order, a job that ends meanwhile is caught by the next tick.
        warming, running = page.jobs.warming, page.jobs.running
        line = render("status", trouble=page.library.model.trouble, running=running)
        return line, page.jobs.revision, gr.skip() if warming or running else gr.Timer(active=False)

    on(
        [page.opened, page.clock.tick],
        report,
        None,
        [html(elem_id="status"), page.revision, page.clock],
    )
