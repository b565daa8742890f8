"""What every reader is given, and what it yields."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from fusion.reports import FusionError, Problem, Report

Records: TypeAlias = Iterator[Report | Problem]
"""A reader streams reports, with a problem in the place of whatever it had to leave out."""

MAP_THE_COLUMNS = "say which is which with a column mapping, such as text=HEADER"
"""The remedy for a table that is not understood."""

_LONGEST_PATH = 4096


@dataclass(frozen=True)
class Reading:
    """The setting of one import."""

    scratch: Path
    """A folder for extracted files, which lasts until the import ends."""
    boundary: Path | None = None
    """If set, no path that a file mentions may lead out of this folder."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The user's column mapping, from a field or fact to the header that holds it."""

    def locate(self, mentioned: str, beside: Path) -> Path:
        """The file that a path written inside the file `beside` stands for."""
        if "\0" in mentioned or len(mentioned) > _LONGEST_PATH:
            raise FusionError(f"{mentioned[:200]!r} is not a file name")
        # Path.resolve raises on a loop of links.
        path = Path(os.path.realpath(beside.parent / mentioned.replace("\\", "/")))
        if self.boundary and not path.is_relative_to(self.boundary.resolve()):
            raise FusionError(f"{mentioned} lies outside the files that were given")
        return path
