import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from airshed.algorithms.grid.area import Area
from airshed.algorithms.grid.blas import one_blas_thread
from airshed.algorithms.grid.grid import Grid
from airshed.algorithms.grid.tiles import map_tiles
from airshed.algorithms.progress import Progress


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["internal_api"] == "openblas"}


@pytest.fixture(autouse=True)
def three_threads():
    if not threads():
        pytest.skip("numpy does not use OpenBLAS here")
    with threadpool_limits(3, "blas"):
        yield


def test_tiles_are_made_with_one_blas_thread_and_the_count_comes_back():
    area = Area(Grid("EPSG:25830", 0, 0, 10, 10, 5, 5))
    seen = [found for _, found in map_tiles(area, lambda *_: threads(), Progress())]
    assert seen == [{1}]
    assert threads() == {3}


def test_the_last_of_two_overlapping_jobs_restores_the_count_even_if_it_fails():
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    with pytest.raises(np.linalg.LinAlgError), second:
        first.__exit__(None, None, None)
        assert threads() == {1}
        np.linalg.inv(np.zeros((2, 2)))
    assert threads() == {3}
