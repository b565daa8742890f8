"""The DPLSC paper's experiment: six methods on noisy MNIST, their convergence, and a race.

An interrupted run resumes where it stopped, but the race is never cached. It needs the `dev` extra.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import partial
from inspect import getfile
from pathlib import Path
from time import process_time
from typing import Any

import torch
from matplotlib.figure import Figure

from benchmarks.cache import CACHE
from benchmarks.data import parser
from benchmarks.dplsc.digits import Digits, load
from benchmarks.tables import print_rows
from fusion.methods import (
    CCA,
    DPLSC,
    PLSC,
    DeepCCA,
    GraphMCCA,
    KernelCCA,
    SharedSpace,
    correlation,
    schedule,
)
from fusion.methods.correlation import Progress
from fusion.methods.correlation.deep import DeepSpace
from fusion.plots.palette import LIGHT
from fusion.reports.arrays import Floats
from fusion.store.drafts import replacing

DIMENSIONS = (10, 20, 30, 40, 50)
WATCHED = (10, 50)
"""The dimensions at which convergence is followed."""
NETWORKS: dict[str, Any] = {
    "scale": False,
    "axes": 64,
    "hidden": (512, 512, 256),
    "epochs": 30,
    "batch_size": 512,
    "learning_rate": 0.01,
    "weight_decay": 0.4,
    "noise": 0.25,
}
METHODS: dict[str, SharedSpace] = {
    "CCA": CCA(scale=False),
    "PLSC": PLSC(scale=False),
    "Kernel CCA": KernelCCA(scale=False, landmarks=2048),
    "Graph MCCA": GraphMCCA(scale=False, smoothness=0.3),
    "Deep CCA": DeepCCA(**NETWORKS),
    "Deep CCA, ridge 10": DeepCCA(**NETWORKS, ridge=10),
    "DPLSC": DPLSC(**NETWORKS, decorrelation=0.05),
    "DPLSC, the paper's form": DPLSC(**NETWORKS, decorrelation=0),
}
CURVES = {
    "DPLSC": ("#b3362f", "-"),
    "Deep CCA": (LIGHT["ink"], "-"),
    "Deep CCA, ridge 10": (LIGHT["ink"], ":"),
    "DPLSC, the paper's form": ("#b3362f", ":"),
}


@dataclass(frozen=True)
class Outcome:
    """One fit. The accuracies and correlations are keyed by the number of dimensions."""

    seconds: float
    validation: dict[str, float]
    test: dict[str, float]
    correlation: dict[str, float]
    curve: list[float]
    """The correlation on validation after each epoch."""


def measure(model: SharedSpace, digits: Digits) -> Outcome:
    """A closed form's first components are those of a smaller fit, so one fit serves all sizes."""
    curve, watching = [], [0.0]

    def watch(progress: Progress) -> None:
        start = process_time()
        curve.append(digits.correlation(progress.outputs, digits.validation))
        watching[0] += process_time() - start

    start = process_time()
    model.fit(digits.train.views, progress=watch if model.n_components in WATCHED else None)
    outcome = Outcome(process_time() - start - watching[0], {}, {}, {}, curve)
    for size in [model.n_components] if isinstance(model, DeepSpace) else DIMENSIONS:
        encode, key = partial(_first, model, size), str(size)
        accuracies = digits.accuracy(encode, digits.validation, digits.test)
        outcome.validation[key], outcome.test[key] = accuracies
        outcome.correlation[key] = digits.correlation(encode, digits.test)
    return outcome


def remembered(model: SharedSpace, size: int, digits: Digits) -> Outcome:
    """Measured again only when the settings, the data or the methods' code have changed."""
    model = replace(model, n_components=size if isinstance(model, DeepSpace) else max(DIMENSIONS))
    sources = [Path(getfile(Digits)), Path(schedule.__file__)]
    sources += Path(correlation.__file__).parent.glob("*.py")
    digest = hashlib.sha256(repr(model).encode() + digits.test.views[0][:100].tobytes())
    digest.update(b"".join(file.read_bytes() for file in sorted(sources)))
    kept = CACHE / "noisy-mnist" / f"{digest.hexdigest()[:16]}.json"
    if not kept.exists():
        with replacing(kept) as draft:
            draft.write_text(json.dumps(asdict(measure(model, digits))))
    return Outcome(**json.loads(kept.read_text()))


def draw(outcomes: dict[str, dict[int, Outcome]], picture: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    panels = figure.subplots(1, len(WATCHED), sharey=True)
    for panel, size in zip(panels, WATCHED, strict=True):
        for name, (colour, style) in CURVES.items():
            curve = outcomes[name][size].curve
            panel.plot(range(1, len(curve) + 1), curve, style, color=colour, label=name)
        panel.set(title=f"{size} dimensions", xlabel="Epoch")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Sum of held-out correlations")
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(picture, dpi=100)


def compare(digits: Digits, picture: Path) -> None:
    outcomes = {
        name: {size: remembered(model, size, digits) for size in DIMENSIONS}
        for name, model in METHODS.items()
    }
    accuracies, correlations = {}, {}
    for name, runs in outcomes.items():
        sized = [(str(size), run) for size, run in runs.items()]
        cells = [f"{run.test[size]:.2f} ({run.validation[size]:.1f})" for size, run in sized]
        accuracies[name] = [*cells, f"{runs[max(DIMENSIONS)].seconds:.0f}"]
        correlations[name] = [f"{run.correlation[size]:.2f}" for size, run in sized]
    print_rows("Test accuracy (validation)", [*DIMENSIONS, "Seconds to fit 50"], accuracies)
    print_rows("Sum of test correlations", DIMENSIONS, correlations)
    draw(outcomes, picture)
    print(f"\nThe convergence curves are in {picture}.")


def _first(model: SharedSpace, size: int, rows: Floats, view: int) -> Floats:
    return model.transform_view(rows, view)[:, :size]


def main() -> None:
    parts = ["compare", "race"]
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments.add_argument("--picture", type=Path, default=CACHE / "noisy-mnist.png")
    arguments.add_argument("--seeds", type=int, default=3, help="of the race")
    options = arguments.parse_args()
    digits = load(options.data)
    if "compare" in options.parts:
        compare(digits, options.picture)
    if "race" in options.parts:
        from benchmarks.dplsc.race import race

        print(f"\nProcessor time, with {torch.get_num_threads()} thread(s).")
        columns = ["Epochs", "Seconds", "Validation", "Test"]
        print_rows("To 97%, seed by seed", columns, race(digits, options.seeds))


if __name__ == "__main__":
    main()
