"""What imagined modalities add to reports' scores, apart from what the real ones gave."""

from collections.abc import Mapping

import numpy as np
import torch

from fusion.models.completion import REPORT_FACTS, as_fused
from fusion.reports.arrays import Floats, Halves
from fusion.search.candidates import CANDIDATES
from fusion.search.imagination import Imagination
from fusion.search.scoring import Scoring


def lifts_of(
    scoring: Scoring, imagination: Imagination, leads: Mapping[str, Floats]
) -> dict[str, Floats]:
    """For each lead, an array like `scoring.totals`. There are none if the very words were found.

    Where a query states facts, a guess speaks only of the reports that are silent on them all:
    it knows less of the others than their own facts do.
    """
    if not leads or (scoring.exact & scoring.allowed).any():
        return {}
    index, view = imagination.index, scoring.view
    fusion, encoded = index.model.fusion, view.encoded
    judged = scoring.allowed & (scoring.parts.get("facts", 0) == 0)
    dense = [
        as_fused(leads[modality], fusion) for modality in ("photo", "text") if modality in leads
    ]
    if scoring.probes:
        judged &= scoring.found
    elif dense and judged.any():
        nearest = index.fused.nearest(np.sum(dense, axis=0), CANDIDATES // 2, view.rows(judged))
        judged = np.zeros_like(judged)
        judged[encoded[nearest]] = True

    lifts = {}
    vectors: Floats | Halves
    for name, lead in leads.items():
        if name == REPORT_FACTS:
            numbers, points = imagination.uncoded
            places = view.catalogue.places(numbers)
            places, vectors = places[judged[places]], points[judged[places]]
        elif name == "facts":
            places = np.flatnonzero(judged)
            vectors = imagination.fact_points(places)
        else:
            rows = np.flatnonzero(view.rows(judged))
            places, vectors = encoded[rows], index.profiles.fused[rows, : fusion.width]
        if len(places):
            lifts[name] = np.zeros_like(scoring.totals)
            lifts[name][places] = (
                torch.from_numpy(vectors).float() @ torch.from_numpy(lead)
            ).numpy()
    if lifts and not scoring.probes:
        share = restraint(np.sum([*lifts.values()], axis=0), scoring.totals)
        return {name: share * lift for name, lift in lifts.items()}
    return lifts


def restraint(lifts: Floats, recorded: Floats) -> Floats:
    """The share of each lift to keep where facts alone are asked for. Reports are the last axis.

    A report that may agree then stays, in the same order, below the best that is known to.
    """
    best = recorded.max(axis=-1, keepdims=True)
    return np.asarray(1 / (1 + lifts.clip(min=0) / np.where(best > 0, best, np.inf)), np.float32)
