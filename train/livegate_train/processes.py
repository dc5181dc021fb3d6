"""Work that is mostly Python, on every core. Threads would wait for each other."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import cv2

from livegate.parallel import core_count, map_on_pool

Made = TypeVar("Made")

_CHUNK = 16
# Less than this does not pay for a process's start.
_MIN_PER_PROCESS = 200

_work: Callable[[int], Any]


def _start(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports it, once.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot shut its pool down."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _work_on(numbers: range) -> list[Any]:
    return [_work(number) for number in numbers]


def map_numbers(work: Callable[[int], Made], count: int) -> Iterator[Made]:
    """Like `map(work, range(count))`. `work` is pickled, once for each process."""
    processes = min(core_count(), count // _MIN_PER_PROCESS)
    if processes < 2:
        yield from map(work, range(count))
        return
    # Not forked, because TensorFlow's threads may hold locks.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start, (work,))
    chunks = (range(start, min(start + _CHUNK, count)) for start in range(0, count, _CHUNK))
    for made in map_on_pool(pool, processes, _work_on, chunks):
        yield from made
