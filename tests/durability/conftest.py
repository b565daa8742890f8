import itertools
import shutil

import pytest

from fusion.models.model import Model
from tests.durability import jobs
from tests.durability.children import run
from tests.encoders.fake import FakeEncoder, fake_library

pytest.register_assert_rewrite("tests.durability.checks")


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The folder of a library of 18 reports. It, like the others here, is only to be copied."""
    return _filled(tmp_path_factory.mktemp("small"), 18)


@pytest.fixture(scope="session")
def news(tmp_path_factory):
    """An archive that changes half of the small library's reports, and brings as many again."""
    return jobs.archive(tmp_path_factory.mktemp("news") / "news.zip", range(9, 36), edition=2)


@pytest.fixture(scope="session")
def outgrown(tmp_path_factory):
    """A library whose saved index and graph lack, or are wrong about, most of its 80 reports."""
    folder = _filled(tmp_path_factory.mktemp("outgrown"), 60)
    run(jobs.search, folder)
    run(jobs.add, folder, jobs.archive(folder.parent / "more.zip", range(25, 80), edition=2))
    return folder


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    """A library with only ranking weights of its own, for a training run to replace."""
    folder = _filled(tmp_path_factory.mktemp("untrained"), 66)
    Model.untrained(jobs.WIDTH).save(folder / "weights.safetensors")
    return folder


@pytest.fixture(scope="session")
def trained(untrained, tmp_path_factory):
    """That library with all five models and every derived file, and how its training went."""
    folder = shutil.copytree(untrained, tmp_path_factory.mktemp("trained") / "library")
    ending = run(jobs.train, folder)
    assert [verdict.adopted for verdict in ending.result.models.values()] == [True] * 5
    run(jobs.search, folder)
    return folder, ending


@pytest.fixture
def copy_of(tmp_path):
    numbers = itertools.count()
    return lambda folder: shutil.copytree(folder, tmp_path / f"copy-{next(numbers)}")


def _filled(parent, count):
    fake_library(folder := parent / "library", FakeEncoder(jobs.WIDTH))
    ending = run(jobs.add, folder, jobs.archive(parent / "first.zip", range(count), edition=1))
    assert ending.result.encoded == count
    return folder
