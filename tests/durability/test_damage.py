"""Files that are lost, cut short or have a bit flipped."""

import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from safetensors.numpy import save_file

from fusion import FusionError, Library
from fusion.cli import main
from fusion.models.spaces import SearchSpace
from fusion.reports.assets import ASSETS
from fusion.search.graph.keeper import Keeper
from fusion.store import database, derived
from fusion.store.weights import is_sound, load_weights, save_weights
from tests.durability import jobs
from tests.durability.checks import assert_same_answers, assert_whole, contents, fingerprints
from tests.durability.children import Killed, run

HARMS = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "flipped": lambda content: flipped(content, 8 * (len(content) // 2) + 6),
}
ARRAYS = {"counts": np.arange(3), "vector": np.ones(2, np.float16)}


def flipped(content, bit):
    changed = bytearray(content)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def in_use(library):
    """What the answers may not show: the versions of the ranking and the graph, and the spaces."""
    now = Keeper(library.engine).current()
    spaces = [method for method in ("dplsc", "cca") if library.engine.space(method)]
    return now.index.model.version, now.model.version, spaces


@pytest.mark.parametrize("name", ["index-*.npz", "graph-*.npz", "hardware.json"])
def test_a_derived_file_is_made_again(trained, copy_of, name):
    expected = jobs.answers(jobs.opened(folder := copy_of(trained[0])))
    [path] = folder.glob(f"derived/{name}")
    for harm in [None, *HARMS.values()]:
        harmed = harm(path.read_bytes()) if harm else None
        path.unlink() if harmed is None else path.write_bytes(harmed)
        assert_same_answers(jobs.answers(library := jobs.opened(folder)), expected)
        assert derived.load(path, {"stamps"}) or path.suffix == ".json"
        assert library.info().index_last_ran.endswith("exact")
        assert not any("Edition" in text for text in library.model.get().texts)


@pytest.mark.parametrize("name", ["weights", "imputer", "hypergraph", "dplsc", "cca"])
def test_damaged_weights_count_as_none_and_are_named_once(trained, copy_of, name, caplog):
    path = (folder := copy_of(trained[0])) / f"{name}.safetensors"
    whole, sound = path.read_bytes(), jobs.opened(folder)
    with_them = jobs.answers(sound), in_use(sound)
    path.unlink()
    bare = jobs.opened(folder)
    expected = jobs.answers(bare), in_use(bare)
    assert expected != with_them and not caplog.messages
    for count, harm in enumerate(HARMS.values(), 1):
        path.write_bytes(harm(whole))
        library = jobs.opened(folder)
        assert_same_answers(jobs.answers(library), expected[0])
        assert in_use(library) == expected[1]
        assert [f"{path} is damaged" in message for message in caplog.messages] == [True] * count


def test_the_shipped_weights_stand_in_for_damaged_ones(starter_library):
    (starter_library.folder / "weights.safetensors").write_bytes(b"rot")
    answer = starter_library.search(ASSETS / "examples" / "balloon-power-lines.png", predict=False)
    assert "balloon" in answer.keywords and not starter_library.info().trained


def test_no_flipped_bit_gets_out_of_a_derived_file(tmp_path):
    derived.save(path := tmp_path / "index-1.npz", ARRAYS)
    whole = path.read_bytes()
    for bit in range(8 * len(whole)):
        path.unlink()  # a file system may sync a file that is overwritten
        path.write_bytes(flipped(whole, bit))
        arrays = derived.load(path, set(ARRAYS))
        assert arrays is None or repr(sorted(arrays.items())) == repr(sorted(ARRAYS.items()))


def test_no_flipped_bit_gets_out_of_a_file_of_weights(tmp_path):
    save_weights(saved := tmp_path / "saved", ARRAYS, "settings", {"rate": 0.5})
    assert is_sound(saved) and load_weights(saved, "settings")[1] == {"rate": 0.5}
    whole = saved.read_bytes()
    for bit in range(8 * len(whole)):
        (path := tmp_path / str(bit)).write_bytes(flipped(whole, bit))
        assert not is_sound(path)
        path.unlink()


def test_weights_without_settings_are_refused_in_words(tmp_path):
    save_file(ARRAYS, tmp_path / "foreign")
    with pytest.raises(FusionError, match="foreign is damaged, or holds another model"):
        SearchSpace.load(tmp_path / "foreign")


def test_adding_a_photo_again_mends_its_copy(small, copy_of):
    library = jobs.opened(copy_of(small))
    [rotten], [lost] = library.get("R0").files, library.get("R3").files
    rotten.write_bytes(HARMS["flipped"](rotten.read_bytes())), lost.unlink()
    assert library.add(small.parent / "first.zip").unchanged == 18
    assert_whole(library)


@pytest.mark.parametrize(
    ("harm", "killed"),
    [(HARMS["emptied"], True), (HARMS["cut"], False), (lambda content: content[::-1], False)],
)
def test_a_ruined_database_is_refused_and_left_as_it_is(small, copy_of, news, harm, killed, capsys):
    folder = copy_of(small)
    if killed:
        steps = run(jobs.add, copy_of(small), news).steps
        run(jobs.add, folder, news, fate=Killed(steps.index("Encoding reports")))
        assert (folder / database.LOG_NAME).stat().st_size
    path = folder / database.FILE_NAME
    path.write_bytes(harm(path.read_bytes()))
    before = fingerprints(folder)
    assert main(["add", str(news), "--library", str(folder)]) == 1
    assert "library.sqlite is damaged" in (said := capsys.readouterr().err) and "backup" in said
    assert fingerprints(folder) == before


def test_a_ruined_page_gives_a_clear_error_or_the_right_answer(small, copy_of):
    whole, refusals = (small / database.FILE_NAME).read_bytes(), 0
    sound = jobs.opened(copy_of(small))
    expected = contents(sound), jobs.answers(sound)
    for start in range(0, len(whole), 4096):
        noise = random.Random(start).randbytes(4096)
        path = (folder := copy_of(small)) / database.FILE_NAME
        path.write_bytes(ruined := whole[:start] + noise + whole[start + 4096 :])
        try:
            library = jobs.opened(folder)
            assert (contents(library), jobs.answers(library)) == expected
        except FusionError as error:
            assert "is damaged" in str(error)
            refusals += 1
        assert path.read_bytes() == ruined
    assert refusals > 10


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE reports SET details = replace(details, 'url', 'urm')",
        "UPDATE reports SET facts = replace(facts, '{', 'z')",
        "UPDATE reports SET text = CAST(x'ff' AS TEXT)",
        "UPDATE encodings SET width = width * 2",
        "DELETE FROM library",
    ],
)
def test_damage_that_sqlite_overlooks_gives_the_same_error(small, copy_of, harm):
    with closing(sqlite3.connect((folder := copy_of(small)) / database.FILE_NAME)) as raw, raw:
        raw.execute(harm)
    with pytest.raises(FusionError, match="is damaged"):
        jobs.answers(jobs.opened(folder))


def test_a_lost_row_of_vectors_does_not_shift_the_others(small, copy_of):
    store = jobs.opened(copy_of(small)).store
    store.encodings.delete("R1")
    with pytest.raises(FusionError, match="is damaged"):
        store.encodings.of([store.reports.find(id_) for id_ in ("R1", "R2")])


@pytest.mark.parametrize("left", [database.LOG_NAME, "cca.safetensors", f"files/{'0' * 32}.png"])
def test_no_new_library_starts_among_the_remains_of_one(tmp_path, left):
    (tmp_path / "files").mkdir()
    (tmp_path / left).write_text("precious")
    with pytest.raises(FusionError, match=r"has lost its library\.sqlite\. Put that back"):
        Library(tmp_path)
    assert list(fingerprints(tmp_path)) == [tmp_path / left]


def test_an_old_database_put_back_costs_no_later_photo(small, copy_of, news):
    run(jobs.add, folder := copy_of(small), news)
    later = fingerprints(folder / "files")
    shutil.copy(small / database.FILE_NAME, folder)
    jobs.opened(folder).remove("R1")
    assert fingerprints(folder / "files") == later
