"""A neighbourhood as a file: a picture to print, or HIF for XGI and other hypergraph tools."""

import json
from io import BytesIO
from pathlib import Path
from typing import Any

from fusion.plots.hypergraph import hulls, incidence, wording
from fusion.plots.hypergraph.canvas import figure_of
from fusion.plots.hypergraph.layout import Layout
from fusion.reports import FusionError
from fusion.search.graph.results import Neighbourhood
from fusion.search.query import FilePath

MEDIA_TYPES = {".png": "image/png", ".svg": "image/svg+xml", ".json": "application/json"}
_DPI = 200


def export(near: Neighbourhood, path: FilePath, photo: Path | None = None) -> None:
    """Write it in the format that the path's suffix names. `photo` stands for the query."""
    content = encode(near, Path(path).suffix, photo)
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise FusionError(f"{path} cannot be written: {error.strerror}.") from error


def encode(near: Neighbourhood, suffix: str, photo: Path | None = None) -> bytes:
    """The content of such a file. A picture has the incidence view beside the hulls."""
    if (suffix := suffix.lower()) not in MEDIA_TYPES:
        raise FusionError("The file's name must end in .png, .svg or .json (for HIF).")
    if suffix == ".json":
        return json.dumps(_hif(near), indent=1).encode()
    drawn = hulls.panel(near, Layout.of(near), photo)
    figure = figure_of(drawn, incidence.panel(near), incidence.scores(near))
    buffer = BytesIO()
    figure.savefig(buffer, format=suffix[1:], dpi=_DPI)
    return buffer.getvalue()


def _hif(near: Neighbourhood) -> dict[str, Any]:
    """The Hypergraph Interchange Format."""
    ids = {place: node.id or "(query)" for place, node in near.shown_nodes.items()}
    edges = {wording.letter(place): edge for place, edge in near.shown_edges.items()}
    nodes = {
        ids[place]: {
            "title": node.heading,
            "hop": node.hop,
            "underlying_weight": node.weight and round(node.weight, 4),
            "influence": round(node.influence, 4),
            "facts": dict(node.report.facts) if node.report else {},
            "inferred": list(node.report.inferred) if node.report else [],
        }
        for place, node in near.shown_nodes.items()
    }
    return {
        "network-type": "undirected",
        "metadata": {
            "centre": ids[0],
            "k": near.k,
            "hops": near.hops,
            "operator": near.operator,
            "weights_for": near.fact,
        },
        "nodes": [{"node": name, "attrs": attrs} for name, attrs in nodes.items()],
        "edges": [
            {
                "edge": letter,
                "attrs": {
                    "modality": edge.modality,
                    "name": wording.name(edge),
                    "owner": ids[edge.members[0]],
                    "hop": edge.hop,
                    "inferred": edge.inferred,
                },
            }
            for letter, edge in edges.items()
        ],
        "incidences": [
            {"edge": letter, "node": ids[member]}
            for letter, edge in edges.items()
            for member in edge.members
        ],
    }
