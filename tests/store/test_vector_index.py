import faiss
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.store import index as module
from fusion.store.index import VectorIndex

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(3000, 16)).astype(np.float16)
QUERY = RANDOM.normal(size=(1, 16)).astype(np.float32)
BEST = np.argsort(-(VECTORS.astype(np.float32) @ QUERY[0])).tolist()
ODD = np.arange(len(VECTORS)) % 2 == 1


class StandInGpuIndex:
    """As FAISS's GPU indexes behave: selectors are ignored, and k is at most 2,048."""

    def __init__(self, width):
        self.flat = faiss.IndexFlatIP(width)
        self.add = self.flat.add
        self.searches = 0

    def search(self, queries, k, params=None):
        if k > 2048:
            raise RuntimeError("GPU index only supports min/max-K selection up to 2048")
        self.searches += 1
        return self.flat.search(queries, k)


@pytest.fixture
def gpu(monkeypatch):
    stand_in = StandInGpuIndex(VECTORS.shape[1])
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: 1)
    monkeypatch.setattr(faiss, "GpuIndexFlatConfig", type("Config", (), {}), raising=False)
    monkeypatch.setattr(faiss, "GpuIndexFlatIP", lambda *_: stand_in, raising=False)
    monkeypatch.setattr(module, "_gpu_resources", lambda: None)
    return stand_in


@given(st.lists(st.booleans(), max_size=40), st.integers(0, 50))
def test_the_best_allowed_rows_are_found_exactly(allowed, count):
    index = VectorIndex(VECTORS[: len(allowed)])
    expected = [row for row in BEST if row < len(allowed) and allowed[row]][:count]
    assert index.nearest(QUERY, count, np.array(allowed, bool)).tolist() == expected


def test_the_gpu_serves_a_search_that_filters_nothing(gpu):
    index = VectorIndex(VECTORS)
    for allowed in (None, ODD | ~ODD):
        assert index.nearest(QUERY, 10, allowed).tolist() == BEST[:10]
    assert gpu.searches == 2


def test_a_filter_holds_with_a_gpu(gpu):
    assert VectorIndex(VECTORS).nearest(QUERY, 10, ODD).tolist() == [r for r in BEST if r % 2][:10]


@pytest.mark.parametrize(("count", "on_gpu"), [(2048, 1), (2049, 0)])
def test_more_neighbours_than_the_gpu_gives_come_from_the_processor(gpu, count, on_gpu):
    assert set(VectorIndex(VECTORS).nearest(QUERY, count).tolist()) == set(BEST[:count])
    assert gpu.searches == on_gpu


def test_a_full_gpu_leaves_the_search_to_the_processor(gpu, caplog):
    def refuse(vectors):
        raise RuntimeError("out of memory")

    gpu.add = refuse
    assert VectorIndex(VECTORS).nearest(QUERY, 10).tolist() == BEST[:10]
    assert "out of memory" in caplog.text


@pytest.mark.skipif(not faiss.get_num_gpus(), reason="needs a GPU")
def test_a_real_gpu_agrees_with_the_processor(caplog):
    index = VectorIndex(VECTORS)
    assert "stays on the processor" not in caplog.text
    assert len(set(index.nearest(QUERY, 100).tolist()) & set(BEST[:100])) >= 98
    assert index.nearest(QUERY, 10, ODD).tolist() == [row for row in BEST if row % 2][:10]
    assert len(index.nearest(QUERY, 2049)) == 2049


@pytest.fixture(scope="module")
def large():
    """Vectors far from the origin and of uneven spread, where plain signs would tell nothing."""
    random = np.random.default_rng(1)
    spreads = np.geomspace(0.2, 2, 256)
    vectors = (5 + spreads * random.normal(size=(8 * module.MOST_EXACT, 256))).astype(np.float16)
    return vectors, VectorIndex(vectors), random.normal(size=(20, 256)).astype(np.float32)


@pytest.mark.parametrize("every", [1, 3, 100])
def test_a_large_index_keeps_the_best_allowed_rows(large, every):
    vectors, index, queries = large
    allowed = np.arange(len(vectors)) % every == 0
    scores = np.where(allowed, queries @ vectors.astype(np.float32).T, -np.inf)
    found = np.array([index.nearest(query[None], 10, allowed) for query in queries])
    assert allowed[found].all()
    assert np.mean(list(map(np.isin, np.argsort(-scores)[:, :10], found))) >= 0.97


def test_a_filter_against_the_query_still_fills_the_answer(large):
    vectors, index, [query, *_] = large
    scores = vectors.astype(np.float32) @ query
    allowed = scores < np.median(scores)
    found = index.nearest(query[None], 10, allowed)
    assert len(found) == 10
    assert allowed[found].all()
