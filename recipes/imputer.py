"""Train the shipped imputer, and weigh what it imagines. Run recipes.weights first."""

from benchmarks.cases import archive_cases, photo_cases
from benchmarks.data import parser
from benchmarks.emmr.rounds import CASES, unseen_rounds
from benchmarks.emmr.search import print_gains
from benchmarks.emmr.weighing import fit
from fusion.cli.output import Bars
from fusion.models.completion import IMPUTER_FILE, Completer
from fusion.models.imputer import Imputer
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.reports.assets import ASSETS


def main() -> None:
    data = parser(__doc__).parse_args().data
    pictured, archive = photo_cases(data), archive_cases(data)
    owners, played = unseen_rounds(data, pictured, archive)
    print_gains(owners, played)
    weights = {case: fit(played, case) for case in CASES}
    imputer = Imputer.fit(archive + pictured, Model.load(SHIPPED_WEIGHTS).fusion.space, Bars())
    Completer(imputer, weights).save(ASSETS / IMPUTER_FILE)
    print(weights)


if __name__ == "__main__":
    main()
