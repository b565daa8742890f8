"""A small library with three plain groups of reports, and weights fitted to it."""

from fusion.models.hypergraph import GraphModel
from fusion.models.trials import Case
from fusion.search.query import Query

GROUPS = {
    "H": ("the rotor struck the snow", "Bell", "Helicopter", "Destroyed"),
    "B": ("the basket hit a wire", "Cameron", "Balloon", "Minor"),
    "G": ("the glider overran the runway", "Schleicher", "Glider", "Substantial"),
}


def records(count, start=0):
    return [
        {
            "id": f"{letter}{number}",
            "title": f"{make} {number}",
            "text": f"Then {story} at place{number} near town{number % 5}.",
            "facts": {"make": make, "category": category, "damage": damage, "model": f"M{number}"},
        }
        for number in range(start, start + count)
        for letter, (story, make, category, damage) in GROUPS.items()
    ]


def train(library):
    numbers = library.store.reports.numbers()
    reports = [library.store.reports[number] for number in numbers]
    cases = list(map(Case, reports, library.store.encodings.of(numbers)))
    GraphModel.fit(cases).save(library.folder / "hypergraph.safetensors")


def query(photos=(), text="", facts=None, like="", without=()):
    return Query.parse(photos, text, facts or {}, like, without, {}, "fused", 10)
