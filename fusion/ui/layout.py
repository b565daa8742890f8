"""The page: the query on the left, and tabs that answer it on the right."""

from collections.abc import Callable

import gradio as gr

from fusion.library import Library
from fusion.ui import api, hypergraph
from fusion.ui.jobs import Jobs
from fusion.ui.markup import render
from fusion.ui.page import Page, html, on
from fusion.ui.panels import library as library_panel
from fusion.ui.panels import matches, methods, missing, status
from fusion.ui.panels.query import QueryPanel
from fusion.ui.uploads import Uploads

TABS: dict[str, Callable[[Page, gr.Tab], None]] = {
    "Matches": matches.build,
    "Missing modality": missing.build,
    "Hypergraph": hypergraph.build,
    "Library": library_panel.build,
    "Methods": methods.build,
}
_EVENTS_AT_ONCE = 4


def build(library: Library, uploads: Uploads, jobs: Jobs, read_only: bool) -> gr.Blocks:
    """When `read_only`, no event that changes a library exists, so no client can send one."""

    def leave(request: gr.Request) -> None:
        uploads.release(str(request.session_hash))

    blocks = gr.Blocks(title="AeroFusion", analytics_enabled=False, fill_width=True)
    with blocks:
        page = Page(library, uploads, jobs, read_only, blocks.load)
        html(render("masthead", read_only=read_only))
        with gr.Row(elem_id="workspace"):
            with gr.Column(elem_id="query"):
                QueryPanel(page)
            with gr.Column(elem_id="answers"):
                status.build(page)
                with gr.Tabs(overflow_behavior="wrap"):
                    for label, build_tab in TABS.items():
                        with gr.Tab(label, elem_id=label.lower().replace(" ", "-")) as tab:
                            build_tab(page, tab)
        # The browser knows which tab is open, so the others cost no request.
        on([page.question.change, page.revision.change], None, js="() => fusion.show()")
        page.keep_stream_open()
        api.build(library, uploads)
        blocks.unload(leave)
    blocks.queue(default_concurrency_limit=_EVENTS_AT_ONCE)
    return blocks
