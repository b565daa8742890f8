"""A report's photo, a few words and a few facts look for it, less one or two of the three.

Dropping what is missing is compared with imputing it. No model here has seen the reports that it
ranks, and the weights that a report is judged with were fitted on other reports.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, cycle, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.cases import archive_cases, encoded, photo_cases
from benchmarks.data import parser
from benchmarks.folds import Unseen, unseen_models
from benchmarks.libraries import library_of, word_scores
from benchmarks.tally import Tally
from fusion.models.completion import REPORT_FACTS, case_of, direction, imagined_points
from fusion.models.imputer import MODALITIES, Given, Imputation, Imputer
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.models.profiles import Profiles
from fusion.models.ranking import Signals, Trial, Weights, fit_weights, score
from fusion.models.shelf import Shelf
from fusion.models.trials import Case, photos_of
from fusion.reports.arrays import Floats, Integers
from fusion.reports.assets import ASSETS
from fusion.reports.encoding import Kind
from fusion.search.catalogue import Catalogue
from fusion.search.lifts import restraint

CASES = {case_of(given): given for count in (1, 2, 3) for given in combinations(MODALITIES, count)}
GIVEN = "given"
"""The signal that is the whole score when nothing is imputed."""
REPORT_PHOTOS = "report photos"
"""Measured here, and not used by the search."""
_STATED = ("category", "make", "model", "damage", "injury", "phase", "weather")
_MOST_FACTS = 3
_TIMED = 21
_TIE_BREAK = 1e-4
_STANDARD_ERRORS_TO_WIN_BY = 2.0
_NO_LOSS = 0.001


class Queries(NamedTuple):
    """One for each photo."""

    owners: Integers
    views: Floats
    texts: list[str]
    vectors: Floats
    facts: list[dict[str, str]]

    def given(self, modalities: Sequence[str]) -> list[Given]:
        whole = map(Given, self.views[:, 0], self.vectors, self.facts)
        return [Given(**{name: getattr(one, name) for name in modalities}) for one in whole]


@dataclass(frozen=True)
class Round:
    """One kind of library, ranked by one model. Its trials hold only reports new to that model."""

    library: str
    unseen: Unseen
    asking: Integers
    trials: Mapping[str, Trial]

    @property
    def reports(self) -> list[int]:
        return self.unseen.first + self.unseen.second

    def scores(self, case: str, weights: Weights) -> Floats:
        """As the search adds them up."""
        signals = self.trials[case].signals
        lifts = score(signals, weights)
        if case == "facts":
            lifts *= restraint(lifts, signals[GIVEN] - _TIE_BREAK)
        return signals[GIVEN] + lifts


def withhold(cases: Sequence[Case]) -> tuple[list[Case], Queries]:
    """Reports without title or last passage, and queries whose words are one of those two."""
    random = np.random.default_rng(0)
    library, sayings = [], []
    for case in cases:
        report, (pieces, vectors) = case.report, (case.encoding.pieces, case.encoding.vectors)
        said = [(report.title, case.encoding.of(Kind.TITLE)[0])] if report.title else []
        if len(rows := np.flatnonzero(pieces["kind"] == Kind.TEXT)) > 1:
            start = int(pieces["start"][rows[-1]])
            said.append((report.text[start:], vectors[rows[-1]]))
            case = case.shortened(start)
        library.append(case.untitled())
        sayings.append(said)
    views, owners = photos_of(cases)
    words = [sayings[owner][random.integers(len(sayings[owner]))] for owner in owners]
    facts = []
    for recorded in (cases[owner].report.facts for owner in owners):
        keys = random.permutation([key for key in _STATED if key in recorded]).tolist()
        facts.append({key: recorded[key] for key in keys[: random.integers(_MOST_FACTS) + 1]})
    texts, embedded = zip(*words, strict=True)
    return library, Queries(owners, views, list(texts), np.array(embedded, np.float32), facts)


def libraries(cases: list[Case], owners: Integers) -> dict[str, tuple[list[Case], Integers]]:
    """Each kind of library, with the queries that may ask it: none whose photo it holds."""
    bare, everyone = [case.with_photos(None) for case in cases], np.arange(len(owners))
    random = np.random.default_rng(0)

    def keeping(shares: Iterable[float]) -> list[Case]:
        """Encoded again, since a report's facts have a vector too."""
        reports = []
        for (report, _), share in zip(cases, shares, strict=False):
            facts = {key: value for key, value in report.facts.items() if random.random() < share}
            reports.append(replace(report, facts=facts, photos=()))
        return encoded(reports)

    odd = (everyone - np.searchsorted(owners, owners)) % 2 == 1
    return {
        "Text and facts": (bare, everyone),
        "With photos": ([case.with_photos(2) for case in cases], everyone[odd]),
        "Half of the facts unknown": (keeping(repeat(0.5)), everyone),
        "Half of the reports without facts": (keeping(cycle((0, 1))), everyone),
    }


