"""Batch work on every core. Threads are enough: decoding, OpenCV and LiteRT all release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def door_thread_count() -> int:
    """For the confirming network, which a visitor waits for. One core is left for capture."""
    return min(max(core_count() - 1, 1), 3)


def map_in_order(work: Callable[[Item], Made], items: Iterable[Item], threads: int | None = None) -> Iterator[Made]:
    """Like `map`. Unlike `Executor.map` it runs only a little ahead, so memory stays flat on any number of items."""
    threads = threads or core_count()
    yield from map_on_pool(ThreadPoolExecutor(threads), threads, work, items)


def map_on_pool(pool: Executor, workers: int, work: Callable[[Item], Made], items: Iterable[Item]) -> Iterator[Made]:
    """`map_in_order` on a given pool, which is shut down at the end."""
    pending: deque[Future[Made]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def one_per_thread(make: Callable[[], Made]) -> Callable[[], Made]:
    """A getter that makes its value once in each thread, for things that threads cannot share."""
    local = threading.local()

    def get() -> Made:
        if not hasattr(local, "value"):
            local.value = make()
        return local.value

    return get
