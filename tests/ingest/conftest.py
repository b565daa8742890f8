from dataclasses import dataclass

import pytest

from fusion.ingest.files import read_paths
from fusion.ingest.reading import Reading
from fusion.reports import Problem, Report


@dataclass
class Imported:
    reports: list[Report]
    problems: list[str]

    def __getitem__(self, report_id):
        (report,) = (report for report in self.reports if report.id == report_id)
        return report

    @property
    def only(self):
        assert self.problems == []
        (report,) = self.reports
        return report


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """Reads paths as an import does, and sorts what comes out."""

    def read(*paths, **setting):
        records = list(read_paths(paths, Reading(tmp_path_factory.mktemp("scratch"), **setting)))
        return Imported(
            [record for record in records if isinstance(record, Report)],
            [str(record) for record in records if isinstance(record, Problem)],
        )

    return read


@pytest.fixture
def saved(tmp_path):
    """Writes a file, and the folders that lead to it."""

    def save(name, content=b"pixels", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save
