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


@given(st.lists(st.booleans(), max_size=40), st.integers(0, 50))
def test_the_best_allowed_rows_are_found_exactly(allowed, count):
    index = VectorIndex(VECTORS[: len(allowed)])
    expected = [row for row in BEST if row < len(allowed) and allowed[row]][:count]
    assert index.nearest(QUERY, count, np.array(allowed, bool)).tolist() == expected


@pytest.fixture(scope="module", params=[1, 3], ids="{} cores".format)
def large(request):
    """Vectors far from the origin and of uneven spread, where plain signs would tell nothing."""
    random = np.random.default_rng(1)
    spreads = np.geomspace(0.2, 2, 256)
    vectors = (5 + spreads * random.normal(size=(8 * module.MOST_EXACT, 256))).astype(np.float16)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "MOST_TO_A_CORE", 1000)
        patch.setattr("os.cpu_count", lambda: request.param)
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


def test_the_answer_is_filled_where_signs_tell_no_vector_from_another(large):
    vectors, index, queries = large
    allowed = np.arange(len(vectors)) % 2 == 1
    found = index.nearest(0 * queries[:1], 10, allowed)
    assert len(found) == np.count_nonzero(allowed[found]) == 10
    alike = VectorIndex(np.tile(vectors[0], (2 * module.MOST_EXACT, 1)))
    assert len(alike.nearest(queries[:1], 10)) == 10
