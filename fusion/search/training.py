"""`fusion train`: each of a library's three models is refitted, and adopted only if it wins."""

import math
from dataclasses import dataclass

from fusion.models import completion_refit
from fusion.models.adoption import Verdict, refit_ranking, split
from fusion.models.completion import IMPUTER_FILE
from fusion.models.hypergraph import SHIPPED, GraphModel, judge
from fusion.models.trials import Case
from fusion.reports import FusionError
from fusion.reports.progress import Progress
from fusion.search.engine import Engine, weights_file
from fusion.store.store import Store


@dataclass(frozen=True)
class Trained:
    """For each model its verdict, or why it could not be refitted."""

    adopted: bool
    """Whether any new weights are in use."""
    models: dict[str, Verdict | str]

    def __str__(self) -> str:
        return "\n".join(f"{name.capitalize()}: {verdict}" for name, verdict in self.models.items())


def train(engine: Engine, progress: Progress) -> Trained:
    """A model that the library has too little for does not stop the others."""
    store = engine.store
    with engine.view() as view:
        if not (index := view.index):
            raise FusionError("The library has no encoded reports to train on.")
        training, held_out = split(store, index.numbers, index.profiles.photo_counts > 0)

    def ranking() -> Verdict:
        verdict, model = refit_ranking(training, held_out, index.model, progress)
        if verdict.adopted:
            model.save(store.weights)
        return verdict

    def imputer() -> Verdict:
        current = view.imagination.completer if view.imagination else None
        space = index.model.fusion.space
        verdict, completer = completion_refit.refit(training, held_out, current, space, progress)
        if verdict.adopted:
            completer.save(store.folder / IMPUTER_FILE)
        return verdict

    def predictions() -> Verdict:
        return _refit_predictions(store, training, held_out, index.model.fusion.width, progress)

    models: dict[str, Verdict | str] = {}
    for refit in (ranking, imputer, predictions):
        try:
            models[refit.__name__] = refit()
        except FusionError as error:
            models[refit.__name__] = str(error)
        store.touch()
    return Trained(any(isinstance(v, Verdict) and v.adopted for v in models.values()), models)


def _refit_predictions(
    store: Store, training: list[Case], held_out: list[Case], width: int, progress: Progress
) -> Verdict:
    """From the shipped model, never an earlier refit, which has seen the calibrating reports."""
    in_use = weights_file(store, SHIPPED.name)
    start, current = (
        GraphModel.load(path) if path else GraphModel.untrained(width)
        for path in (weights_file(store, SHIPPED.name, own=False), in_use)
    )
    model = GraphModel.fit(training, start, progress)
    wins, before, after = judge(current, model, held_out)
    if math.isnan(after):
        raise FusionError("Too few reports state their damage, injury or phase to judge by.")
    if wins:
        model.save(store.folder / SHIPPED.name)
    return Verdict(wins, len(held_out), {"facts": before}, {"facts": after}, "Log loss")
