"""The jobs that the Library tab starts: importing files, downloading and training."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import gradio as gr

from fusion.ingest.pipeline import Imported
from fusion.library import Library
from fusion.reports import FusionError, Problem
from fusion.ui.jobs import Job, Work
from fusion.ui.markup import render
from fusion.ui.page import Page, action, html, on

_DOWNLOADING = (
    "Nothing is downloaded until you ask. The official PDFs replace model-written summaries with "
    "the real text and photos, at one report every two seconds or so."
)
_TRAINING = (
    "Refits the models to these reports. The result is adopted only if it ranks better on reports "
    "that were held out from it. Searching goes on meanwhile."
)


class AddingPanel:
    """A form that is filled in wrongly starts nothing, and keeps its files."""

    def __init__(self, page: Page, tab: gr.Tab) -> None:
        self.page = page
        self.log = html(elem_id="jobs")
        on([tab.select, page.clock.tick, page.revision.change], self._log, None, self.log)
        with gr.Column(elem_classes="sheet"):
            self._files()
            with gr.Accordion("Download from the NTSB", open=False):
                self._downloads()
            with gr.Accordion("Fit the ranking to this library", open=False):
                html(render("note", note=_TRAINING))
                train = gr.Button("Train")
                self._job(train, lambda: ("Training", lambda job: page.library.train(job.progress)))

    def _files(self) -> None:
        uploads = self.page.uploads
        html(render("drop_files", limit=uploads.limit))
        staged, names = gr.State([]), html()
        with gr.Column(visible=False) as ready:
            with gr.Accordion("Column mapping, for a table with unusual headers", open=False):
                mapping = gr.Textbox(
                    "",
                    label="One FIELD=HEADER to a line",
                    placeholder="text=What we saw\nphotos=Pictures",
                    lines=2,
                )
            with gr.Row(elem_classes="buttons"):
                add, discard = (
                    gr.Button("Add to the library", variant="primary"),
                    gr.Button("Discard"),
                )

        def show(paths: list[Path]) -> tuple[list[Path], str, gr.Column]:
            listed = render("staged", names=[uploads.name(path) for path in paths])
            return paths, listed, gr.Column(visible=bool(paths))

        def stage(paths: list[Path], event: gr.EventData, request: gr.Request) -> Any:
            return show(paths + uploads.claim(event.value, str(request.session_hash)))

        def unstage(paths: list[Path]) -> Any:
            uploads.delete(paths)
            return show([])

        def importing(paths: list[Path], lines: str) -> tuple[str, Work]:
            columns = _columns(lines)
            if not (paths and all(path.exists() for path in paths)):
                raise FusionError("Those files are no longer here. Drop them again.")
            title = f"Adding {paths[0].name if len(paths) == 1 else f'{len(paths):,} files'}"
            folder = uploads.gather(paths)
            return title, lambda job: _import(self.page.library, folder, columns, job)

        def forget_gone(paths: list[Path]) -> Any:
            return show([path for path in paths if path.exists()])

        outputs = [staged, names, ready]
        on([action("files")], stage, staged, outputs, trigger_mode="multiple", concurrency_limit=1)
        on([discard.click], unstage, staged, outputs)
        started = self._job(add, importing, staged, mapping)
        started.then(forget_gone, staged, outputs, api_visibility="private", show_progress="hidden")

    def _downloads(self) -> None:
        fetch = self.page.library.fetch
        html(render("note", note=_DOWNLOADING))
        official = gr.Button("Download the official PDFs of the summarised reports")
        with gr.Row(elem_classes="ask"):
            numbers = gr.Textbox("", label="Case numbers", placeholder="CEN15FA316", max_lines=1)
            by_number = gr.Button("Download cases")
        with gr.Row(elem_classes="ask"):
            first = gr.Textbox("", label="First day", placeholder="2024-01-01", max_lines=1)
            last = gr.Textbox("", label="Last day", placeholder="today", max_lines=1)
            by_date = gr.Button("Download days")
        key = gr.Textbox("", label="NTSB API key (optional, never saved)", type="password")

        def pdfs() -> tuple[str, Work]:
            return "Downloading the official PDFs", lambda job: fetch(progress=job.progress)

        def cases(text: str, secret: str) -> tuple[str, Work]:
            if not (wanted := re.findall(r"[^\s,;]+", text)):
                raise FusionError("Give a case number, such as CEN15FA316.")
            title = f"Downloading {', '.join(wanted)}"
            return title, lambda job: fetch(wanted, None, secret.strip(), job.progress)

        def days(start: str, end: str, secret: str) -> tuple[str, Work]:
            between = _day(start), _day(end) if end.strip() else date.today()
            title = f"Downloading the cases from {between[0]} to {between[1]}"
            return title, lambda job: fetch((), between, secret.strip(), job.progress)

        self._job(official, pdfs)
        self._job(by_number, cases, numbers, key)
        self._job(by_date, days, first, last, key)

    def _job(self, button: gr.Button, plan: Callable[..., tuple[str, Work]], *inputs: Any) -> Any:
        """Let the button start the job that `plan` makes of the inputs' values."""
        refusal = html()

        def start(*values: Any) -> tuple[str, str, gr.Timer]:
            message = ""
            try:
                self.page.jobs.start(*plan(*values))
            except FusionError as error:
                message = render("message", message=str(error))
            return message, self._log(), gr.Timer(active=True)

        outputs = [refusal, self.log, self.page.clock]
        return on([button.click], start, list(inputs), outputs, trigger_mode="once")

    def _log(self) -> str:
        return render("jobs", jobs=self.page.jobs.recent)


def _import(library: Library, folder: Path, columns: dict[str, str], job: Job) -> Imported:
    """What was left out is shown before the encoding, which a restart may cut short."""
    job.progress("Reading the files", 0, None)
    try:
        outcome = library.add(
            folder,
            columns=columns,
            boundary=folder,
            progress=job.progress,
            stored=lambda so_far: job.show(_as_uploaded(so_far, folder)),
        )
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return _as_uploaded(outcome, folder)


def _as_uploaded(outcome: Imported, folder: Path) -> Imported:
    """Problems name the files as the visitor knows them."""
    prefix = re.compile(rf"(?:{re.escape(f'{folder.parent}{os.sep}')})?{folder.name}[\\/]?")
    problems = [
        Problem(prefix.sub("", p.where), prefix.sub("", p.reason)) for p in outcome.problems
    ]
    return replace(outcome, problems=problems)


def _columns(lines: str) -> dict[str, str]:
    columns = {}
    for line in filter(str.strip, lines.splitlines()):
        field, _, header = map(str.strip, line.partition("="))
        if not (field and header):
            raise FusionError(f"{line!r} is not FIELD=HEADER, such as text=What we saw.")
        columns[field] = header
    return columns


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise FusionError(f"Write the day as YYYY-MM-DD, not {text!r}.") from None
