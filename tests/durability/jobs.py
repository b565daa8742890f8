"""An import, a training run and an index rebuild, each cut down to many small steps."""

import json
import random
import zipfile
from dataclasses import replace
from functools import partial

from fusion import Library
from fusion.encoders.loader import EncoderLoader
from fusion.ingest import batches, imports, pipeline  # noqa: F401 (imported before the fork)
from fusion.models import keywords_fit, pairs, spaces_fit
from fusion.models import training as fitting
from fusion.models.adoption import Verdict
from fusion.models.hypergraph import heads
from fusion.models.hypergraph import model as graph_model
from fusion.models.imputer.imputer import MIX, RECIPE, Imputer
from fusion.search import index
from fusion.search.graph import keeper
from tests.encoders.fake import FAKE, FakeEncoder, paint
from tests.search.fleet import KINDS

WIDTH = 32
REMOVED = "R0"
_PARTS = (  # noqa: SIM905
    "wing propeller engine fuselage rudder elevator cockpit runway tree fence ditch snow river "
    "cylinder crankshaft magneto carburetor tire strut windshield aileron flap spar tank"
).split()


def opened(folder, progress=lambda *_: None):
    """A library of the fake encoder, without the write that `fake_library` makes."""
    library = Library(folder, progress=progress)
    library.model = EncoderLoader(FAKE, FakeEncoder(WIDTH))
    return library


def record(number, edition):
    """Each edition of a report has its own text and, for every third report, its own photo."""
    colour = list(KINDS)[(number // 3 + edition) % len(KINDS)]
    make, damage, story = KINDS[colour]
    parts = ", the ".join(random.Random(f"{number} {edition}").choices(_PARTS, k=8))
    return {
        "id": f"R{number}",
        "title": f"Edition {edition}",
        "text": f"{colour} {story} mark{number}x{edition}, the {parts}",
        "photos": [f"{colour}-{number}-{edition}.png"] * (number % 3 == 0),
        "facts": {"make": make, "damage": damage},
    }


def archive(path, numbers, edition):
    """A ZIP file of these reports, which an import has to unpack somewhere."""
    records = [record(number, edition) for number in numbers]
    with zipfile.ZipFile(path, "w") as packed:
        packed.writestr("reports.jsonl", "\n".join(map(json.dumps, records)))
        for name in (name for one in records for name in one["photos"]):
            colour, number, _ = name.split("-")
            photo = paint(path.parent / "photos" / name, colour, (40 + int(number), 30 + edition))
            packed.write(photo, name)
    return path


def answers(library):
    """What a user would see of the index, the graph and every model but the spaces."""
    found = library.search(text="rotor strike wing", facts={"make": "Bell"}, top=500, wait=True)
    near = library.graph.neighbourhood("R5", k=3, hops=1)
    return {
        "scores": {match.id: match.score for match in found.results},
        "imputed": sorted(found.imputed),
        "predicted": {fact: guess["value"] for fact, guess in found.predicted.items()},
        "neighbours": {node.id for node in near.nodes},
    }


def update(folder, progress, path):
    """An import, and then a removal."""
    library = opened(folder, progress)
    outcome = add(folder, progress, path)
    library.remove(REMOVED)
    return outcome


def add(folder, progress, path):
    pipeline._REPORTS_TO_A_TRANSACTION, pipeline._SECONDS_BETWEEN_TRANSACTIONS = 6, 1e9
    batches._CHARACTERS_TO_ENCODE_AT_ONCE = 4000
    return opened(folder, progress).add(path)


def search(folder, progress):
    index._PROFILED_AT_ONCE = keeper.BATCH = 20
    return answers(opened(folder, progress))


def train(folder, progress):
    """Each refit takes only a few steps and is declared to win, so that every file is written."""
    judge = Verdict.of
    Verdict.of = lambda *ranks: replace(judge(*ranks), adopted=True)
    pairs.RECIPE = replace(pairs.RECIPE, steps=3, batch=32)
    few = replace(keywords_fit.DEFAULTS, stand_ins=500, hyperedges=2000, rounds=1)
    fitting.fit_keywords = partial(keywords_fit.fit_keywords, settings=few)
    recipe = replace(RECIPE, steps=2, teacher_steps=2, batch=32)
    Imputer.fit = partial(Imputer.fit, recipe=recipe, mix=replace(MIX, rows=300))
    graph_model.OPERATORS, heads._FOLDS, spaces_fit._MOST_EPOCHS = ["spectral"], 2, 2
    return opened(folder, progress).train()


def create(folder, progress):
    return Library(folder).info().reports
