"""A field for each fact, to describe an occurrence or to filter by."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import gradio as gr

from fusion.reports.facts import FACT_KEYS, choices
from fusion.ui.labels import FACTS
from fusion.ui.page import choice

Form: TypeAlias = Mapping[Any, Any]
"""The value of each component, as Gradio gives them to a handler whose inputs are a set."""

_LEADING = ("category", "damage", "make", "model", "phase", "injury", "weather")
ORDER = (*_LEADING, *(key for key in FACT_KEYS if key not in _LEADING))
_DATE_HINT = "2015 or 2015-07-26"


class Fields:
    """Laid out two to a row."""

    def __init__(self) -> None:
        self.components: dict[str, gr.HTML | gr.Dropdown | gr.Textbox] = {}

    @property
    def changes(self) -> list[Any]:
        """The triggers for a choice being made or Enter being pressed."""
        return [
            field.submit if isinstance(field, gr.Textbox) else field.input
            for field in self.components.values()
        ]

    @property
    def leavings(self) -> list[Any]:
        """The triggers for a line being left, whether or not something was typed in it."""
        return [field.blur for field in self.components.values() if isinstance(field, gr.Textbox)]

    def stated(self, form: Form) -> dict[str, Any]:
        """The fields that are filled in."""
        values = {key: form[field] for key, field in self.components.items()}
        values = {key: v.strip() if isinstance(v, str) else v for key, v in values.items()}
        return {key: value for key, value in values.items() if value}

    def blank(self) -> dict[Any, Any]:
        """The update that empties them."""
        return {field: field.value for field in self.components.values()}

    def _line(self, key: str, label: str, hint: str = "") -> None:
        self.components[key] = gr.Textbox("", label=label, placeholder=hint, max_lines=1)


class Facts(Fields):
    """One value for each fact."""

    def add(self, keys: Sequence[str]) -> None:
        """Put these facts' fields here."""
        with gr.Row(elem_classes="fields"):
            for key in keys:
                if choices(key):
                    options = [("Not known", ""), *((value, value) for value in choices(key))]
                    self.components[key] = choice(FACTS[key], options)
                else:
                    self._line(key, FACTS[key], _DATE_HINT if key == "date" else "")


class Filters(Fields):
    """Several values for a closed fact, and a range for the date."""

    def __init__(self) -> None:
        super().__init__()
        with gr.Row(elem_classes="fields"):
            self._line("from", "From", _DATE_HINT)
            self._line("to", "To", _DATE_HINT)
            for key in ORDER:
                if choices(key):
                    self.components[key] = gr.Dropdown(
                        choices(key), value=[], label=FACTS[key], multiselect=True
                    )
                elif key != "date":
                    self._line(key, FACTS[key])

    def stated(self, form: Form) -> dict[str, Any]:
        """As `where`."""
        where = super().stated(form)
        if any(ends := (where.pop("from", ""), where.pop("to", ""))):
            where["date"] = "..".join(ends)
        return where
