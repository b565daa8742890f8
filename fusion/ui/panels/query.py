"""The query panel. Whatever is done to it ends in a new `Question`."""

from dataclasses import astuple, replace
from typing import Any, TypeAlias

import gradio as gr

from fusion.encoders.photos import MAX_BYTES
from fusion.search.query import METHODS
from fusion.ui.examples import EXAMPLES
from fusion.ui.labels import METHOD_NAMES, PARTS
from fusion.ui.markup import render
from fusion.ui.page import Page, action, html, on
from fusion.ui.panels.fields import ORDER, Facts, Filters, Form
from fusion.ui.panels.tray import Tray
from fusion.ui.question import Question

Updates: TypeAlias = dict[Any, Any]

_FACTS_IN_SIGHT = 2
_TOPS = (5, 10, 25, 50, 100)


class QueryPanel:
    """Each handler is given the whole form, and returns what changes in it."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.switches: dict[str, gr.Checkbox] = {}
        self.tray = gr.State(Tray())
        self.facts = Facts()
        with self._section("photo"):
            self.previews = html()
            html(render("drop_photos", limit=MAX_BYTES))
        with self._section("text"):
            self.words = gr.Textbox(
                "",
                label="Words to search for",
                show_label=False,
                placeholder="What happened, a part or a registration",
                max_lines=6,
                elem_id="words",
            )
        with self._section("facts"):
            html(render("note", note="They steer the ranking. To exclude, use the filters."))
            self.facts.add(ORDER[:_FACTS_IN_SIGHT])
            with gr.Accordion("More facts", open=False):
                self.facts.add(ORDER[_FACTS_IN_SIGHT:])
        with gr.Row(elem_classes="buttons"):
            search = gr.Button("Search", variant="primary", scale=2, elem_id="search")
            clear = gr.Button("Clear")
        with gr.Accordion("Filters: only reports with…", open=False, elem_id="filters"):
            self.filters = Filters()
        with gr.Accordion("Number of matches and method", open=False):
            self.top = gr.Radio(_TOPS, value=Question.top, label="Number of matches", elem_id="top")
            methods = [(f"{METHOD_NAMES[key]} · {name}", key) for key, name in METHODS.items()]
            self.method = gr.Radio(methods, value=Question.method, label="Method", elem_id="method")
        html(render("examples", examples=EXAMPLES))
        self._wire(search, clear)

    def _section(self, modality: str) -> gr.Column:
        section = gr.Column(elem_classes=["modality", modality])
        with section:
            self.switches[modality] = gr.Checkbox(
                True, label=PARTS[modality], container=False, elem_classes="switch"
            )
        return section

    def _wire(self, search: gr.Button, clear: gr.Button) -> None:
        fields = {
            self.page.question,
            self.tray,
            self.words,
            *self.switches.values(),
            *self.facts.components.values(),
            *self.filters.components.values(),
        }
        flips = [switch.input for switch in self.switches.values()]
        asking = [search.click, self.words.submit, action("back"), *flips, *self.facts.changes]
        narrowing = [self.top.input, self.method.input, *self.filters.changes]
        for triggers, handler in (
            ([self.page.opened], self._open),
            (asking, self._ask),
            (narrowing, self._narrow),
            ([*self.facts.leavings, *self.filters.leavings], self._leave),
            ([clear.click], self._clear),
            ([action("unfilter")], self._unfilter),
            ([action("example")], self._example),
            ([action("photos")], self._add_photos),
            ([action("remove-photo")], self._remove_photo),
            ([action("keyword")], self._add_keyword),
            ([action("like")], self._like),
        ):
            # One at a time, so that each finds the tray as the one before left it.
            inputs, outputs = {*fields, self.top, self.method}, {*fields, self.previews}
            on(triggers, handler, inputs, outputs, concurrency_id="query", concurrency_limit=1)

    def _open(self, form: Form) -> Updates:
        return self._changed(form, {self.tray: Tray.example(next(iter(EXAMPLES)), unchosen=True)})

    def _ask(self, form: Form) -> Updates:
        return self._changed(form, {})

    def _narrow(self, form: Form) -> Updates:
        return self._changed(form, {}, like=form[self.page.question].like)

    def _leave(self, form: Form) -> Any:
        """What is typed counts without Enter, so that the form never belies the matches."""
        updates, question = self._narrow(form), self.page.question
        return gr.skip() if astuple(updates[question]) == astuple(form[question]) else updates

    def _unfilter(self, form: Form) -> Updates:
        return self._changed(form, self.filters.blank(), like=form[self.page.question].like)

    def _clear(self, form: Form) -> Updates:
        return self._changed(form, self._blank() | self.filters.blank())

    def _example(self, form: Form, event: gr.EventData) -> Updates:
        return self._changed(form, self._blank() | {self.tray: Tray.example(event.value)})

    def _add_photos(self, form: Form, event: gr.EventData, request: gr.Request) -> Updates:
        paths = self.page.uploads.claim(event.value, str(request.session_hash))
        tray = form[self.tray].adding(paths)
        self.page.uploads.delete(set(paths) - set(tray.paths))
        return self._changed(form, {self.tray: tray, self.switches["photo"]: True})

    def _remove_photo(self, form: Form, event: gr.EventData) -> Updates:
        return self._changed(form, {self.tray: form[self.tray].removing(int(event.value))})

    def _add_keyword(self, form: Form, event: gr.EventData) -> Updates:
        words = f"{form[self.words]} {event.value}".strip()
        tray = replace(form[self.tray], unchosen=False)
        return self._changed(
            form, {self.words: words, self.tray: tray, self.switches["text"]: True}
        )

    def _like(self, form: Form, event: gr.EventData) -> Updates:
        return self._changed(form, {}, like=str(event.value))

    def _blank(self) -> Updates:
        switched_on = dict.fromkeys(self.switches.values(), True)
        return {self.tray: Tray(), self.words: "", **self.facts.blank(), **switched_on}

    def _changed(self, form: Form, updates: Updates, like: str = "") -> Updates:
        """These updates and what follows from them. `like` sets the rest of the query aside."""
        before, form = form[self.tray], {**form, **updates}
        text = (form[self.words] or "").strip()
        tray = Tray() if text and form[self.tray].unchosen else form[self.tray]
        if tray is not before:
            self.page.uploads.delete(set(before.paths) - set(tray.paths))
            updates = updates | {self.tray: tray, self.previews: tray.html()}
        without = tuple(name for name, switch in self.switches.items() if not form[switch])
        asked = Question(tray.paths, text, self.facts.stated(form), without=without)
        question = replace(
            Question(like=like) if like else asked,
            where=self.filters.stated(form),
            method=form[self.method],
            top=form[self.top],
        )
        return updates | {self.page.question: question}
