"""One occurrence, as every reader gives it and the library keeps it."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

MODEL_WRITTEN = "Model-written summary"
"""How `Report.source` starts when the text is a summary that a language model wrote."""


@dataclass(frozen=True)
class Photo:
    """A picture of the occurrence, known by its file or by its vector alone."""

    file: Path | None = None
    page: int | None = None
    caption: str = ""
    source: str = ""
    """The `Report.source` of the record that brought it."""
    vector: bytes = field(default=b"", repr=False)
    """Little-endian float16, one vector for each view, for a photo without a file."""
    encoder: str = ""
    """The fingerprint of the encoder that made `vector`."""

    @property
    def content(self) -> str | bytes:
        """What tells photos apart in a library, where a file is named by its digest."""
        return self.file.stem if self.file else self.vector


@dataclass(frozen=True)
class Report:
    """An occurrence. Everything but the id may be empty."""

    id: str
    aliases: tuple[str, ...] = ()
    """Other ids of the same occurrence. Records that share an id or an alias are one report."""
    title: str = ""
    text: str = ""
    cause: str = ""
    url: str = ""
    source: str = ""
    """Where the text came from."""
    photos: tuple[Photo, ...] = ()
    facts: Mapping[str, str] = field(default_factory=dict)
    """Known facts only, in the spelling of `fusion.reports.facts`."""
    inferred: tuple[str, ...] = ()
    """The keys of the facts that were worked out, not recorded."""
    document: Path | None = None
    """The PDF that the text was read from."""
    page_starts: tuple[int, ...] = ()
    """The offset in `text` at which each page of the document starts."""

    @property
    def model_written(self) -> bool:
        """Whether the text and the cause are a model's summary of the record."""
        return self.source.startswith(MODEL_WRITTEN)

    @property
    def aircraft(self) -> dict[str, str]:
        """The make and the model, if known. A model such as "Cessna 340" says both."""
        named = {key: self.facts[key] for key in ("make", "model") if key in self.facts}
        if len(named) == 2 and named["model"].casefold().startswith(f"{named['make'].casefold()} "):
            del named["make"]
        return named

    @property
    def heading(self) -> str:
        """The title or, since agency exports have none, the aircraft and the place."""
        aircraft = " ".join(self.aircraft.values())
        described = ", ".join(filter(None, (aircraft, self.facts.get("location"))))
        return self.title or described or self.id

    @property
    def files(self) -> list[Path]:
        """Its document and its photos, as far as they have files."""
        return list(filter(None, (self.document, *(photo.file for photo in self.photos))))

    def page_at(self, offset: int) -> int | None:
        """The page, counted from 1, that holds this offset of the text."""
        return bisect_right(self.page_starts, offset) or None
