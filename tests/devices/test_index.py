"""Which searches go to FAISS's GPU index, and what becomes of them when it fails."""

from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
import pytest

from fusion.devices import gpu
from fusion.store import gpu_index
from fusion.store.index import VectorIndex
from tests.encoders.fake import fake_library, paint

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(3000, 16)).astype(np.float16)
QUERY = RANDOM.normal(size=(1, 16)).astype(np.float16).astype(np.float32)
BEST = np.argsort(-(VECTORS.astype(np.float32) @ QUERY[0])).tolist()
ODD = np.arange(len(VECTORS)) % 2 == 1
TRIAL = gpu_index._trial.__wrapped__


def test_the_gpu_agrees_with_the_processor(any_faiss_card, monkeypatch):
    monkeypatch.setattr(gpu_index, "_NUMBERS_ADDED_AT_ONCE", 700 * 16)
    index = VectorIndex(VECTORS)
    assert len(set(index.nearest(QUERY, 100).tolist()) & set(BEST[:100])) >= 98
    assert index.nearest(QUERY, 10, ODD).tolist() == [row for row in BEST if row % 2][:10]
    assert [len(set(index.nearest(QUERY, count))) for count in (2048, 2049)] == [2048, 2049]
    assert str(index).startswith("on the GPU")


@pytest.mark.parametrize(
    ("count", "allowed", "on_gpu"),
    [(10, None, 1), (10, ODD | ~ODD, 1), (10, ODD, 0), (2048, None, 1), (2049, None, 0)],
)
def test_the_gpu_gets_only_what_it_can_answer(faiss_card, said, count, allowed, on_gpu):
    expected = [row for row in BEST if allowed is None or allowed[row]][:count]
    assert set(VectorIndex(VECTORS).nearest(QUERY, count, allowed).tolist()) == set(expected)
    assert (faiss_card.searches, said()) == (on_gpu, [])


def test_vectors_go_over_in_pieces(faiss_card, monkeypatch):
    monkeypatch.setattr(gpu_index, "_NUMBERS_ADDED_AT_ONCE", 1400 * 16)
    assert VectorIndex(VECTORS).nearest(QUERY, 10).tolist() == BEST[:10]
    assert faiss_card.pieces == [1400, 1400, 200]


def test_an_index_that_half_fits_is_taken_off_again(faiss_card, monkeypatch, said):
    monkeypatch.setattr(gpu_index, "_NUMBERS_ADDED_AT_ONCE", 1400 * 16)
    faiss_card.capacity = 2000
    for index in (VectorIndex(VECTORS), VectorIndex(VECTORS)):
        assert index.nearest(QUERY, 10).tolist() == BEST[:10]
        assert str(index).startswith("on the processor") and "out of memory" in str(index)
    assert (faiss_card.rows, len(said())) == (0, 1)


def test_a_search_that_fails_is_answered_by_the_processor(faiss_card, said):
    indexes = [VectorIndex(VECTORS), VectorIndex(VECTORS)]
    faiss_card.search_fails = True
    for index in 2 * indexes:
        assert index.nearest(QUERY, 10).tolist() == BEST[:10]
    assert (faiss_card.rows, len(said())) == (0, 1)


def test_faiss_never_touches_a_card_that_torch_has_lost(faiss_card, monkeypatch):
    """It would abort the process, even if it only counted the cards or freed memory."""
    index = VectorIndex(VECTORS)
    monkeypatch.setattr(gpu, "_fault", RuntimeError)
    monkeypatch.setattr(faiss, "get_num_gpus", pytest.fail)
    with gpu.attempt("encoder"):
        raise RuntimeError("CUDA error: unspecified launch failure")
    for one in (index, VectorIndex(VECTORS)):
        assert one.nearest(QUERY, 10).tolist() == BEST[:10]
    assert (faiss_card.searches, faiss_card.rows) == (0, len(VECTORS))


def test_a_card_that_kills_faiss_kills_only_the_trial(faiss_card, monkeypatch, said):
    words = "Faiss assertion failed in runL2Norm; details: CUDA error 209 no kernel image"
    dying = f"import os; os.write(2, b'{words}'); os.kill(os.getpid(), 9)"
    monkeypatch.setattr(gpu_index, "_trial", TRIAL)
    monkeypatch.setattr(gpu_index, "_TRIAL", dying)
    assert VectorIndex(VECTORS).nearest(QUERY, 10).tolist() == BEST[:10]
    assert said() == [
        "The index runs on the processor, since the GPU failed: CUDA error 209 no kernel image"
    ]
    assert not faiss_card.pieces


def test_indexes_are_made_searched_and_freed_by_one_thread_at_a_time(faiss_card):
    def use(_):
        return VectorIndex(VECTORS).nearest(QUERY, 10).tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(use, range(40))) == 40 * [BEST[:10]]
    assert (faiss_card.searches, faiss_card.overlaps) == (40, 0)


@pytest.fixture
def fleet(library, jsonl, tmp_path):
    """A library, and queries of every kind with and without a filter."""
    makes, colours = ("Piper", "Cessna", "Bell"), ("red", "green", "blue", "yellow")
    photos = [paint(tmp_path / f"{colour}.png", colour) for colour in colours]
    reports = (
        {
            "id": f"R{n}",
            "text": f"{colours[n % 4]} stall{n % 5} " + " ".join(f"w{i}" for i in range(n)),
            "photos": [photos[n % 4].name] * (n < 4),
            "facts": {"make": makes[n % 3]},
        }
        for n in range(36)
    )
    library.add(jsonl(*reports))
    kinds = [{"text": "green stall2"}, {"photos": photos[2]}, {"like": "R7"}]
    filters = [{}, *({"make": make} for make in makes)]
    return library, [kind | {"where": where, "top": 5} for kind in kinds for where in filters]


def test_eight_people_search_a_library_on_the_gpu(any_faiss_card, fleet, without_gpu):
    library, queries = fleet

    def ask(query, library=library):
        return [match.id for match in library.search(**query).results]

    with without_gpu():
        expected = [ask(query, fake_library(library.folder)) for query in queries]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, 2 * queries)) == 2 * expected
    assert all(expected)
    assert "on the GPU" in library.info().index_last_ran


def test_a_change_to_the_library_frees_its_old_indexes(faiss_card, fleet):
    library, [query, *_] = fleet
    held = []
    for name in ("R30", "R31", "R32"):
        library.remove(name)
        library.search(**query)
        held.append(faiss_card.rows)
    assert held[0] > held[1] > held[2] > 0
