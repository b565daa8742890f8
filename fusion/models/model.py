"""Everything that was fitted, in one safetensors file."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from fusion.methods.rrf import Layout, RRFNet
from fusion.models.closeness import Closeness
from fusion.models.fused import Fusion, Probe, Side
from fusion.models.keywords import Keywords
from fusion.models.profiles import Profiles
from fusion.models.ranking import Comparison, Weights, compare, score
from fusion.models.shelf import Shelf
from fusion.models.space import Space, Whitening
from fusion.reports.arrays import Floats
from fusion.reports.assets import ASSETS
from fusion.store.files import digest
from fusion.store.weights import load_weights, save_weights

SHIPPED_WEIGHTS = ASSETS / "weights.safetensors"
"""For the default encoder."""

_UNTRAINED: dict[Side, Weights] = {
    "photo": {"plain passages": 50, "plain facts": 25, "title": 20, "photo": 150},
    "text": {"passages": 10, "best passage": 10, "photo": 30, "words": 0.4},
}
_LIKENESS_FLOORS = {False: {"photo": 0.7, "text": 0.0}, True: {"photo": 0.1, "text": 0.0}}
"""By whether photos are whitened: unwhitened, any two aviation photos are alike."""


@dataclass(frozen=True)
class Model:
    """How one encoder's vectors are fused and ranked."""

    fusion: Fusion
    weights: Mapping[Side, Weights]
    closeness: Closeness = field(default_factory=Closeness)
    version: str = "untrained"
    """Names the file that it was loaded from, for whatever is derived with it."""

    @classmethod
    def untrained(cls, width: int) -> Self:
        """What any encoder gets until `fusion train` does better. Its weights were set by eye."""
        return cls(Fusion(Space.plain(width)), _UNTRAINED)

    def compare(self, probe: Probe, shelf: Shelf, profiles: Profiles) -> Comparison:
        """The signals between a probe and some reports."""
        space = self.fusion.space
        floor = _LIKENESS_FLOORS[bool(space.photo.mean.any())][probe.side]
        return compare(probe, shelf, profiles, space, floor)

    def appeals(self, shelf: Shelf, profiles: Profiles) -> Floats:
        """What each report scores against the average photo: a part of its score against any."""
        mean = self.fusion.space.photo.mean[None]
        none = np.zeros(mean.shape, np.float32)
        no_lsn = np.zeros((1, profiles.fused.shape[1] - mean.size), np.float32)
        average = Probe("photo", mean, none, none, none, none, no_lsn)
        signals = self.compare(average, shelf, profiles).signals
        return np.asarray(score(signals, self.weights["photo"])[0])

    def save(self, path: Path) -> None:
        """Whitening matrices are kept in half precision, like the vectors that they apply to."""
        space, rrf, keywords = self.fusion.space, self.fusion.rrf, self.fusion.keywords
        parts: dict[str, Mapping[str, Any]] = {
            side: {"mean": whitening.mean, "matrix": whitening.matrix.astype(np.float16)}
            for side, whitening in {"text": space.text, "photo": space.photo}.items()
        }
        parts["rrf"] = {k: v.numpy() for k, v in rrf.state_dict().items()} if rrf else {}
        parts["keywords"] = keywords.state() if keywords else {}
        settings = {
            "weights": self.weights,
            "closeness": asdict(self.closeness),
            "layout": asdict(rrf.text.layout) if rrf else None,
        }
        arrays = {f"{part}/{name}": array for part in parts for name, array in parts[part].items()}
        save_weights(path, arrays, "settings", settings)

    @classmethod
    def load(cls, path: Path) -> Self:
        """The model that `save` wrote."""
        parts: dict[str, dict[str, Any]] = {}
        arrays, settings = load_weights(path, "settings")
        for key, array in arrays.items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = array
        sides = (parts["text"], parts["photo"])
        space = Space(
            *(Whitening(side["mean"], side["matrix"].astype(np.float32)) for side in sides)
        )
        rrf = None
        if settings["layout"]:
            rrf = RRFNet(Layout(**settings["layout"]), Layout(**settings["layout"]))
            rrf.load_state_dict({name: torch.from_numpy(v) for name, v in parts["rrf"].items()})
        keywords = Keywords.from_state(parts["keywords"]) if "keywords" in parts else None
        closeness = Closeness(**settings["closeness"])
        return cls(Fusion(space, rrf, keywords), settings["weights"], closeness, digest(path))
