"""The query's photos."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fusion.reports import FusionError
from fusion.search.query import MAX_PHOTOS
from fusion.ui import examples, pictures
from fusion.ui.markup import render


@dataclass(frozen=True)
class Shown:
    """A file, which is searched for as it came, and its preview."""

    path: Path
    label: str
    preview: str


@dataclass(frozen=True)
class Tray:
    """A visitor's own photos, or one example drawing."""

    photos: tuple[Shown, ...] = ()
    is_example: bool = False
    unchosen: bool = False
    """Whether it is the example that the page opened with, which gives way to typed words too."""
    refusals: tuple[str, ...] = ()

    @classmethod
    def example(cls, name: str, unchosen: bool = False) -> Self:
        """A tray with this drawing."""
        shown = Shown(examples.FOLDER / name, examples.EXAMPLES[name], f"examples/{name}")
        return cls((shown,), is_example=True, unchosen=unchosen)

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files."""
        return tuple(photo.path for photo in self.photos)

    def adding(self, paths: list[Path]) -> "Tray":
        """With those of the files that are photos. They take the place of an example."""
        photos, refusals = [] if self.is_example else list(self.photos), []
        for path in paths:
            if len(photos) == MAX_PHOTOS:
                refusals.append(f"A search takes at most {MAX_PHOTOS} photos.")
                break
            try:
                preview = pictures.data_url(pictures.jpeg(pictures.preview(path)))
                photos.append(Shown(path, path.name, preview))
            except FusionError as error:
                refusals.append(f"{path.name}: {error}.")
        return Tray(tuple(photos), refusals=tuple(refusals))

    def removing(self, position: int) -> "Tray":
        """Without this photo."""
        return Tray(self.photos[:position] + self.photos[position + 1 :])

    def html(self) -> str:
        """The previews."""
        return render("tray", tray=self)
