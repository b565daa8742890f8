"""Train the shipped weights on 20,000 NTSB narratives and photo_set. Run recipes.vectors first."""

from dataclasses import replace

from benchmarks.cache import default_encoder
from benchmarks.cases import archive_cases, photo_cases
from benchmarks.data import parser
from benchmarks.search.closeness import fit_photo_bar, margins_among
from benchmarks.topics import FOR_FITTING, TOPICS, UNRELATED
from fusion.cli.output import Bars
from fusion.ingest.starter import starter
from fusion.models.closeness import Closeness, fit_bar
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.models.training import fit
from fusion.models.trials import Case
from recipes.words import fit_text_weights


def main() -> None:
    data = parser(__doc__).parse_args().data
    pictured, summaries = photo_cases(data), [Case(*entry) for entry in starter()]
    model = fit(archive_cases(data) + pictured, Model.untrained(default_encoder().width), Bars())
    text_weights = fit_text_weights(model, summaries, [c for c in pictured if c.report.photos])

    related = [query for topic in TOPICS[FOR_FITTING] for query in topic.queries.values()]
    queries = map(default_encoder().encode_texts, (related, UNRELATED[FOR_FITTING]))
    text_bar = fit_bar(*(margins_among(summaries, vectors) for vectors in queries))
    closeness = Closeness(fit_photo_bar(data, pictured), text_bar)

    model = replace(model, weights={**model.weights, "text": text_weights}, closeness=closeness)
    model.save(SHIPPED_WEIGHTS)
    print(model.weights, closeness, sep="\n")


if __name__ == "__main__":
    main()
