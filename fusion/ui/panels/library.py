"""The Library tab: ways to add to the library, above the list of what it holds."""

from typing import Any

import gradio as gr

from fusion.reports import FusionError
from fusion.ui.markup import render
from fusion.ui.page import Page, action, html, on
from fusion.ui.panels.adding import AddingPanel
from fusion.ui.panels.fields import Filters, Form

_PAGE_LENGTH = 20


def build(page: Page, tab: gr.Tab) -> None:
    """The list has its own words and filters, and no ranking."""
    library = page.library
    holdings = html()
    if not page.read_only:
        AddingPanel(page, tab)
    html(render("heading", heading="Browse"))
    words = gr.Textbox(
        "",
        label="Exact words",
        show_label=False,
        placeholder="Exact words, a report number or a registration, then Enter",
        max_lines=1,
        elem_id="browse",
    )
    with gr.Accordion("Filters: only reports with…", open=False):
        filters = Filters()
    listing = html(render("waiting"), elem_classes="answer")
    position = gr.State(0)

    def show(form: Form, start: int) -> dict[Any, Any]:
        try:
            found = library.browse(form[words], filters.stated(form), start, _PAGE_LENGTH)
        except FusionError as error:
            return {listing: render("message", message=str(error))}
        if start and not found.reports:
            return show(form, max(0, found.total - 1) // _PAGE_LENGTH * _PAGE_LENGTH)
        rows = render("listing", found=found, start=start, step=_PAGE_LENGTH, fixed=page.read_only)
        return {listing: rows, position: start, holdings: render("holdings", info=library.info())}

    def refresh(form: Form) -> Any:
        return show(form, form[position])

    def narrow(form: Form) -> Any:
        return show(form, 0)

    def turn(form: Form, event: gr.EventData) -> Any:
        return show(form, max(0, int(event.value)))

    def remove(form: Form, event: gr.EventData) -> Any:
        try:
            library.remove(str(event.value))
        except FusionError as error:
            return {listing: render("message", message=str(error))}
        return show(form, form[position])

    inputs = {words, position, *filters.components.values()}
    outputs = {listing, position, holdings}
    on(page.due(tab), refresh, inputs, outputs)
    on([words.submit, *filters.changes, *filters.leavings], narrow, inputs, outputs)
    on([action("turn")], turn, inputs, outputs)
    if not page.read_only:
        on([action("remove")], remove, inputs, outputs, trigger_mode="multiple")
