"""An import, a training run and an index rebuild are killed, or find the disk full, in mid-work."""

import re
import signal
from collections import Counter

import pytest

from fusion import FusionError
from fusion.store.files import digest
from tests.durability import jobs
from tests.durability.checks import assert_same_answers, assert_whole, contents, litter
from tests.durability.children import Cramped, Killed, NoSpace, moments, run

KILLS = 20
FULL = r"cannot be written \((No space left on device|File too large|disk I/O error)\).*has room"


class Importing:
    """Whatever was stored before, or reported as done, outlasts the interruption."""

    def __init__(self, copy_of, small, news):
        self.copy, self.news = lambda: copy_of(small), news
        self.before = contents(jobs.opened(self.copy()))
        self.whole = run(jobs.update, folder := self.copy(), news)
        self.after = contents(jobs.opened(folder))
        self.seen = Counter()

    def suffer(self, fate):
        ending = run(jobs.update, folder := self.copy(), self.news, fate=fate)
        self.seen.update(litter=bool(litter(folder)))
        assert_whole(library := jobs.opened(folder))
        now, pending = contents(library), library.info().pending
        for id_ in {*self.before, *now}:
            assert now.get(id_) in (self.before.get(id_), self.after.get(id_))
        new = [id_ for id_, report in now.items() if report["title"] == "Edition 2"]
        assert len(new) >= ending.progress.get("Reading reports", 0)
        assert len(new) - pending >= ending.progress.get("Encoding reports", 0)
        self.seen.update(half_stored=0 < len(new) < 27, half_encoded=len(new) == 27 > pending > 0)

        outcome = library.add(self.news)
        assert (outcome.unchanged, outcome.encoded) == (len(new), 27 - len(new) + pending)
        assert contents(library) | {jobs.REMOVED: None} == self.after | {jobs.REMOVED: None}
        assert_whole(library)
        return ending


class Training:
    """Each model is the old one or the new one, and the library answers."""

    def __init__(self, copy_of, untrained, trained):
        self.copy, (folder, self.whole) = lambda: copy_of(untrained), trained
        self.before, self.after = self._weights(untrained), self._weights(folder)
        self.seen = Counter()

    def suffer(self, fate):
        ending = run(jobs.train, folder := self.copy(), fate=fate)
        self.seen.update(litter=bool(litter(folder)))
        now = self._weights(folder)
        assert now.keys() >= self.before.keys() and now.items() <= {
            *self.before.items(),
            *self.after.items(),
        }
        self.seen.update(half_adopted=now not in (self.before, self.after))
        assert_whole(library := jobs.opened(folder))
        assert len(library.store.trained) == len(now)
        assert len(jobs.answers(library)["scores"]) == 66
        return ending

    @staticmethod
    def _weights(folder):
        return {path.name: digest(path) for path in folder.glob("*.safetensors")}


class Indexing:
    """The next start answers as one without any saved index or graph does."""

    def __init__(self, copy_of, outgrown):
        self.copy = lambda: copy_of(outgrown)
        self.whole = run(jobs.search, self.copy())
        for saved in (bare := self.copy()).glob("derived/*"):
            saved.unlink()
        self.expected = jobs.answers(jobs.opened(bare))
        self.seen = Counter()

    def suffer(self, fate):
        ending = run(jobs.search, folder := self.copy(), fate=fate)
        self.seen.update(litter=bool(litter(folder)))
        stages = set()
        library = jobs.opened(folder, lambda stage, *_: stages.add(stage))
        assert_same_answers(jobs.answers(library), self.expected)
        assert (litter(folder), len(list(folder.glob("derived/*.npz")))) == ([], 2)
        self.seen.update(half_saved=len(stages) == 1, unsaved=len(stages) == 2)
        return ending


@pytest.fixture
def importing(copy_of, small, news):
    return Importing(copy_of, small, news)


@pytest.fixture
def training(copy_of, untrained, trained):
    return Training(copy_of, untrained, trained)


@pytest.fixture
def indexing(copy_of, outgrown):
    return Indexing(copy_of, outgrown)


@pytest.mark.parametrize("name", ["importing", "training", "indexing"])
def test_kills_at_random_moments(name, request):
    work = request.getfixturevalue(name)
    chosen = moments(work.whole.steps, KILLS)
    assert len(chosen) == KILLS
    for moment in chosen:
        ending = work.suffer(Killed(moment))
        assert (ending.exitcode, ending.steps) == (-signal.SIGKILL, work.whole.steps[: moment + 1])
    assert min(work.seen.values()) >= 2, "too few kills left something to recover from"


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("importing", [2000, 50_000, 250_000]), ("training", [40_000]), ("indexing", [33_000])],
)
def test_a_kill_in_the_middle_of_one_write(name, sizes, request):
    work = request.getfixturevalue(name)
    for size in sizes:
        assert work.suffer(Cramped(size, fatal=True)).exitcode == -signal.SIGXFSZ


def test_an_import_on_a_full_disk_says_so_and_can_be_finished(importing):
    steps = importing.whole.steps
    making = [place for place, step in enumerate(steps) if step in ("open", "os.mkdir")]
    fates = [
        *map(Cramped, [0, 50_000, 150_000, 400_000]),
        *map(NoSpace, making[:: len(making) // 5]),
    ]
    for fate in fates:
        assert re.search(FULL, importing.suffer(fate).refusal), fate
    assert importing.seen["half_stored"] >= 2


def test_a_database_that_cannot_grow_says_so(copy_of, small, tmp_path):
    library = jobs.opened(copy_of(small))
    before = contents(library)
    library.store.database.rows("PRAGMA max_page_count = 1")  # no more than it has
    with pytest.raises(FusionError, match=r"disk is full\). What was stored is kept"):
        library.add(jobs.archive(tmp_path / "many.zip", range(60), edition=2))
    assert contents(library) == before
    assert_whole(library)


def test_training_on_a_full_disk_says_so_and_keeps_the_old_weights(training):
    at_once, on_saving = (training.suffer(Cramped(size)) for size in (0, 40_000))
    assert "cannot be written" in at_once.refusal and not at_once.progress
    assert re.search(FULL, on_saving.refusal)
    assert not any(training.seen.values())


@pytest.mark.parametrize("fate", [Cramped(0), Cramped(33_000), NoSpace(0)])
def test_searching_goes_on_with_a_full_disk(indexing, fate):
    assert_same_answers(indexing.suffer(fate).result, indexing.expected)
    assert indexing.seen["half_saved"] or indexing.seen["unsaved"]


def test_a_first_start_that_is_killed_or_has_no_room_leaves_no_half_library(tmp_path):
    steps = run(jobs.create, tmp_path / "whole").steps
    fates = [*map(Killed, range(len(steps))), Cramped(9000, fatal=True), Cramped(9000)]
    for number, fate in enumerate(fates):
        ending = run(jobs.create, folder := tmp_path / f"new-{number}", fate=fate)
        assert ending.exitcode or re.search(FULL, ending.refusal)
        assert_whole(jobs.opened(folder))
