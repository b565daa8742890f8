"""The check on a record's photos and document, and their way into the library's folder."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class Checked:
    """A record whose files are named by their places in the library."""

    report: Report
    whole: bool
    """Whether none of its files had to be left out."""
    origins: Mapping[Path, Path]
    """The file that belongs in each place."""

    def keep(self, places: Iterable[Path]) -> None:
        """Copy in the files that a report is about to be stored with."""
        for place in places:
            if origin := self.origins.get(place):
                files.copy(origin, place)


class Intake:
    """Checks records for the library whose files lie in `folder`."""

    def __init__(self, folder: Path, encoder: EncoderIdentity) -> None:
        self.folder = folder
        self.encoder = encoder
        self.vouched: Mapping[Path, Path] = {}
        """The next record's `sound_photos`, if another machine has looked at them."""
        self._decoded: dict[Path, Image] = {}

    def check(self, record: Report) -> tuple[Checked | None, list[Problem]]:
        """The record without its bad photos, or nothing if they were all that it had."""
        photos, problems, origins = [], [], {}
        for number, photo in enumerate(record.photos, 1):
            try:
                if photo.file:
                    place = self.vouched.get(photo.file) or self._examine(photo.file)
                    origins[place] = photo.file
                    photo = replace(photo, file=place, vector=b"", encoder="")
                else:
                    self._check_vector(photo)
                source = photo.source or record.source or _UNNAMED_SOURCE
                photos.append(replace(photo, source=source))
            except FusionError as error:
                name = photo.file.name if photo.file else f"photo {number}"
                problems.append(Problem(f"{record.id}, {name}", str(error)))
        if problems and not (photos or record.text or record.cause or record.facts):
            return None, problems
        document = None
        if record.document:
            try:
                document = _place(record.document, self.folder)
                origins[document] = record.document
            except FusionError as error:
                problems.append(Problem(record.id, str(error)))
        report = replace(record, photos=tuple(photos), document=document)
        return Checked(report, not problems, origins), problems

    def open_photo(self, place: Path) -> Image:
        """A stored photo, without decoding it again if it has just been checked."""
        return self._decoded.pop(place, None) or load_photo(place)

    def _check_vector(self, photo: Photo) -> None:
        if not photo.encoder == self.encoder.fingerprint == DEFAULT_ENCODER.fingerprint:
            raise FusionError(f"a photo without a file serves only with {DEFAULT_ENCODER.name}")
        vector = np.frombuffer(photo.vector, "<f2")
        if len(vector) != len(VIEWS) * DEFAULT_WIDTH or not np.isfinite(vector).all():
            raise FusionError("its vector is damaged")

    def _examine(self, file: Path) -> Path:
        place, picture = _examined(file, self.folder)
        if picture and len(self._decoded) < _DECODED_PHOTOS_KEPT:
            self._decoded[place] = picture
        return place


def sound_photos(photos: Iterable[Photo], folder: Path) -> dict[Path, Path]:
    """The place in `folder` of each photo that can be decoded: the slow part of the check."""
    places = {}
    for file in filter(None, (photo.file for photo in photos)):
        with suppress(FusionError):
            places[file], _ = _examined(file, folder)
    return places


def _examined(file: Path, folder: Path) -> tuple[Path, Image | None]:
    """A photo's place, and its picture unless the library has it already."""
    place = _place(checked_photo_file(file), folder)
    return place, None if place.exists() else load_photo(file)


def _place(file: Path, folder: Path) -> Path:
    try:
        return folder / files.stored_name(file)
    except OSError as error:
        raise FusionError(f"{file.name} cannot be read: {error.strerror}") from error
