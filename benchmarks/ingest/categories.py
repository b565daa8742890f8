"""How often a blank category can be inferred from make and model, and how often that is right.

The rules were written from the 1982-2015 archive. The held-out cases are from 2025 and 2026.
"""

import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.data import ARCHIVE, parser
from fusion.ingest.files import read_paths
from fusion.ingest.reading import Reading
from fusion.reports import Report
from fusion.reports.inference import infer_category

SETS = {
    "archive, 1982-2015": ARCHIVE,
    "held out, 2025-2026": Path("aviation", "exports", "ntsb_query_2025_2026.csv"),
}


def outcomes(path: Path) -> Counter[tuple[str, str]]:
    """The number of reports with each recorded and inferred category, "" standing for none."""
    with tempfile.TemporaryDirectory() as scratch:
        records = read_paths([path], Reading(Path(scratch)))
        facts = (record.facts for record in records if isinstance(record, Report))
        return Counter(
            (one.get("category", ""), infer_category(one.get("make", ""), one.get("model", "")))
            for one in facts
        )


def share(part: list[int], whole: list[int]) -> str:
    return f"{sum(part):,} of {sum(whole):,} ({sum(part) / max(sum(whole), 1):.1%})"


def summary(counts: Counter[tuple[str, str]]) -> dict[str, str]:
    blank = {guess: n for (coded, guess), n in counts.items() if not coded}
    known = {pair: n for pair, n in counts.items() if pair[0]}
    answered = {pair: n for pair, n in known.items() if pair[1]}
    helicopters = {guess: n for (coded, guess), n in known.items() if coded == "Helicopter"}
    return {
        "blanks filled": share([n for guess, n in blank.items() if guess], [*blank.values()]),
        "coded rows answered": share([*answered.values()], [*known.values()]),
        "answers that agree": share(
            [n for (coded, guess), n in answered.items() if coded == guess], [*answered.values()]
        ),
        "helicopters found": share([helicopters.get("Helicopter", 0)], [*helicopters.values()]),
    }


def main() -> None:
    arguments = parser(__doc__)
    data = arguments.parse_args().data
    for name, file in SETS.items():
        if not (data / file).is_file():
            arguments.error(f"{data / file} is missing")
        print(name)
        for measure, figure in summary(outcomes(data / file)).items():
            print(f"  {measure:<22}{figure}")


if __name__ == "__main__":
    main()
