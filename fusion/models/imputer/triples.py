"""Photo, text and facts of one report, to learn from. Most need a stand-in for the photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fusion.methods.emmr import UNLABELLED, Samples
from fusion.models.imputer.codes import Codes, Given, as_points
from fusion.models.imputer.facts import KEYS
from fusion.models.space import product
from fusion.models.trials import Case
from fusion.reports.arrays import Floats, Integers, unit
from fusion.reports.encoding import Kind


@dataclass(frozen=True)
class Mix:
    """What the triples are made of."""

    rows: int = 24_000
    real: float = 0.05
    """The share of rows kept for reports with photos, if there are some dozens of those."""
    prompt: float = 1.0
    """The weight of the facts prompt in a stand-in, beside 1 for a passage."""
    noise: float = 0.8
    """The weight of noise in it: much of what a photo shows, its report does not say."""
    short: float = 0.4
    """The share of rows whose text is one passage, as a typed query is."""
    sparse: float = 0.5
    """The share of rows that give only some of their facts."""


def triples(
    cases: Sequence[Case],
    codes: Codes,
    damages: Sequence[str],
    mix: Mix,
    random: np.random.Generator,
) -> Samples:
    """Reports drawn at random, each as a query might give it, and as it is in full."""
    given = [Given.of(case) for case in cases]
    (_, texts, facts), present = codes.encode(given)
    owners = _draw(cases, mix, random)

    passages = _Pieces(
        [case.encoding.of(Kind.TITLE, Kind.CAUSE, Kind.TEXT, Kind.CAPTION) for case in cases]
    )
    directions = codes.text.directions(passages.rows)
    visible = product(passages.rows, codes.photo.centre[:, None])[:, 0]
    one, other = passages.draw(owners, random), passages.draw(owners, random)
    seen = directions[np.where(visible[one] >= visible[other], one, other)]
    prompts = codes.text.directions(np.concatenate([c.encoding.of(Kind.FACTS) for c in cases]))
    photos = _stand_ins(seen, prompts[owners], mix, random)

    if (real := present[owners, 0]).any():
        albums = _Pieces([case.encoding.of(Kind.PHOTO) for case in cases])
        shown = codes.photo.directions(albums.rows)[albums.draw(owners[real], random)]
        photos[real] = as_points(shown)

    short = random.random((mix.rows, 1)) < mix.short
    typed = np.where(short, as_points(directions[passages.draw(owners, random)]), texts[owners])
    stated = facts[owners] * _some_facts(mix, random)[:, codes.facts.key_of]
    numbers = {damage: number for number, damage in enumerate(damages)}
    labels = np.array([numbers.get(c.report.facts.get("damage", ""), UNLABELLED) for c in cases])
    return Samples([photos, typed, stated], labels[owners], [photos, texts[owners], facts[owners]])


class _Pieces:
    """Each report's rows in one array."""

    def __init__(self, groups: Sequence[Floats]) -> None:
        self.rows = np.concatenate(groups)
        self.counts = np.array([len(group) for group in groups])

    def draw(self, owners: Integers, random: np.random.Generator) -> Integers:
        """One row of each owner."""
        starts = self.counts.cumsum() - self.counts
        return np.asarray(starts[owners] + random.integers(self.counts[owners]))


def _draw(cases: Sequence[Case], mix: Mix, random: np.random.Generator) -> Integers:
    """A report with n photos counts as the root of n, so that a few albums cannot decide."""
    albums = np.sqrt([len(case.encoding.photos) for case in cases])
    chances = (1 - mix.real) / len(cases) + mix.real * albums / max(albums.sum(), 50)
    return random.choice(len(cases), mix.rows, p=chances / chances.sum())


def _stand_ins(passages: Floats, prompts: Floats, mix: Mix, random: np.random.Generator) -> Floats:
    """Text vectors with what such texts share taken out, as it is from photos, under noise."""
    passages, prompts = (unit(rows - rows.mean(0)) for rows in (passages, prompts))
    noise = unit(random.standard_normal(passages.shape, np.float32))
    return as_points(unit(passages + mix.prompt * prompts) + mix.noise * noise)


def _some_facts(mix: Mix, random: np.random.Generator) -> Floats:
    """Which keys each row gives: all, or any number of them from one up."""
    places = random.random((mix.rows, len(KEYS))).argsort(axis=1)
    counts = random.geometric(0.35, (mix.rows, 1))
    return np.asarray((places < counts) | (random.random((mix.rows, 1)) >= mix.sparse), np.float32)
