"""Fit the shipped DPLSC and CCA spaces to 18,000 NTSB narratives and photo_set.

Run recipes.weights first. The shipped spaces have seen every real photo, so the agreements that
they carry are the means over the fold models', each measured on reports that it has not seen.
"""

from dataclasses import replace

import numpy as np

from benchmarks.cases import FITTED, archive_cases, photo_cases
from benchmarks.data import parser
from benchmarks.dplsc.spaces import with_spaces
from benchmarks.folds import unseen_models
from fusion.models.model import SHIPPED_WEIGHTS, Model
from fusion.models.spaces import SPACE_FILES, Agreement
from fusion.models.spaces_fit import Modalities, fit
from fusion.reports.assets import ASSETS


def main() -> None:
    data = parser(__doc__).parse_args().data
    pictured, archive = photo_cases(data), archive_cases(data)
    models = with_spaces(data, pictured, unseen_models(data, pictured))
    training = Modalities.of(archive[:FITTED] + pictured, Model.load(SHIPPED_WEIGHTS).fusion)
    with_photos = sum(bool(case.report.photos) for case in pictured)
    for method, name in SPACE_FILES.items():
        agreements = []
        for folds in zip(*(unseen.spaces[method].agreements for unseen in models), strict=True):
            pair, mean = folds[0].pair, np.mean([fold.correlations for fold in folds], axis=0)
            reports = with_photos if "photo" in pair else len(archive[FITTED:] + pictured)
            agreements.append(Agreement(pair, mean, reports, len(folds)))
            print(
                method, *pair, reports, f"first ten {mean[:10].mean():.2f}, all {mean.mean():.2f}"
            )
        replace(fit(method, training), agreements=tuple(agreements)).save(ASSETS / name)


if __name__ == "__main__":
    main()
