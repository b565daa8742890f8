"""The LSN paper's experiments: generating keywords, and finding a document from a part of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
from scipy.sparse import csr_array, hstack

from benchmarks.lsn.inputs import Fold
from benchmarks.tables import Estimate, print_cells
from fusion.methods.codebook import Codebook
from fusion.methods.generation_measures import best_words, context_score, ratio_of_correctness
from fusion.methods.hypernetwork import three_levels
from fusion.methods.lsn import LSN
from fusion.models.measures import middle_ranks
from fusion.models.terms import Terms
from fusion.reports.arrays import Floats, Integers, Mask, unit

TERMS, VISUAL_WORDS, WORDS_OF_A_VIEW = 500, 402, 3
ORDERS, DRAWS, COMBINATIONS = (8, 8), 20, 5
TERM_QUERIES = [(0, 1.0), (1, 0.0), (1, 0.2), (1, 1.0), (2, 0.0), (2, 1.0), (4, 0.0), (4, 1.0)]
VISUAL_QUERIES = [(4, 0.0), (0, 0.2), (1, 0.2), (4, 0.2), (0, 0.5), (4, 0.5)]
DOCUMENT_QUERIES = [(1, 0.0), (1, 0.2), (3, 0.0), (3, 0.5)]

Scorer = Callable[[list[csr_array]], list[Floats]]
Tables = dict[str, dict[tuple[str, str], list[Floats]]]
"""Table, then row and column, then a value for each photo of each fold."""


def measure(name: str, folds: Iterable[Fold]) -> None:
    """Print every table, with intervals over the texts."""
    tables, owners = _run(folds)
    for title, table in tables.items():
        digits = 1 if title.endswith("%") else 3
        cells = {
            at: Estimate.of(np.concatenate(parts), owners).give_or_take(digits)
            for at, parts in table.items()
        }
        print_cells(f"{name}: {title}", cells)


def _run(folds: Iterable[Fold]) -> tuple[Tables, Integers]:
    """The tables, and the text that each of their values belongs to."""
    tables: Tables = defaultdict(lambda: defaultdict(list))
    owners = []
    random = np.random.default_rng(0)
    for fold in folds:
        written, seen = _levels(fold)
        train = [written[fold.owners[fold.learned]], seen[fold.learned]]
        owners.append(fold.owners[~fold.learned])
        true = [written[owners[-1]].toarray() > 0, seen[~fold.learned].toarray() > 0]
        scorers = _scorers(train)
        for side, queries in enumerate((TERM_QUERIES, VISUAL_QUERIES)):
            for size in queries:
                given = _part(true, *size, random)
                hidden = (true[side] & ~given[side]).sum(axis=1)
                for name, scorer in scorers.items():
                    scores = scorer([csr_array(view) for view in given])[side]
                    words = best_words(scores, hidden, given[side])
                    cell, made = (_label(*size), name), ("terms", "visual words")[side]
                    with np.errstate(invalid="ignore"):  # NaN where the query gave every word
                        right = ratio_of_correctness(words, true[side])
                        tables[f"RC of {made}, %"][cell].append(100 * right)
                        tables[f"CS of {made}"][cell].append(context_score(words, train[side]))
        documents = _documents(fold, written, seen)
        for size in DOCUMENT_QUERIES:
            given = _part(true, *size, random)
            for name, query in _expansions(given, scorers, train).items():
                ranks = middle_ranks(query @ documents.T, fold.candidates.searchsorted(owners[-1]))
                for top in (1, 20):
                    found = tables[f"Document in the top {top}, %"]
                    found[_label(*size), name].append(100 * (ranks <= top).astype(np.float32))
    return tables, np.concatenate(owners)


def _levels(fold: Fold) -> tuple[csr_array, csr_array]:
    """Of every text's terms and every photo's visual words, by what was learned from alone."""
    texts = [fold.texts[owner] for owner in np.unique(fold.owners[fold.learned])]
    terms = Terms.fit(texts, TERMS, fold.any_noun)
    views = fold.views - fold.views[fold.learned].mean(axis=(0, 1))
    codebook = Codebook.fit(np.concatenate(views[fold.learned]), VISUAL_WORDS)
    histograms = codebook.histograms(views, WORDS_OF_A_VIEW)
    return three_levels(terms.weigh(fold.texts)), three_levels(histograms)


def _scorers(train: list[csr_array]) -> dict[str, Scorer]:
    paper = LSN(ORDERS, COMBINATIONS).fit(train, DRAWS)
    tuned = LSN(power=0, sharpness=4).restore(paper.joint, paper.widths)
    present = hstack(train).sign()
    together = (present.T @ present).toarray()
    counts, border = together.diagonal(), [train[0].shape[1]]
    given_each = together / counts.clip(1)[:, None]
    return {
        "LSN": paper.generate,
        "LSN, tuned": tuned.generate,
        "Pairwise": lambda query: np.hsplit(hstack(query) @ given_each, border),
        "Query-blind": lambda query: np.hsplit(np.tile(counts, (query[0].shape[0], 1)), border),
    }


def _part(true: list[Mask], terms: int, picture: float, random: np.random.Generator) -> list[Mask]:
    """A random query: so many of each sample's terms, and that share of its visual words."""
    sizes = [true[0].sum(axis=1).clip(max=terms), np.ceil(picture * true[1].sum(axis=1))]
    return [
        best_words(random.random(view.shape, np.float32), size, ~view)
        for view, size in zip(true, sizes, strict=True)
    ]


def _documents(fold: Fold, written: csr_array, seen: csr_array) -> Floats:
    pictured = (fold.candidates[:, None] == fold.owners) @ seen
    return unit(np.hstack([unit(written[fold.candidates].toarray()), unit(pictured)]))


def _expansions(
    given: list[Mask], scorers: dict[str, Scorer], train: list[csr_array]
) -> dict[str, Floats]:
    """The query alone, and with as many generated words as a sample has, which count as much."""
    alone = unit(np.hstack(given).astype(np.float32))
    queries = {"Query alone": alone}
    for name in ("LSN", "LSN, tuned", "Pairwise"):
        scores = scorers[name]([csr_array(view) for view in given])
        sizes = [np.full(len(alone), view.nnz // view.shape[0]) for view in train]
        words = np.hstack(list(map(best_words, scores, sizes, given)))
        queries[name] = alone + unit(np.where(words, np.hstack(scores), 0))
    return queries


def _label(terms: int, picture: float) -> str:
    return f"{terms} term{'s' * (terms != 1)}, {picture:.0%} of the picture"
