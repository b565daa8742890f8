"""The tab's controls and events. The hulls are drawn first, and what lies below them after."""

import logging
from functools import partial
from html import escape
from typing import Any

import gradio as gr

from fusion.reports import FusionError
from fusion.reports.modalities import MODALITIES
from fusion.ui.hypergraph.exploration import Exploration, Trail
from fusion.ui.labels import FACTS, PARTS
from fusion.ui.markup import render
from fusion.ui.page import Page, action, choice, html, on
from fusion.ui.panels.fields import ORDER, Form

_KS, _HOPS = (3, 5, 8, 12), (1, 2, 3)
_OPERATORS = [("Less (spectral)", "spectral"), ("In full (spatial)", "spatial")]
_PREDICTED = [(FACTS[fact], fact) for fact in ("damage", "injury", "phase")]
_COLOURS = [("Decade" if fact == "date" else FACTS[fact], fact) for fact in ORDER]
_SAVE = "file => { if (file) Object.assign(document.createElement('a'), file).click() }"
# What was pressed is gone once the centre moves, so the keyboard goes to the new centre.
_FOCUS = """let before = '';
watch('value', () => {
  const centre = element.querySelector('#centre'), steps = centre?.dataset.steps ?? '';
  if (steps != before && !document.activeElement.closest('#query')) centre?.focus();
  before = steps;
})"""
_PICK = """element.addEventListener('click', ({ target, clientX, clientY }) => {
  const box = target.closest('.library-map svg')?.getBoundingClientRect();
  if (!box) return;
  trigger('select', { x: (clientX - box.x) / box.width, y: (clientY - box.y) / box.height });
})"""


def build(page: Page, tab: gr.Tab) -> None:
    """The neighbourhood of the question or of any report, its weights, and the library's map."""
    Panel(page, tab)


class Panel:
    """Each handler is given the whole form."""

    def __init__(self, page: Page, tab: gr.Tab) -> None:
        self.page, self.tab, self.trail = page, tab, gr.State(Trail())
        switches = [(PARTS[modality], modality) for modality in MODALITIES]
        html(render("hypergraph/introduction"))
        with gr.Row(elem_classes="dials"):
            k = gr.Radio(_KS, value=5, label="Neighbours (k)")
            hops = gr.Radio(_HOPS, value=2, label="Steps out (hops)")
            modalities = gr.CheckboxGroup(switches, value=list(MODALITIES), label="Alike in")
            operator = gr.Radio(_OPERATORS, value="spectral", label="Reports in many groups count")
        self.hulls = gr.HTML(
            render("waiting"), js_on_load=_FOCUS, apply_default_css=False, elem_classes="answer"
        )
        with gr.Row(elem_classes=["dials", "of-weights"]):
            fact = gr.Radio(_PREDICTED, value="damage", label="Show the weights for predicting")
        self.details = html(elem_classes="answer")
        html(render("heading", heading="The whole library"))
        with gr.Row(elem_classes="dials"):
            colour = choice("Colour the map by", _COLOURS, "category")
            self.name = gr.Textbox(
                "", label="Centre on a report", placeholder="Its id, then Enter", max_lines=1
            )
        self.map = gr.HTML(
            render("note", note="The first map of a library takes some seconds."),
            js_on_load=_PICK,
            apply_default_css=False,
            elem_classes="answer",
        )
        self.file = gr.JSON(visible=False)
        self.controls = [k, hops, modalities, operator, fact, colour]
        self.form = {page.question, self.trail, self.name, *self.controls}
        self._wire([c.input for c in (k, hops, modalities, operator, fact)], colour.input)

    def _wire(self, settings: list[Any], colouring: Any) -> None:
        page, form = self.page, self.form
        hulls, details, whole = (partial(self._show, view) for view in ("hulls", "details", "map"))
        busy: dict[str, Any] = {"show_progress": "minimal", "trigger_mode": "always_last"}

        drawn = on([*page.due(self.tab), *settings], hulls, form, self.hulls, **busy)
        below = drawn.then(details, form, self.details, api_visibility="private", **busy)
        below.then(whole, form, self.map, api_visibility="private", **busy)
        on([colouring], whole, form, self.map, **busy)
        for trigger, step in (
            (page.centred, self._centre),
            (action("retrace"), self._retrace),
            (self.name.submit, self._centre_on_name),
            (self.map.select, self._centre_on_point),
        ):
            moved = on([trigger], step, form, self.trail)
            moved.success(
                None, js=f"() => fusion.show('{self.tab.label}')", api_visibility="private"
            )
        saved = on([action("save-graph")], self._file, form, self.file)
        saved.success(None, self.file, js=_SAVE, api_visibility="private")

    def _exploration(self, form: Form) -> Exploration:
        question = form[self.page.question]
        settings = (form[control] for control in self.controls)
        return Exploration(question, form[self.trail].since(question), *settings)

    def _show(self, view: str, form: Form) -> str:
        from fusion.ui.hypergraph import views  # matplotlib and torch: the first screen spares them

        try:
            return views.VIEWS[view](self.page.library, self._exploration(form))
        except FusionError as error:
            trouble = {"message": error, "trail": self._exploration(form).trail}
            return render("hypergraph/trouble", **trouble) if view == "hulls" else ""
        except Exception:  # or the picture of the centre before would stay in sight
            logging.getLogger(__name__).exception("The Hypergraph tab failed")
            return render("message", message="This failed. The server's log says why.")

    def _file(self, form: Form, event: gr.EventData) -> dict[str, str] | None:
        from fusion.ui.hypergraph import views

        try:
            return views.file(self.page.library, self._exploration(form), str(event.value))
        except FusionError as error:
            raise gr.Error(escape(str(error)), print_exception=False) from error

    def _go(self, form: Form, id_: str | None) -> Any:
        return form[self.trail].to(form[self.page.question], id_) if id_ else gr.skip()

    def _centre(self, form: Form, event: gr.EventData) -> Any:
        return self._go(form, str(event.value))

    def _centre_on_name(self, form: Form) -> Any:
        return self._go(form, (form[self.name] or "").strip())

    def _centre_on_point(self, form: Form, event: gr.EventData) -> Any:
        from fusion.plots.hypergraph.library_map import point_at

        return self._go(form, self.page.library.graph.report_at(point_at(event.x, event.y)))

    def _retrace(self, form: Form, event: gr.EventData) -> Trail:
        """To the "start", or else one step."""
        question = form[self.page.question]
        return Trail(
            question, () if event.value == "start" else form[self.trail].since(question)[:-1]
        )
