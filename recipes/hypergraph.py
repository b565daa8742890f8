"""Fit the hypergraph's projections and heads to 18,000 NTSB narratives and to photo_set."""

from benchmarks.cases import FITTED, archive_cases, photo_cases
from benchmarks.data import parser
from fusion.models.hypergraph import SHIPPED, GraphModel


def main() -> None:
    data = parser(__doc__).parse_args().data
    model = GraphModel.fit(archive_cases(data)[:FITTED] + photo_cases(data))
    model.save(SHIPPED)
    for key, head in model.heads.items():
        verdict = "shown" if head.shown else "hidden"
        print(*key, f"{head.accuracy:.1%} against {head.majority:.1%}: {verdict}")


if __name__ == "__main__":
    main()
