"""A library in which a report's colour, make and story go together, so each foretells the rest."""

import json
from dataclasses import replace
from itertools import combinations

from fusion.models.completion import IMPUTER_FILE, REPORT_FACTS, Completer, case_of
from fusion.models.imputer import Imputer
from fusion.models.imputer.imputer import MIX, RECIPE
from fusion.models.space import Space
from fusion.models.trials import Case
from fusion.reports.modalities import MODALITIES
from tests.encoders.fake import FakeEncoder, fake_library, paint

KINDS = {
    "red": ("Piper", "Destroyed", "stall spin"),
    "blue": ("Cessna", "Substantial", "gear collapse"),
    "green": ("Bell", "Minor", "rotor strike"),
}
WIDTH = 64
WEIGHTS = {
    case_of(given): dict.fromkeys([*MODALITIES, *[REPORT_FACTS] * ("facts" in given)], 5.0)
    for count in (1, 2, 3)
    for given in combinations(MODALITIES, count)
}
_fit = Imputer.fit


def fit_quickly(cases, space, *_):
    recipe = replace(RECIPE, steps=8, teacher_steps=5, batch=32)
    return _fit(cases, space, recipe=recipe, mix=replace(MIX, rows=1500))


def cases_of(library):
    store = library.store
    numbers = store.reports.numbers()
    return list(map(Case, (store.reports[n] for n in numbers), store.encodings.of(numbers)))


def fleet(folder, *others):
    """Twelve reports of each colour, and an imputer that has learned from them alone."""
    encoder = FakeEncoder(WIDTH)
    library = fake_library(folder / "library", encoder)

    def add(name, records):
        (folder / name).write_text("".join(f"{json.dumps(one)}\n" for one in records))
        library.add(folder / name)

    add(
        "fleet.jsonl",
        (
            {
                "id": f"{colour}-{n}",
                "text": f"{colour} {story} case{'x' * n}",
                "photos": [paint(folder / f"{colour}.png", colour).name],
                "facts": {"make": make, "damage": damage},
            }
            for colour, (make, damage, story) in KINDS.items()
            for n in range(12)
        ),
    )
    imputer = fit_quickly(cases_of(library), Space.plain(WIDTH))
    Completer(imputer, WEIGHTS).save(library.folder / IMPUTER_FILE)
    if others:
        add("others.jsonl", others)
    library.store.touch()
    return library, encoder
