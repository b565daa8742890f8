"""The saved index is only a shortcut: whatever becomes of it, the answers stay the same."""

import shutil
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.search.index import Index
from fusion.search.senses import everyday_subjects
from tests.encoders.fake import FakeEncoder, fake_library, paint


def records(colour_of):
    return [{"id": f"R{n}", "text": f"{colour_of(n)} part {n}"} for n in range(60)]


def reopened(library, photo):
    """The best id for this photo after a restart, and whether any report had to be indexed."""
    fresh, stages = fake_library(library.folder, encoder := FakeEncoder()), []
    fresh.progress = lambda stage, done, total: stages.append(stage)
    best = fresh.search(photo).results[0].id
    assert encoder.texts == everyday_subjects()
    return best, "Indexing reports" in stages


@pytest.fixture
def red(tmp_path):
    return paint(tmp_path / "red.png", "red")


@pytest.fixture
def saved(library, jsonl, red):
    library.add(jsonl(*records(lambda n: "red" if n == 7 else "blue")))
    library.search(red)
    [path] = library.store.derived.glob("index-*.npz")
    return path


def test_a_restart_uses_the_saved_index(library, saved, red):
    assert reopened(library, red) == ("R7", False)


@pytest.mark.parametrize("share", [None, 0, 0.5])
def test_a_missing_or_truncated_index_is_made_again(library, saved, red, share):
    if share is None:
        shutil.rmtree(saved.parent)
    else:
        saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    assert reopened(library, red) == ("R7", True)
    assert reopened(library, red) == ("R7", False)


def test_no_damaged_byte_gets_into_the_index(library, saved):
    whole = saved.read_bytes()
    with library.engine.view() as view:
        sound = view.index

    @given(st.integers(-900, 1600), st.integers(1, 255))
    def damage(place, bits):
        damaged = bytearray(whole)
        damaged[place] ^= bits
        saved.write_bytes(damaged)
        index = Index.current(library.store, sound.model, None, library.progress)
        for name, array in asdict(sound.profiles).items():
            assert getattr(index.profiles, name).tolist() == array.tolist()

    damage()


def test_the_index_follows_another_writer(library, saved, jsonl, red):
    other = fake_library(library.folder)
    other.remove("R7")
    other.add(jsonl({"id": "R3", "text": "red"}))
    found = [match.id for match in library.search(red, top=100).results]
    assert (found[0], len(found), "R7" in found) == ("R3", 59, False)
    assert reopened(library, red)[0] == "R3"


def test_the_index_of_other_reports_with_the_same_numbers_is_not_believed(saved, jsonl, tmp_path):
    restored = fake_library(tmp_path / "restored")
    restored.add(jsonl(*records(lambda n: "red" if n == 9 else "blue")))
    shutil.copytree(saved.parent, restored.store.derived)
    assert restored.search(like="R8", top=60).results[-1].id == "R9"
