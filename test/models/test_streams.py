from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import torch

from camcue_ros.models import streams


@pytest.fixture
def four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    streams._workers.cache_clear()
    yield
    streams._workers().shutdown()
    streams._workers.cache_clear()
    torch.set_num_threads(before)


def test_two_inputs_run_at_once_on_half_the_threads_each(four_threads):
    both = Barrier(2, timeout=10)

    def work(number):
        both.wait()
        return number, torch.get_num_threads()

    assert streams.in_streams(work, [1, 2]) == [(1, 2), (2, 2)]
    assert streams.in_streams(lambda _: torch.get_num_threads(), [1]) == [4]
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == 4
