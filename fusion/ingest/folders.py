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
from fusion.ingest.reading import Reading, Records
from fusion.ingest.text import open_text, tidy
from fusion.reports import FusionError, Photo, Problem, Report
from fusion.reports.wording import cause_of

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".avif", ".heic", ".heif"}
    | {".bmp", ".gif"}
)
TEXT_SUFFIXES = frozenset({".txt", ".md"})

_PHOTO_FOLDERS = frozenset({"photos", "images", "pictures", "pics", "img", "figures"})
_STOCK_NAMES = frozenset({"report", "text", "notes", "narrative", "summary", "readme"})
_MOST_TEXTS_OF_ONE_OCCURRENCE = 3
# Such as AO-2019-012: letters, a year and a serial number.
_CASE_NUMBER = re.compile(r"[A-Za-z]{2,6}-(?:19|20)\d\d-\d{2,}")
_HEADING = re.compile(r"# +(.+)")
_NAME_BREAK = re.compile(r"[-_ .(]|$")


@dataclass(frozen=True)
class Bundle:
    """The files of one report."""

    path: Path
    """The folder, if the bundle is all that it holds, or else the leading file."""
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
        yield Bundle(folder, tuple(texts), tuple(photos))
        return
    yield from (Bundle(text, (text,), tuple(owned[text])) for text in texts)
    yield from (Bundle(photo, (), (photo,)) for photo in owned[None])


def read_bundle(bundle: Bundle, reading: Reading) -> Records:
    """The report of a photo, of a text, or of a folder of both. A bad text costs only itself."""
    photos = tuple(Photo(file) for file in bundle.photos)
    if not bundle.texts:
        name, content = tidy(bundle.path.stem), _digest(bundle.path)
        yield Report(with_digest(name, content), title=name, source="Photo", photos=photos)
        return

    texts = []
    for path in bundle.texts:
        try:
            texts.append(_read_text(path))
        except (FusionError, OSError) as error:
            yield Problem(str(path), cause_of(error))
    if (text := "\n\n".join(filter(None, texts))) or photos:
        yield _report(bundle, text, photos, reading)
    elif texts:
        raise FusionError("the file is empty")


def _report(bundle: Bundle, text: str, photos: tuple[Photo, ...], reading: Reading) -> Report:
    name = _name_of(bundle, reading)
    heading = _HEADING.match(text)
    anchor = text or "".join(map(_digest, bundle.photos))
    return Report(
        # A file that stays where it is keeps its id through edits. An upload has no such place.
        id=_id_for(name, anchor if reading.boundary else str(bundle.texts[0].resolve())),
        title=heading[1] if heading else name,
        text=text,
        source="Text file",
        photos=photos,
    )


def _name_of(bundle: Bundle, reading: Reading) -> str:
    """The name of a bundle's first text, or of its folder if that says more."""
    stem, folder = tidy(bundle.texts[0].stem), bundle.path.resolve()
    is_temporary = reading.boundary and folder == reading.boundary.resolve()
    if is_temporary or not folder.is_dir() or _is_case_number(stem):
        return stem
    name = tidy(folder.name)
    return name if bundle.photos or _is_case_number(name) or stem.lower() in _STOCK_NAMES else stem


def _is_case_number(name: str) -> bool:
    return bool(NTSB_NUMBER.fullmatch(name) or _CASE_NUMBER.fullmatch(name))


def _id_for(name: str, anchor: str) -> str:
    return name.upper() if _is_case_number(name) else with_digest(name, anchor)


def _digest(photo: Path) -> str:
    limits.check_size(photo, limits.MAX_FILE_BYTES)
    with photo.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_text(path: Path) -> str:
    limits.check_size(path, limits.MAX_RECORD_CHARS)
    with open_text(path) as file:
        text = file.read()
    if text.count("\0") > len(text) // 100 + 1:
        raise FusionError("it is not a text file")
    return tidy(text)
