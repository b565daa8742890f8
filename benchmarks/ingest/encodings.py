"""How many files in an older encoding are read without one wrong character.

The real texts are sentences of the photo set's reports. The foreign phrases are model-written.
None of either was in view when the sample that chardet gets was chosen.
"""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import chardet
import charset_normalizer

from benchmarks.data import parser
from benchmarks.tables import print_table
from fusion.ingest.text import open_text

# A place, and a sentence.
_PHRASES = {
    "cp1250": ("Świdnik", "Śmigłowiec zahaczył o drzewa i przewrócił się na łące."),
    "cp1251": ("Новосибирск", "После взлёта отказал левый двигатель."),
    "cp1253": ("Θεσσαλονίκη", "Ο κινητήρας έσβησε μετά την απογείωση."),
    "cp1254": ("Muğla", "Kalkıştan sonra motor gücü düştü ve uçak tarlaya indi."),
    "cp1255": ("אילת", "המנוע כבה זמן קצר לאחר ההמראה."),
    "cp1256": ("الإسكندرية", "توقف المحرك بعد الإقلاع بقليل."),
    "cp932": ("名古屋", "離陸直後にエンジンが停止した。"),
    "gbk": ("乌鲁木齐", "起飞后不久发动机停止工作。"),
    "cp950": ("高雄", "起飛後不久發動機停止運轉。"),
    "cp949": ("제주", "이륙 직후 엔진이 정지하였다."),
}
_FILES = 100
_LONG = 3000


def cases(sentences: list[str]) -> Iterator[tuple[str, str, str]]:
    """The kind, text and encoding of each file. A long one starts with 3,000 lines of ASCII."""
    plain = [sentence for sentence in sentences if sentence.isascii()]
    for length, start in (("short", plain[:3]), ("long", plain[:_LONG])):
        before = "\r\n".join([*start, ""])
        for name, encoding in (("Windows-1252", "cp1252"), ("Mac Roman", "mac_roman")):
            real = [one for one in sentences if not one.isascii() and _fits(one, encoding)]
            for count in (1, 10):
                for at in range(0, len(real) - count, len(real) // _FILES)[:_FILES]:
                    text = before + "\r\n".join(real[at : at + count])
                    yield f"{name}, {count} real, {length}", text, encoding
        for encoding, (place, sentence) in _PHRASES.items():
            named = f"It fell near {place} at noon."
            yield f"Ten others, a place, {length}", before + named, encoding
            yield f"Ten others, a sentence, {length}", before + sentence, encoding


def _fits(text: str, encoding: str) -> bool:
    return text.encode(encoding, "replace").decode(encoding) == text


def _ours(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _chardet(path: Path) -> str:
    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=len(content), prefer_superset=True)
    return content.decode(found["encoding"] or "cp1252", "replace")


READERS: dict[str, Callable[[Path], str]] = {
    "AeroFusion": _ours,
    "chardet, whole file": _chardet,
    "charset-normalizer": lambda path: str(charset_normalizer.from_path(path).best()),
}


def main() -> None:
    reports = parser(__doc__).parse_args().data / "aviation" / "photo_set" / "reports.jsonl"
    texts = (json.loads(line)["text"] for line in reports.read_text("utf-8").split("\n") if line)
    sentences = [one for text in texts for one in re.split(r"(?<=\.) ", " ".join(text.split()))]
    files: Counter[str] = Counter()
    right: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for kind, text, encoding in cases(sentences):
            (path := Path(folder, "file.txt")).write_bytes(text.encode(encoding))
            files[kind] += 1
            right.update((kind, name) for name, read in READERS.items() if read(path) == text)
    rows = (
        [kind, f"{n}", *(f"{right[kind, name]}" for name in READERS)] for kind, n in files.items()
    )
    print_table(["Kind", "Files", *READERS], sorted(rows))


if __name__ == "__main__":
    main()
