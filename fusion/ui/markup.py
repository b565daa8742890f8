"""All of the page's own HTML comes from the templates, which escape whatever they are given."""

import re
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fusion.plots.palette import LIGHT
from fusion.reports import Report
from fusion.reports.assets import ASSETS
from fusion.reports.wording import counted
from fusion.search.answer import Evidence
from fusion.ui.labels import FACTS, PARTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTOGRAMS = {path.stem: path for path in (ASSETS / "pictograms").glob("*.svg")}


def render(template: str, **values: Any) -> str:
    """Fill in templates/NAME.html."""
    return _environment.get_template(f"{template}.html").render(values)


def web_link(url: str) -> str:
    """The URL if it leads to the web, and else nothing."""
    return url if re.match(r"https?://[^\s/]", url, re.IGNORECASE) else ""


def page_link(report: Report, page: int | None) -> str:
    """Where this page of the report can be read: in its stored PDF or else in the official one."""
    source = f"documents/{report.document.name}" if report.document else web_link(report.url)
    return f"{source.partition('#')[0]}#page={page}" if source and page else source


def stretches(evidence: Evidence) -> Iterator[tuple[str, bool]]:
    """The evidence's text, cut into stretches that are or are not the query's words."""
    done = 0
    for start, end in evidence.marks:
        yield evidence.text[done:start], False
        yield evidence.text[start:end], True
        done = end
    yield evidence.text[done:], False


@cache
def pictogram(category: str) -> Markup:
    """A drawing of this category of aircraft."""
    path = _PICTOGRAMS.get(category.lower().replace(" ", "-"), _PICTOGRAMS["unknown"])
    return Markup(path.read_text(encoding="utf-8"))


def svg(figure: "Figure") -> Markup:
    """A plot in the colours of the page's theme."""
    buffer = BytesIO()
    figure.savefig(
        buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    themed = "<svg" + buffer.getvalue().decode().partition("<svg")[2]
    for name, colour in LIGHT.items():
        themed = themed.replace(f": {colour}", f": var(--{name})")
    # matplotlib's style sheet is for a file of its own, and would apply to the whole page.
    return Markup(re.sub(r"<style.*?</style>", "", themed, count=1))


_HELPERS = (web_link, page_link, stretches, pictogram, svg, counted)
_environment = Environment(
    loader=PackageLoader("fusion.ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals.update(
    {helper.__name__: helper for helper in _HELPERS},
    FACTS=FACTS,
    PARTS=PARTS,
)
_environment.filters["number"] = "{:,}".format
