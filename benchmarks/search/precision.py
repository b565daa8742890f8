"""What the fast runtime costs in ranking: photo_set encoded by it, and in plain fp32."""

from benchmarks.cache import CachedEncoder
from benchmarks.cases import photo_cases
from benchmarks.data import parser
from benchmarks.folds import Unseen, unseen_models
from benchmarks.search.ranking import measure
from benchmarks.tally import print_tallies
from fusion.encoders.identity import DEFAULT_ENCODER
from fusion.encoders.runtime import Runtime, best_runtime
from fusion.models.ranking import score
from fusion.models.trials import Case, trial
from fusion.reports.arrays import Floats, Integers

_PLAIN = "fp32"


def scores(unseen: Unseen, cases: list[Case], views: Floats, owners: Integers) -> dict[str, Floats]:
    """By text and facts only."""
    model, bare = unseen.model, [case.with_photos(None) for case in cases]
    signals = trial(model, bare, model.fusion.probe_photos(views), owners).signals
    return {"Tuned": signals["plain passages"], "Default": score(signals, model.weights["photo"])}


def main() -> None:
    data = parser(__doc__).parse_args().data
    fast, plain = photo_cases(data), CachedEncoder(DEFAULT_ENCODER.folder(), Runtime())
    models = unseen_models(data, fast)
    runs = {_PLAIN: photo_cases(data, plain), str(best_runtime()): fast}
    tallies = {name: measure(models, cases, slice(None), scores) for name, cases in runs.items()}
    for method, baseline in tallies[_PLAIN].items():
        print_tallies(method, {name: rows[method] for name, rows in tallies.items()}, baseline)


if __name__ == "__main__":
    main()
