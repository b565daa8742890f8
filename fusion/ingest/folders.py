"""Loose texts and photos: which of them belong to one occurrence, and the report that they make."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fusion.ingest import limits
from fusion.ingest.identity import with_digest
from fusion.ingest.ntsb import NTSB_NUMBER
from fusion.ingest.reading import Reading
from fusion.ingest.text import open_text, tidy
from fusion.reports import FusionError, Photo, Report

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic", ".heif"}
    | {".bmp", ".gif"}
)
TEXT_SUFFIXES = frozenset({".txt", ".md"})

_PHOTO_FOLDERS = frozenset({"photos", "images", "pictures", "pics", "img", "figures"})
_MOST_TEXTS_OF_ONE_OCCURRENCE = 3
_CASE_NUMBER = re.compile(r"[A-Za-z]+(?:[-_]\d+)?[-_]\d{4}[-_]\d+|[A-Za-z]+\d{4,}[A-Za-z]\w*")
_HEADING = re.compile(r"# +(.+)")
_NAME_BREAK = re.compile(r"[-_ .(]|$")


@dataclass(frozen=True)
class Bundle:
    """The files of one report."""

    path: Path
    """The folder, or the file, that gives the report its name."""
    texts: tuple[Path, ...] = ()
    photos: tuple[Path, ...] = ()


def bundles(files: Iterable[Path]) -> Iterator[Bundle]:
    """Group texts and photos by folder, a subfolder such as photos/ counting as its parent."""
    texts: dict[Path, list[Path]] = defaultdict(list)
    photos: dict[Path, list[Path]] = defaultdict(list)
    for file in sorted(files, key=lambda file: file.suffix.lower() in PHOTO_SUFFIXES):
        folder = file.parent
        if file.suffix.lower() in TEXT_SUFFIXES:
            texts[folder].append(file)
        elif folder not in texts and folder.name.lower() in _PHOTO_FOLDERS:
            photos[folder.parent].append(file)
        else:
            photos[folder].append(file)
    for folder in dict.fromkeys([*texts, *photos]):
        yield from _bundles_in(folder, texts[folder], photos[folder])


def _bundles_in(folder: Path, texts: list[Path], photos: list[Path]) -> Iterator[Bundle]:
    by_stem = {text.stem: text for text in texts}
    owned: dict[Path | None, list[Path]] = defaultdict(list)
    for photo in photos:
        stems = [photo.stem[: gap.start()] for gap in _NAME_BREAK.finditer(photo.stem)]
        owned[next((by_stem[s] for s in reversed(stems) if s in by_stem), None)].append(photo)
    none_paired = list(owned) == [None]
    if len(texts) == 1 or (none_paired and 1 < len(texts) <= _MOST_TEXTS_OF_ONE_OCCURRENCE):
        yield Bundle(folder if photos else texts[0], tuple(texts), tuple(photos))
        return
    yield from (Bundle(text, (text,), tuple(owned[text])) for text in texts)
    yield from (Bundle(photo, (), (photo,)) for photo in owned[None])


def read_bundle(bundle: Bundle, reading: Reading) -> Report:
    """The report of a photo, of a text, or of a folder of both."""
    photos = tuple(Photo(file) for file in bundle.photos)
    if not bundle.texts:
        limits.check_size(bundle.path, limits.MAX_FILE_BYTES)
        with bundle.path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        name = tidy(bundle.path.stem)
        return Report(with_digest(name, content), title=name, source="Photo", photos=photos)

    text = "\n\n".join(filter(None, map(_read_text, bundle.texts)))
    if not text and not photos:
        raise FusionError("the file is empty")
    path = bundle.path.resolve()
    if reading.boundary and path == reading.boundary.resolve():  # a temporary name
        path = bundle.texts[0]
    name = tidy(path.name if path.is_dir() else path.stem)
    heading = _HEADING.match(text)
    return Report(
        # A file that stays where it is keeps its id through edits. An upload has no such place.
        id=_id_for(name, text if reading.boundary else str(path)),
        title=heading[1] if heading else name,
        text=text,
        source="Text file",
        photos=photos,
    )


def _id_for(name: str, anchor: str) -> str:
    if NTSB_NUMBER.fullmatch(name):
        return name.upper()
    return name if _CASE_NUMBER.fullmatch(name) else with_digest(name, anchor)


def _read_text(path: Path) -> str:
    limits.check_size(path, limits.MAX_RECORD_CHARS)
    with open_text(path) as file:
        text = file.read()
    if text.count("\0") > len(text) // 100 + 1:
        raise FusionError(f"{path.name} is not a text file")
    return tidy(text)
