"""`fusion train`: each of a library's models is refitted, and adopted only if it wins."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fusion.models import completion_refit, spaces_fit
from fusion.models.adoption import Verdict, refit_ranking, split
from fusion.models.completion import IMPUTER_FILE
from fusion.models.hypergraph import SHIPPED, GraphModel, judge
from fusion.models.model import Model
from fusion.models.spaces import SPACE_FILES
from fusion.models.trials import Case
from fusion.reports import FusionError
from fusion.reports.progress import Progress
from fusion.search.engine import Engine, weights_file
from fusion.store.failures import writing_in
from fusion.store.store import Store


@dataclass(frozen=True)
class Trained:
    """For each model its verdict, or why it could not be refitted."""

    adopted: bool
    """Whether any new weights are in use."""
    models: dict[str, Verdict | str]

    def __str__(self) -> str:
        return "\n".join(
            f"{name.upper() if name in SPACE_FILES else name.capitalize()}: {verdict}"
            for name, verdict in self.models.items()
        )


def train(engine: Engine, progress: Progress) -> Trained:
    """A model that the library has too little for does not stop the others."""
    store = engine.store
    store.touch()  # a library that cannot be written says so before minutes are spent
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

    def shared_space(method: str) -> Verdict:
        """A space reads the fused embeddings, so it follows the ranking that is in use by now."""
        path = weights_file(store, store.weights.name)
        fusion, current = (Model.load(path) if path else index.model).fusion, engine.space(method)
        verdict, fitted = spaces_fit.refit(method, training, held_out, current, fusion, progress)
        if verdict.adopted:
            fitted.save(store.folder / SPACE_FILES[method])
        return verdict

    refits: dict[str, Callable[[], Verdict]] = {
        refit.__name__: refit for refit in (ranking, imputer, predictions)
    }
    refits |= {method: partial(shared_space, method) for method in SPACE_FILES}
    models: dict[str, Verdict | str] = {}
    for name, refit in refits.items():
        with writing_in(store.folder):
            try:
                models[name] = refit()
            except FusionError as error:
                models[name] = str(error)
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
