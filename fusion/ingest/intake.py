"""The check on a record's photos and document, and their way into the library's folder."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.Image import Image

from fusion.encoders.identity import DEFAULT_ENCODER, DEFAULT_WIDTH, EncoderIdentity
from fusion.encoders.photos import checked_photo_file, load_photo
from fusion.encoders.regions import VIEWS
from fusion.reports import FusionError, Photo, Problem, Report
from fusion.store import files

_DECODED_PHOTOS_KEPT = 200
_UNNAMED_SOURCE = "Own files"


class Intake:
    """Renames a record's files to their places in `folder`, and copies them there on request."""

    def __init__(self, folder: Path, encoder: EncoderIdentity) -> None:
        self.folder = folder
        self.encoder = encoder
        self._origins: dict[Path, Path] = {}
        self._decoded: dict[Path, Image] = {}

    def check(self, record: Report) -> tuple[Report | None, list[Problem]]:
        """The record without its bad photos, or nothing if they were all that it had."""
        photos, problems = [], []
        for number, photo in enumerate(record.photos, 1):
            try:
                source = photo.source or record.source or _UNNAMED_SOURCE
                photos.append(replace(self._checked(photo), source=source))
            except FusionError as error:
                name = photo.file.name if photo.file else f"photo {number}"
                problems.append(Problem(f"{record.id}, {name}", str(error)))
        if problems and not (photos or record.text or record.cause or record.facts):
            return None, problems
        try:
            document = self._place(record.document) if record.document else None
        except FusionError as error:
            document = None
            problems.append(Problem(record.id, str(error)))
        return replace(record, photos=tuple(photos), document=document), problems

    def keep(self, places: Iterable[Path]) -> None:
        """Copy in the files that a report is about to be stored with."""
        for place in places:
            if origin := self._origins.get(place):
                files.copy(origin, place)

    def open_photo(self, place: Path) -> Image:
        """A stored photo, without decoding it again if it has just been checked."""
        return self._decoded.pop(place, None) or load_photo(place)

    def _checked(self, photo: Photo) -> Photo:
        if not photo.file:
            if not photo.encoder == self.encoder.fingerprint == DEFAULT_ENCODER.fingerprint:
                raise FusionError(f"a photo without a file serves only with {DEFAULT_ENCODER.name}")
            vector = np.frombuffer(photo.vector, "<f2")
            if len(vector) != len(VIEWS) * DEFAULT_WIDTH or not np.isfinite(vector).all():
                raise FusionError("its vector is damaged")
            return photo
        place = self._place(checked_photo_file(photo.file))
        if not place.exists():
            picture = load_photo(photo.file)
            if len(self._decoded) < _DECODED_PHOTOS_KEPT:
                self._decoded[place] = picture
        return replace(photo, file=place, vector=b"", encoder="")

    def _place(self, file: Path) -> Path:
        try:
            place = self.folder / files.stored_name(file)
        except OSError as error:
            raise FusionError(f"{file.name} cannot be read: {error.strerror}") from error
        self._origins[place] = file
        return place
