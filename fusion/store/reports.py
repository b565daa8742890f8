"""Reports in the database, with their photos and PDFs beside it."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fusion.reports import FusionError, Photo, Report
from fusion.reports.arrays import Integers
from fusion.reports.vocabulary import fold
from fusion.store.database import Database

MARKS = ("\ufdd0", "\ufdd1")  # noncharacters, which Unicode sets aside for such use
_EVERY = "(SELECT value FROM json_each(?))"


class ReportTable:
    """Reports by number. A report that is stored names only files inside `folder`."""

    def __init__(self, database: Database, folder: Path) -> None:
        self.database = database
        self.folder = folder

    def __len__(self) -> int:
        return int(self.database.value("SELECT count(*) FROM reports"))

    def count_photos(self) -> int:
        """With and without a file."""
        return int(self.database.value("SELECT count(*) FROM photos"))

    def numbers(self) -> list[int]:
        """Every report's number, in the order of their ids."""
        return [row[0] for row in self.database.rows("SELECT number FROM reports ORDER BY id")]

    def facts(self, numbers: list[int]) -> dict[int, dict[str, str]]:
        """The facts of those of these reports that are there, by rising number."""
        select = f"SELECT number, facts FROM reports WHERE number IN {_EVERY} ORDER BY number"
        rows = self.database.rows(select, [json.dumps(numbers)])
        with self.database.checked():
            return {number: json.loads(facts) for number, facts in rows}

    def having(self, expression: str) -> Integers:
        """The reports that match an FTS5 expression, by rising number."""
        select = "SELECT group_concat(rowid) FROM words(?)"  # one row is far quicker to read
        return np.fromstring(self.database.value(select, [expression]) or "", int, sep=",")

    def scores(self, expression: str, numbers: list[int]) -> dict[int, float]:
        """The BM25 score of those of these reports that match an FTS5 expression."""
        # The plus keeps the numbers from FTS5, which would count the words anew for each of them.
        select = f"SELECT rowid, -bm25(words, 2, 1.5, 1, 1) FROM words(?) WHERE +rowid IN {_EVERY}"
        joined = f"WITH f (n, s) AS MATERIALIZED ({select}) SELECT json_group_object(n, s) FROM f"
        found = json.loads(self.database.value(joined, [expression, json.dumps(numbers)]))
        return {int(number): score for number, score in found.items()}

    def has_word(self, expression: str, number: int) -> bool:
        """Whether this report matches an FTS5 expression."""
        select = "SELECT 1 FROM words(?) WHERE rowid = ?"
        return bool(self.database.value(select, [expression, number]))

    def marked(self, expression: str, numbers: list[int]) -> dict[int, list[str]]:
        """Title, cause, labels and text of those that match, with MARKS around what matched."""
        columns = ", ".join(f"highlight(words, {n}, ?2, ?3)" for n in range(4))
        select = f"SELECT {columns} FROM words(?1) WHERE rowid = ?4"
        found = ((n, self.database.rows(select, [expression, *MARKS, n])) for n in numbers)
        return {number: list(rows[0]) for number, rows in found if rows}

    def with_source(self, start: str) -> list[int]:
        """The reports whose source starts with these words."""
        select = (
            "SELECT number FROM reports WHERE json_extract(details, '$.source') "
            "BETWEEN ?1 AND ?1 || char(0x10FFFF)"
        )
        return sorted(row[0] for row in self.database.rows(select, [start]))

    def named(self, names: Iterable[str]) -> list[int]:
        """The reports that have one of these as id or alias, in any letter case."""
        select = f"SELECT DISTINCT report FROM names WHERE name IN {_EVERY} ORDER BY report"
        return [row[0] for row in self.database.rows(select, [json.dumps(_folded(names))])]

    def find(self, name: str) -> int:
        """The one report with this id or, failing that, this alias."""
        numbers = self.named([name.strip()])
        owners = [n for n in numbers if self[n].id.casefold() == name.strip().casefold()]
        if len(found := owners or numbers) == 1:
            return found[0]
        if found:
            ids = ", ".join(self[number].id for number in found)
            raise FusionError(f"{name!r} is an alias of several reports: give one of {ids}.")
        raise FusionError(f"The library has no report {name!r}.")

    def get(self, number: int) -> Report | None:
        """The report, unless it has been changed or removed since its number was read."""
        with self.database.reading():
            exists = self.database.value("SELECT 1 FROM reports WHERE number = ?", [number])
            return self[number] if exists else None

    def __getitem__(self, number: int) -> Report:
        select = (
            "SELECT id, facts, details, document, title, cause, text FROM reports WHERE number = ?"
        )
        rows = self.database.rows(select, [number])
        with self.database.checked():
            [(id_, facts, details, document, title, cause, text)] = rows
            more = json.loads(details)
            return Report(
                id=id_,
                aliases=tuple(more["aliases"]),
                title=title,
                text=text,
                cause=cause,
                url=more["url"],
                source=more["source"],
                photos=self._photos(number),
                facts=json.loads(facts),
                inferred=tuple(more["inferred"]),
                document=self.folder / document if document else None,
                page_starts=tuple(more["page_starts"]),
            )

    def insert(self, report: Report) -> int:
        """Store a report whose id is free, and return its number."""
        keys = ("aliases", "url", "source", "inferred", "page_starts")
        details = json.dumps({key: getattr(report, key) for key in keys})
        facts, document = json.dumps(dict(report.facts)), _name(report.document)
        words = report.title, report.cause, _labels(report), report.text
        with self.database.writing():
            number: int = self.database.value(
                "INSERT INTO reports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number",
                [report.id, facts, details, document, *words],
            )
            for name in _folded([report.id, *report.aliases]):
                self.database.rows("INSERT INTO names VALUES (?, ?)", [name, number])
            for position, photo in enumerate(report.photos):
                origin = _name(photo.file), photo.page, photo.caption, photo.source
                self.database.rows(
                    "INSERT INTO photos VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    [number, position, *origin, photo.encoder, photo.vector],
                )
        return number

    def delete(self, number: int) -> None:
        """Its files stay until they are swept, since the transaction may yet be undone."""
        self.database.rows("DELETE FROM reports WHERE number = ?", [number])

    def sweep(self, names: Iterable[str]) -> None:
        """Delete the files of these names that no report has."""
        used = (
            "SELECT 1 FROM photos WHERE file = ?1 UNION SELECT 1 FROM reports WHERE document = ?1"
        )
        with self.database.writing():  # so that no import is about to use one
            for name in names:
                if not self.database.value(used, [name]):
                    (self.folder / name).unlink(missing_ok=True)

    def _photos(self, number: int) -> tuple[Photo, ...]:
        rows = self.database.rows(
            "SELECT file, page, caption, source, vector, encoder FROM photos "
            "WHERE report = ? ORDER BY position",
            [number],
        )
        return tuple(Photo(self.folder / file if file else None, *rest) for file, *rest in rows)


def _name(file: Path | None) -> str | None:
    return file.name if file else None


def _folded(names: Iterable[str]) -> list[str]:
    return sorted({name.casefold() for name in names})


def _labels(report: Report) -> str:
    """Marks are also listed without punctuation, so that VTEUE finds VT-EUE."""
    marks = [report.id, *report.aliases, *map(report.facts.get, ("registration", "model"))]
    bare = [fold(mark) for mark in marks if mark and not mark.isalnum()]
    captions = (photo.caption for photo in report.photos)
    labels = [report.id, *report.aliases, *report.facts.values(), *bare, *captions]
    return "\n".join(dict.fromkeys(labels))
