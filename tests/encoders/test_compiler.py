"""Compiled code is kept where it can be, and runs wherever it cannot."""

import errno
import runpy

import pytest
from numba.core.caching import IndexDataCacheFile

from fusion.encoders.compiler import compiled


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives a function that multiplies, as a new process would find it."""
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def started(factor):
        (source := tmp_path / "source.py").write_text(f"def times(x):\n    return {factor} * x\n")
        return compiled(runpy.run_path(source, run_name=__name__)["times"])

    return started


def test_a_damaged_cache_is_made_again(start, tmp_path):
    assert start(2)(1) == 2
    for file in (tmp_path / "__pycache__").iterdir():
        file.write_bytes(b"")
    assert start(2)(1) == 2
    assert (again := start(2))(1) == 2
    assert again.stats.cache_hits


def test_it_runs_where_no_folder_can_be_written(start, tmp_path, monkeypatch):
    (in_the_way := tmp_path / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(in_the_way))
    assert start(2)(1) == 2


def test_a_full_disk_leaves_no_earlier_code_in_use(start, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert start(2)(1) == 2
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", full)
    assert [start(30)(1), start(30)(1)] == [30, 30]
