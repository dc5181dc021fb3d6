"""Slow or foreign work, kept off the decision thread."""

import errno
import os
import queue
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from livegate.devices.health import Health
from livegate.door.events import Fault, Part, Recovered
from livegate.errors import DeviceError

Job = TypeVar("Job")

STALL_S = 10.0


def describe_failure(error: BaseException) -> str:
    """The message of an error that is not ours can hold a secret, so only its type and place are given."""
    if isinstance(error, DeviceError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    # Not `strerror`, which libraries fill with their own text.
    number = error.errno if isinstance(error, OSError) else None
    cause = f" ({os.strerror(number)})" if isinstance(number, int) and number in errno.errorcode else ""
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}{cause}"


class Worker(Generic[Job]):
    """A thread with a bounded queue. Its failures, stalls and overflows are faults of `part`."""

    def __init__(self, part: Part, handle: Callable[[Job], object], health: Health, capacity: int = 1000) -> None:
        self._part, self._handle, self._health, self._capacity = part, handle, health, capacity
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._busy_since_s: float | None = None
        self._thread = threading.Thread(target=self._work, name=f"livegate-{part}", daemon=True)
        self._thread.start()

    @property
    def busy_s(self) -> float:
        """How long the call that is under way has taken."""
        since_s = self._busy_since_s
        return 0.0 if since_s is None else time.monotonic() - since_s

    def submit(self, job: Job) -> None:
        if self._jobs.qsize() < self._capacity:
            self._jobs.put(job)
        else:
            self._health.fail(self._part, "it cannot keep up, and work is being dropped")

    def check(self) -> None:
        if not self._thread.is_alive():
            raise DeviceError(f"the {self._part} thread has died")
        if self.busy_s > STALL_S:
            self._health.fail(self._part, f"one call has taken over {STALL_S:g} s")

    def close(self, timeout_s: float) -> bool:
        """Finish what is queued, if there is time. Gives whether the thread has ended."""
        self._jobs.put(None)
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def do(self, job: Job) -> None:
        """Handle a job on the caller's thread."""
        try:
            self._handle(job)
        except Exception as error:
            self._health.fail(self._part, describe_failure(error))
        else:
            # Otherwise a handler that fails on some events would feed itself faults and recoveries for ever.
            if not (isinstance(job, Fault | Recovered) and job.part is self._part):
                self._health.recover(self._part)

    def _work(self) -> None:
        while (job := self._jobs.get()) is not None:
            self._busy_since_s = time.monotonic()
            self.do(job)
            # An idle worker must not keep a frame alive.
            self._busy_since_s = job = None
