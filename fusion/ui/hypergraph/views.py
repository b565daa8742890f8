"""The tab's three parts as HTML. Buttons lie over the plots, for mouse and keyboard alike."""

import re
from pathlib import Path
from typing import Any, cast

import numpy as np

from fusion.library import Library
from fusion.models.hypergraph import MOST_NEIGHBOURS, PREDICTED, Operator
from fusion.plots.hypergraph import files, hulls, incidence, library_map, weights, wording
from fusion.plots.hypergraph.canvas import figure_of
from fusion.plots.hypergraph.layout import Layout
from fusion.reports import FusionError
from fusion.search.graph import Neighbourhood
from fusion.search.query import Query
from fusion.ui.hypergraph.exploration import Exploration
from fusion.ui.labels import FACTS
from fusion.ui.markup import render
from fusion.ui.pictures import data_url

_OF_INCIDENTS = ("NASA ASRS export", "FAA Service Difficulty Report")
"""Sources that record no harm. Having learnt from accidents, the model would make many fatal."""
_HARM = ("damage", "injury")


def neighbourhood(library: Library, at: Exploration) -> str:
    """The centre, the way back, and the hulls with the incidence view beside them."""
    if not (info := library.info()).reports:
        return render("empty_library")
    if not (near := _near(library, at)):
        return render("unasked", question=at.question)
    layout = Layout.of(near)
    node_spots, name_spots = hulls.spots(layout)
    return render(
        "hypergraph/hulls",
        **_common(library, at, near),
        figure=figure_of(hulls.panel(near, layout, _photo(at))) if near.shown_edges else None,
        pending=info.pending,
        node_spots=node_spots,
        name_spots=name_spots,
        matrix=figure_of(incidence.panel(near)) if near.shown_edges else None,
        rows=zip(incidence.rows(near), incidence.spots(near), strict=True),
    )


def details(library: Library, at: Exploration) -> str:
    """Each report's weight, the predictions and the spread of weights."""
    if not (near := _near(library, at)):
        return ""
    values, centre = _common(library, at, near), near.nodes[0]
    predicted = {FACTS[fact]: prediction for fact, prediction in values["predicted"].items()}
    every, spread = library.graph.weights(near.fact, near.operator), None
    if len(every) and centre.weight is not None:
        spread = {
            "figure": weights.spread(every, centre.weight, wording.short_label(centre)),
            "count": len(every),
            "quantiles": np.quantile(every, [0.05, 0.5, 0.95]),
        }
    not_given = [f for f in PREDICTED if f not in (*values["predicted"], *values["unforeseen"])]
    return render(
        "hypergraph/details",
        **values,
        rows=incidence.rows(near),
        odds=weights.predictions(predicted) if predicted else None,
        withheld=[FACTS[fact].lower() for fact in not_given],
        model_k=MOST_NEIGHBOURS,
        spread=spread,
    )


def whole_library(library: Library, at: Exploration) -> str:
    """The map, which needs no question."""
    chart = library.graph.library_map(at.colour, _near(library, at))
    title = "Decade" if at.colour == "date" else FACTS[at.colour]
    return render(
        "hypergraph/map",
        chart=chart,
        title=title,
        figure=library_map.draw(chart, title),
        groups=library_map.groups(chart),
        spots=library_map.spots(chart),
    )


VIEWS = {"hulls": neighbourhood, "details": details, "map": whole_library}


def file(library: Library, at: Exploration, suffix: str) -> dict[str, str]:
    """The attributes of a link that saves the neighbourhood."""
    if not (near := _near(library, at)):
        raise FusionError("There is no neighbourhood to save.")
    content = files.encode(near, suffix, _photo(at))
    name = re.sub(r"[^\w-]+", "-", near.nodes[0].id or "search")[:60]
    link = data_url(content, files.MEDIA_TYPES[suffix.lower()])
    return {"href": link, "download": f"hypergraph-{name}{suffix}"}


def _near(library: Library, at: Exploration) -> Neighbourhood | None:
    if (subject := at.subject) is None:
        return None
    operator = cast(Operator, at.operator)
    return library.graph.neighbourhood(subject, at.k, at.hops, at.modalities, operator, at.fact)


def _photo(at: Exploration) -> Path | None:
    subject = at.subject
    return subject.photos[0] if isinstance(subject, Query) and subject.photos else None


def _common(library: Library, at: Exploration, near: Neighbourhood) -> dict[str, Any]:
    centre, subject = near.nodes[0], at.subject
    assert subject
    unforeseen = _HARM if centre.report and centre.report.source in _OF_INCIDENTS else ()
    predicted = library.graph.predictions(subject, near.operator, wait=True)
    return {
        "near": near,
        "centre": centre,
        "trail": at.trail,
        "wording": wording,
        "unforeseen": unforeseen,
        "predicted": {fact: one for fact, one in predicted.items() if fact not in unforeseen},
    }
