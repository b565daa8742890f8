import faiss
import pytest
from threadpoolctl import threadpool_info

from fusion.devices import threads
from fusion.devices.threads import one_faiss_thread, one_numpy_thread


def test_the_pools_are_given_back_when_the_last_search_ends():
    before = threadpool_info()
    with pytest.raises(ZeroDivisionError), one_numpy_thread, one_faiss_thread():
        with one_numpy_thread:
            pass
        assert {pool["num_threads"] for pool in threads._numpy_pool().info()} <= {1}
        assert faiss.omp_get_max_threads() == 1
        raise ZeroDivisionError
    assert threadpool_info() == before
