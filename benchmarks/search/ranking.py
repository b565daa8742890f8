"""A photo finds its own report among photo_set's 79: the baselines, the default and its parts."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.cases import photo_cases
from benchmarks.data import parser
from benchmarks.dplsc.spaces import signals_of, with_dplsc_weighed, with_spaces
from benchmarks.folds import Unseen, unseen_models
from benchmarks.search.baselines import nearest_photo, truncated_clip, untrained_best
from benchmarks.tables import print_rows
from benchmarks.tally import Tally, print_tallies
from fusion.models.fused import Fusion
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.models.profiles import Profiles
from fusion.models.ranking import fused_query, score
from fusion.models.training import fit_photo_weights
from fusion.models.trials import Case, photos_of, trial
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.assets import ASSETS
from fusion.reports.encoding import Kind

DEFAULT, UNTRAINED = "**Fused default**", "Untrained best"
_METHODS = {
    "fused": DEFAULT,
    "encoder": "Tuned",
    "rrf": "RRF alone",
    "lsn": "LSN alone",
    "dplsc": "DPLSC alone",
    "cca": "CCA alone",
}
_WITH_DPLSC = "Default with DPLSC"
_PARTS = {
    "RRF": ["rrf"],
    "LSN": ["lsn"],
    "RRF and LSN": ["rrf", "lsn"],
    "passages": ["plain passages", "passages", "best passage"],
    "facts and title prompts": ["plain facts", "facts", "title"],
}


def text_only(
    unseen: Unseen, cases: list[Case], views: Floats, owners: Integers
) -> dict[str, Floats]:
    """Scores (photos, reports) by each method, in a library without photos."""
    model, weights = unseen.model, unseen.model.weights["photo"]
    bare, probe = [case.with_photos(None) for case in cases], model.fusion.probe_photos(views)
    signals = trial(model, bare, probe, owners).signals
    fused = Profiles.of(model.fusion, *zip(*bare, strict=True)).fused.astype(np.float32)
    queries = [fused_query(model.fusion.probe_photos(photo[None]), weights) for photo in views]
    means = unit(np.array([case.encoding.vectors.mean(0, dtype=np.float32) for case in bare]))
    rows = {
        "Tuned": signals["plain passages"],
        UNTRAINED: untrained_best(replace(model, fusion=Fusion(model.fusion.space)), bare, views),
        DEFAULT: score(signals, weights),
        "Default, reports without titles": score(
            trial(model, [c.untitled() for c in bare], probe, owners).signals, weights
        ),
        "Mean of a report's plain vectors": probe.raw @ means.T,
        "FAISS stage alone": np.vstack(queries) @ fused.T,
        "RRF alone": signals["rrf"],
        "LSN alone": signals["lsn"],
        **_in_spaces(unseen, bare, views, owners),
    }
    for part, names in _PARTS.items():
        refitted = fit_photo_weights(unseen.trials, without=names)
        rows[f"Default without {part}"] = score(signals, refitted)
    return rows


def with_photos(
    unseen: Unseen, cases: list[Case], views: Floats, owners: Integers
) -> dict[str, Floats]:
    """Scores in a library that also holds each report's first, third, fifth... photo."""
    model, library = unseen.model, [case.with_photos(2) for case in cases]
    signals = trial(model, library, model.fusion.probe_photos(views), owners).signals
    without = fit_photo_weights(unseen.trials, without=("rrf", "lsn"))
    return {
        "Nearest photo": nearest_photo(library, views),
        "Nearest whitened photo": signals["photo"],
        DEFAULT: score(signals, model.weights["photo"]),
        **_in_spaces(unseen, library, views, owners),
        "Default without RRF and LSN": score(signals, without),
        "Default, if the right report has no photo": score(
            signals | {"photo": signals["photo"] * (owners[:, None] != np.arange(len(cases)))},
            model.weights["photo"],
        ),
        "Default, if no report has one": score(signals, {**model.weights["photo"], "photo": 0}),
    }