def rounds(
    cases: list[Case], models: list[Unseen], imputer: Imputer
) -> tuple[Integers, list[Round]]:
    """The report that each query looks for, and every library's trials under every model."""
    cases, queries = withhold(cases)
    imputations = {name: imputer.impute_all(queries.given(given)) for name, given in CASES.items()}
    text_weights = Model.load(SHIPPED_WEIGHTS).weights["text"]
    photo_points, _, fact_points = imputer.codes.encode(queries.given(MODALITIES))[0]
    played = []
    for name, (library, allowed) in libraries(cases, queries.owners).items():
        literal = _literal_scores(library, queries, text_weights["words"])
        recorded = imputer.codes.facts.encode([case.report.facts for case in library])
        of_photos = photo_points @ imagined_points(imputer, library, "photo").T
        of_facts = fact_points @ imagined_points(imputer, library, "facts").T
        for unseen in models:
            model = replace(unseen.model, weights={**unseen.model.weights, "text": text_weights})
            reports = unseen.first + unseen.second
            asking = allowed[np.isin(queries.owners[allowed], reports)]
            block = np.ix_(asking, np.array(reports))
            real, dense = _vector_scores(model, [library[n] for n in reports], queries, asking)
            real |= {
                "text": real["text"] + literal["text"][block],
                "facts": literal["facts"][block],
            }
            targets = {"photo": dense, "text": dense, "facts": recorded[reports]}
            answers = np.array([reports.index(owner) for owner in queries.owners[asking]])
            importance = np.bincount(answers)[answers] ** np.float32(-0.5)
            trials = {}
            for case, given in CASES.items():
                signals = _imputed([imputations[case][n] for n in asking], given, model, targets)
                if "facts" in given:
                    signals[REPORT_FACTS] = of_facts[block] / fact_points.shape[1]
                    signals = {key: one * (real["facts"] == 0) for key, one in signals.items()}
                if "photo" in given:
                    signals[REPORT_PHOTOS] = of_photos[block] / photo_points.shape[1]
                signals[GIVEN] = sum((real[m] for m in given), literal["ties"][block])
                trials[case] = Trial(signals, answers, importance)
            played.append(Round(name, unseen, asking, trials))
    return queries.owners, played


def fit(played: Sequence[Round], case: str, report_photos: bool = False) -> dict[str, float]:
    """The likeliest weights, beside 1 for what was given.

    Reports' facts touch only the reports that have none. Any other guess must earn its place.
    """
    trials = [each.trials[case] for each in played]
    weights: dict[str, float] = {}
    for kind in ([REPORT_FACTS], MODALITIES, [REPORT_PHOTOS] if report_photos else []):
        if added := [name for name in kind if name in trials[0].signals]:
            fitted = fit_weights(trials, [GIVEN, *weights, *added])
            given = fitted.pop(GIVEN)
            tried = {name: weight / given for name, weight in fitted.items() if weight}
            if added == [REPORT_FACTS] or _is_better(played, case, tried, weights):
                weights = tried
    return weights


def _is_better(played: Sequence[Round], case: str, tried: Weights, kept: Weights) -> bool:
    """Whether they rank clearly better overall, and no worse in any kind of library."""
    by_report: dict[int, float] = defaultdict(float)
    by_library = defaultdict(list)
    for each in played:
        trial = each.trials[case]
        after, before = (
            replace(trial, signals={GIVEN: each.scores(case, weights)}).reciprocal_ranks({GIVEN: 1})
            for weights in (tried, kept)
        )
        by_library[each.library].append(np.average(after - before, weights=trial.importance))
        for answer, gain in zip(trial.answers, trial.importance * (after - before), strict=True):
            by_report[each.reports[answer]] += gain
    sums = np.array([*by_report.values()])
    is_clear = sums.mean() > _STANDARD_ERRORS_TO_WIN_BY * sums.std() / len(sums) ** 0.5
    return bool(is_clear and all(np.mean(gains) > -_NO_LOSS for gains in by_library.values()))


def unseen_rounds(
    data: Path, cases: list[Case], archive: list[Case]
) -> tuple[Integers, list[Round]]:
    """With an imputer that has learned from the archive alone."""
    models = unseen_models(data, cases)
    return rounds(cases, models, Imputer.fit(archive, models[0].model.fusion.space))


