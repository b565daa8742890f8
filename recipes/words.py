"""The weights of a query's words, fitted on model-written queries."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.cache import default_encoder
from benchmarks.libraries import word_scores
from benchmarks.topics import FOR_FITTING, TOPICS
from fusion.models.model import Model
from fusion.models.ranking import Trial, fit_weights
from fusion.models.trials import Case, trial


def fit_text_weights(model: Model, starter: list[Case], pictured: list[Case]) -> dict[str, float]:
    """Topics look for the starter's reports, and titles for their own reports' text and photos."""
    asked = [
        (query, place)
        for topic in TOPICS[FOR_FITTING]
        for query in topic.queries.values()
        for place, case in enumerate(starter)
        if topic.covers(case.report)
    ]
    topical = _trial(model, starter, asked)
    answers_to = {query: sum(query == other for other, _ in asked) for query, _ in asked}
    importance = np.array([1 / answers_to[query] for query, _ in asked], np.float32)

    random = np.random.default_rng(0)
    lengths = random.choice([0, 800, 3000, 10**9], len(pictured))
    untitled = [case.untitled().shortened(n) for case, n in zip(pictured, lengths, strict=True)]
    titled = _trial(model, untitled, [(c.report.title, place) for place, c in enumerate(pictured)])
    trials = [
        replace(topical, importance=importance),
        replace(titled, importance=np.full_like(titled.importance, 0.25)),
    ]
    return fit_weights(trials, list(topical.signals))


def _trial(model: Model, cases: Sequence[Case], asked: list[tuple[str, int]]) -> Trial:
    queries = [query for query, _ in asked]
    probe = model.fusion.probe_texts(queries, default_encoder().encode_texts(queries))
    dense = trial(model, cases, probe, np.array([place for _, place in asked]))
    words = word_scores(cases, queries)
    return replace(dense, signals={**dense.signals, "words": words})