def _in_spaces(
    unseen: Unseen, library: list[Case], views: Floats, owners: Integers
) -> dict[str, Floats]:
    signals = signals_of(unseen, library, views, owners)
    alone = {_METHODS[method]: signals[method] for method in unseen.spaces}
    return alone | {_WITH_DPLSC: score(signals, unseen.with_dplsc)}


def measure(
    models: list[Unseen],
    cases: list[Case],
    which: slice,
    methods: Callable[[Unseen, list[Case], Floats, Integers], dict[str, Floats]],
) -> dict[str, Tally]:
    """The places of the right reports, for these photos of each."""
    views, owners = photos_of(cases, which)
    tallies: dict[str, Tally] = defaultdict(lambda: Tally(owners))
    for unseen in models:
        asking = np.flatnonzero(np.isin(owners, unseen.reports))
        for name, scores in methods(unseen, cases, views[asking], owners[asking]).items():
            tallies[name].count(scores, asking, unseen.first, unseen.second)
    return tallies


def words_to_photos(models: list[Unseen], cases: list[Case]) -> None:
    """A report's title ranks all the photos. It succeeds if one of its own is among the first K."""
    views, owners = photos_of(cases)
    places: dict[str, list[int]] = defaultdict(list)
    for unseen in models:
        asking = [n for n in unseen.reports if cases[n].report.photos]
        titles = np.array([cases[n].encoding.of(Kind.TITLE)[0] for n in asking])
        words = unseen.model.fusion.probe_texts([cases[n].report.title for n in asking], titles)
        photos = unseen.model.fusion.probe_photos(views)
        rows = {
            "Plain encoder": "raw",
            "Whitened, as the default": "likeness",
            "RRF": "rrf",
            "LSN": "lsn",
        }
        for name, form in rows.items():
            order = np.argsort(-getattr(words, form) @ getattr(photos, form).T)
            places[name] += (owners[order] == np.array(asking)[:, None]).argmax(axis=1).tolist()
    recalls = {
        name: [f"{100 * np.mean(np.array(found) < k):.1f}" for k in (1, 5, 10)]
        for name, found in places.items()
    }
    print_rows("Title to photos", ["R@1", "R@5", "R@10"], recalls)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--publish", action="store_true", help="write the Methods tab's figures")
    options = arguments.parse_args()
    cases = photo_cases(options.data)
    models = with_spaces(options.data, cases, unseen_models(options.data, cases))
    models = with_dplsc_weighed(cases, models)

    clip = Tally(photos_of(cases)[1])
    clip.count_all(truncated_clip([case.report for case in cases]))
    bare = {"Truncated CLIP": clip, **measure(models, cases, slice(None), text_only)}
    print_tallies("Text and facts only", bare, bare[UNTRAINED])
    pictured = measure(models, cases, slice(1, None, 2), with_photos)
    print_tallies("With photos in the library", pictured, pictured["Nearest photo"])
    words_to_photos(models, cases)
    gain = bare[_WITH_DPLSC].mrr(bare[DEFAULT]).as_gain()
    shares = sorted(unseen.with_dplsc["dplsc"] / unseen.with_dplsc["default"] for unseen in models)
    print(
        f"\nDPLSC adds {gain} to the default's MRR, weighing {shares[0]:.1f} to {shares[-1]:.1f}."
    )
    if options.publish:
        _publish({method: bare[row] for method, row in _METHODS.items()})


def _publish(tallies: dict[str, Tally]) -> None:
    weights = Model.load(SHIPPED_WEIGHTS).weights["photo"]
    figures = {
        "caption": "Mean reciprocal rank when 359 photos each look for their own report among 79, "
        "by text and facts alone, with 95% intervals. No report was seen in training. A weight "
        "is the log odds that a cosine of 1 adds to the default's score.",
        "methods": {
            method: dict(
                zip(("mrr", "low", "high"), np.round(tally.mrr(), 3).tolist(), strict=True)
            )
            | {"weight": round(weights[method], 1) if method in weights else None}
            for method, tally in tallies.items()
        },
    }
    (ASSETS / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
