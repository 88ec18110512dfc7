"""Running a model on two images at once, each with half of the CPU's threads.

One image at a time leaves cores waiting for each other after every small layer. The outputs are the same.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

_STREAMS = 2  # more would make a step, which a query may have to wait for, too long
_Input = TypeVar("_Input")
_Output = TypeVar("_Output")


def stream_count() -> int:
    return min(_STREAMS, torch.get_num_threads())


def in_streams(work: Callable[[_Input], _Output], inputs: Sequence[_Input]) -> list[_Output]:
    if min(len(inputs), stream_count()) < _STREAMS:
        return list(map(work, inputs))
    return list(_workers().map(work, inputs))


@cache
def _workers() -> ThreadPoolExecutor:
    threads, all_started = torch.get_num_threads(), Barrier(_STREAMS)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # or else the thread's first use of torch would undo the next line
        torch.set_num_threads(threads // _STREAMS)
        all_started.wait()

    workers = ThreadPoolExecutor(_STREAMS, "stream")
    list(workers.map(take_share, range(_STREAMS)))
    torch.set_num_threads(threads)  # the last value set is also what new threads begin with
    return workers