def print_table(owners: Integers, played: Sequence[Round]) -> None:
    """Mean reciprocal ranks among all the reports, as Markdown."""
    print("| Given | Library | Dropped | Imputed | Gain (95%) | With reports' photos too |")
    print("|---" * 6 + "|")
    for case in CASES:
        weights: dict[tuple[int, ...], tuple[Weights, ...]] = {}
        for reports in {tuple(each.reports) for each in played}:
            others = [each for each in played if set(reports).isdisjoint(each.reports)]
            weights[reports] = {}, fit(others, case), fit(others, case, report_photos=True)
        for library in dict.fromkeys(each.library for each in played):
            own = [each for each in played if each.library == library]
            dropped, imputed, both = (
                _tally(owners, own, case, [weights[tuple(each.reports)][way] for each in own])
                for way in range(3)
            )
            means = (f"{tally.mrr()[0]:.3f}" for tally in (dropped, imputed))
            gains = (
                "{:+.3f} ({:+.3f} to {:+.3f})".format(*t.mrr(dropped)) for t in (imputed, both)
            )
            print("|", " | ".join([case, library, *means, *gains]), "|")


def print_times(archive: list[Case]) -> None:
    """Median processor time of a search whose inputs are encoded, with the shipped weights."""
    photo, facts = ASSETS / "examples" / "helicopter-snow.png", {"phase": "Landing"}
    print("\n| Given | Dropped (ms) | Imputing adds (ms) |\n|---|---|---|")
    with library_of(archive) as library:
        for case, given in CASES.items():
            off = set(MODALITIES) - set(given)
            times = np.zeros((_TIMED, 2))
            for turn, impute in np.ndindex(times.shape):
                start = time.process_time()
                library.search(
                    photo, "rolled over in snow", facts, without=off, impute=bool(impute)
                )
                times[turn, impute] = 1000 * (time.process_time() - start)
            print(f"| {case} | {np.median(times[:, 0]):.1f} | {np.median(np.diff(times)):.1f} |")


def _tally(owners: Integers, played: list[Round], case: str, weights: Sequence[Weights]) -> Tally:
    asked = np.unique(np.concatenate([each.asking for each in played]))
    tally, size = Tally(owners[asked]), 1 + max(max(each.reports) for each in played)
    for each, fitted in zip(played, weights, strict=True):
        scores = np.full((len(each.asking), size), -np.inf, np.float32)
        scores[:, each.reports] = each.scores(case, fitted)
        tally.count(
            scores, np.searchsorted(asked, each.asking), each.unseen.first, each.unseen.second
        )
    return tally


def _literal_scores(library: list[Case], queries: Queries, weight: float) -> dict[str, Floats]:
    """Scores (queries, reports) that need no model. Ties, which facts alone leave, fall by lot."""
    catalogue = Catalogue.of({n: case.report.facts for n, case in enumerate(library)})
    facts = np.array([catalogue.agreement(stated) for stated in queries.facts])
    ties = _TIE_BREAK * np.random.default_rng(0).random(facts.shape, np.float32)
    return {"text": weight * word_scores(library, queries.texts), "facts": facts, "ties": ties}


def _imputed(
    imputations: list[Imputation], given: Sequence[str], model: Model, targets: Mapping[str, Floats]
) -> Signals:
    """A query of which the imputer reads nothing has no guesses."""
    signals: Signals = {}
    for modality in (m for m in MODALITIES if m not in given):
        directions = np.zeros((len(imputations), targets[modality].shape[1]), np.float32)
        for row, imputation in enumerate(imputations):
            if guess := imputation.guesses.get(modality):
                directions[row] = direction(modality, guess, model.fusion)
        signals[modality] = directions @ targets[modality].T
    return signals


def _vector_scores(
    model: Model, library: list[Case], queries: Queries, asking: Integers
) -> tuple[dict[str, Floats], Floats]:
    """Scores (asking, reports) of the real photos and words, and the reports' RRF parts."""
    reports, encodings = zip(*library, strict=True)
    shelf, profiles = Shelf(encodings), Profiles.of(model.fusion, reports, encodings)
    probes = (
        model.fusion.probe_photos(queries.views[asking]),
        model.fusion.probe_texts([queries.texts[n] for n in asking], queries.vectors[asking]),
    )
    scores: dict[str, Floats] = {
        probe.side: score(model.compare(probe, shelf, profiles).signals, model.weights[probe.side])
        for probe in probes
    }
    return scores, profiles.fused[:, : model.fusion.width].astype(np.float32)


def main() -> None:
    data = parser(__doc__).parse_args().data
    archive = archive_cases(data)
    print_table(*unseen_rounds(data, photo_cases(data), archive))
    print_times(archive)


if __name__ == "__main__":
    main()
