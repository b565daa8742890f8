"""The contract that all six methods keep: fit, transform, measure, save and load."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from fusion.methods.correlation.solver import Solution
from fusion.methods.correlation.views import Scaler, ViewMap, Views, checked, paired, through
from fusion.methods.hardware import best_device, falls_back, seeded
from fusion.reports.arrays import Floats, unit

State: TypeAlias = Mapping[str, NDArray[Any]]
OnEpoch: TypeAlias = Callable[[int, int], object]
"""Hears how many epochs are done, and of how many."""


@dataclass(frozen=True)
class Progress:
    """What a deep method tells its caller after each epoch."""

    done: int
    total: int
    outputs: Callable[[ArrayLike, int], Floats]
    """`outputs(rows, view)` is what that view's network makes of the rows at this moment."""


@dataclass(eq=False)
class SharedSpace(ABC):
    """Maps two or more views of the same samples into one space, the best component first.

    `scale` gives every column variance one. Without it each view is scaled as a whole, which suits
    pixels and embeddings. Fitting uses CUDA where it is present; the result lives on the CPU.
    """

    n_components: int = 2
    _: KW_ONLY
    scale: bool = True
    seed: int = 0

    _kinds: ClassVar[dict[str, type["SharedSpace"]]] = {}

    def __init_subclass__(cls) -> None:
        cls._kinds[cls.__name__] = cls

    def __post_init__(self) -> None:
        self._fitted: _Fitted | None = None

    @falls_back
    def fit(self, views: Views, *, progress: Callable[[Progress], object] | None = None) -> Self:
        """If this fails, or `progress` raises, an earlier fit stays as it was."""
        arrays = paired(views)
        shapes, device = [rows.shape for rows in arrays], best_device()
        most = min(len(arrays[0]) - 1, *(self._features(*shape) for shape in shapes))
        if not isinstance(self.n_components, int | np.integer) or self.n_components < 1:
            raise ValueError(f"n_components is a whole number from 1, not {self.n_components!r}.")
        if self.n_components > most:
            raise ValueError(f"Shapes {shapes} allow {most} components, not {self.n_components}.")
        scalers = [Scaler.of(rows, self.scale) for rows in arrays]
        if constant := [view for view, s in enumerate(scalers) if s.spread.isinf().all()]:
            raise ValueError(f"View {constant[0]} is the same in every row: nothing can correlate.")

        def outputs(rows: ArrayLike, view: int) -> Floats:
            scaled = scalers[view](checked(rows, view)).to(device)
            return through(fronts[view], scaled).cpu().numpy()

        def on_epoch(done: int, total: int) -> None:
            if progress:
                progress(Progress(done, total, outputs))

        scaled = [scaler(rows).to(device) for scaler, rows in zip(scalers, arrays, strict=True)]
        with seeded(self.seed):
            fronts = [self._front(*shape).to(device) for shape in shapes]
            found = self._solve(scaled, fronts, on_epoch)
        maps = map(ViewMap, scalers, fronts, found.means, found.weights)
        self._fitted = _Fitted(list(maps), found.spectrum, shapes).cpu()
        return self

    def transform(self, views: Views) -> list[Floats]:
        """Every view as (rows, n_components). Their rows need not be pairs."""
        if len(views) != len(self.widths):
            raise ValueError(
                f"The model was fitted on {len(self.widths)} views, not {len(views)}. "
                "transform_view(rows, view) takes one alone."
            )
        return [self.transform_view(rows, view) for view, rows in enumerate(views)]

    def transform_view(self, rows: ArrayLike, view: int) -> Floats:
        """One view alone, by its place in the list that was fitted."""
        if view not in range(len(self.widths)):
            raise ValueError(f"The views are numbered 0 to {len(self.widths) - 1}, not {view}.")
        rows = checked(rows, view)
        if rows.shape[1] != (width := self.widths[view]):
            raise ValueError(f"View {view} was fitted with {width} features, not {rows.shape[1]}.")
        points: Floats = self._model.maps[view](rows).numpy()
        return points

    def fit_transform(self, views: Views) -> list[Floats]:
        return self.fit(views).transform(views)

    def correlations(self, views: Views) -> Floats:
        """Pearson's r as (view, view, component). Give rows that `fit` has not seen."""
        points = np.stack(self.transform(paired(views))).mT
        centred = unit(points - points.mean(axis=2, keepdims=True, dtype=np.float64))
        return np.asarray(np.einsum("icn,jcn->ijc", centred, centred).clip(-1, 1))

    def score(self, views: Views) -> float:
        """The mean of `correlations` over the components and the pairs of views."""
        return float(self.correlations(views)[np.triu_indices(len(views), 1)].mean())

    @property
    def widths(self) -> list[int]:
        """How many features each view has."""
        return [width for _, width in self._model.shapes]

    @property
    def spectrum(self) -> Floats:
        """What each component adds to the objective on the training rows, largest first."""
        return self._model.spectrum.numpy().copy()

    def state(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """The whole model as arrays, its settings too. A prefix lets it share a file."""
        settings = {field.name: getattr(self, field.name) for field in fields(self) if field.init}
        about = {"method": type(self).__name__, "settings": settings, "shapes": self._model.shapes}
        text = json.dumps(about, default=lambda value: value.tolist())
        arrays = {name: tensor.numpy() for name, tensor in self._model.state_dict().items()}
        arrays["about"] = np.frombuffer(text.encode(), np.uint8)
        return {prefix + name: array.copy() for name, array in arrays.items()}

    @classmethod
    def from_state(cls, state: State, prefix: str = "") -> Self:
        """`SharedSpace.from_state` restores any method, and a method's own only its kind."""
        own = {
            n.removeprefix(prefix): torch.tensor(state[n]) for n in state if n.startswith(prefix)
        }
        try:
            about = json.loads(own.pop("about").numpy().tobytes())
            settings = about["settings"]
            settings |= {name: tuple(v) for name, v in settings.items() if isinstance(v, list)}
            model = cls._kinds[about["method"]](**settings)
            model._fitted = model._blank(about["shapes"])
            model._fitted.load_state_dict(own)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"These arrays are not a saved {cls.__name__}: {error!r}") from error
        if not isinstance(model, cls):
            raise ValueError(f"These arrays are a saved {about['method']}, not a {cls.__name__}.")
        return model

    def save(self, path: str | Path) -> None:
        """As one safetensors file."""
        save_file(self.state(), path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls.from_state(load_file(path))
        except SafetensorError as error:
            raise ValueError(f"{path} is not a safetensors file: {error}") from error

    def _features(self, samples: int, width: int) -> int:
        """How many numbers the front makes of a row."""
        return width

    def _front(self, samples: int, width: int) -> nn.Module:
        """The untrained non-linear part of a view's map."""
        return nn.Identity()

    @abstractmethod
    def _solve(self, views: list[Tensor], fronts: list[nn.Module], on_epoch: OnEpoch) -> Solution:
        """Train the fronts in place on the scaled views, and find the weights that follow them."""

    def _blank(self, shapes: Sequence[tuple[int, ...]]) -> "_Fitted":
        maps = []
        with seeded(self.seed):
            for shape in shapes:
                mean = torch.zeros(self._features(*shape))
                weights = torch.zeros(len(mean), self.n_components)
                maps.append(ViewMap(Scaler(shape[1]), self._front(*shape), mean, weights))
        return _Fitted(maps, torch.zeros(self.n_components), shapes)

    @property
    def _model(self) -> "_Fitted":
        if self._fitted is None:
            raise ValueError(f"This {type(self).__name__} is not fitted yet: call fit([X, Y]).")
        return self._fitted


class _Fitted(nn.Module):
    spectrum: Tensor

    def __init__(
        self, maps: list[ViewMap], spectrum: Tensor, shapes: Sequence[tuple[int, ...]]
    ) -> None:
        super().__init__()
        self.maps, self.shapes = nn.ModuleList(maps), shapes
        self.register_buffer("spectrum", spectrum)
