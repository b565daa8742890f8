import faiss
import pytest
import torch
from threadpoolctl import threadpool_info

from fusion.devices import threads
from fusion.devices.threads import one_numpy_thread, one_openmp_thread


def test_the_pools_are_given_back_when_the_last_search_ends():
    torch.get_num_threads()  # it sets a thread's limit on first use
    before = threadpool_info()
    with pytest.raises(ZeroDivisionError), one_numpy_thread, one_openmp_thread():
        with one_numpy_thread:
            pass
        assert {
            pool["num_threads"] for pool in threads._pools(threading_layer="pthreads").info()
        } <= {1}
        assert faiss.omp_get_max_threads() == torch.get_num_threads() == 1
        raise ZeroDivisionError
    assert threadpool_info() == before
