"""Writing entries for the manager's page, off the decision thread."""

import math
import time
from collections.abc import Callable
from functools import partial

from livegate.access.entries import EntryStore, entry_of
from livegate.devices.health import Health
from livegate.devices.worker import Worker
from livegate.door.events import Event, Part

_ERASE_EVERY_S = 3600.0


class EntryLog(Worker[Callable[[], None]]):
    """Also erases old entries: at the start, and then each hour. Its faults leave the door working."""

    def __init__(self, store: EntryStore, health: Health) -> None:
        super().__init__(Part.ENTRIES, lambda job: job(), health)
        self._store, self._erased_s = store, -math.inf

    def record(self, event: Event) -> None:
        if entry := entry_of(event):
            self.submit(partial(self._store.add, entry))

    def check(self) -> None:
        super().check()
        if time.monotonic() - self._erased_s >= _ERASE_EVERY_S:
            self._erased_s = time.monotonic()
            self.submit(self._store.erase_old)
