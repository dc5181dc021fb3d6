"""Writing entries for the manager's page, off the decision thread."""

import math
import time
from collections import deque
from collections.abc import Callable

from livegate.access.entries import Entry, EntryStore, entry_of
from livegate.devices.health import Health
from livegate.devices.worker import Worker
from livegate.door.events import Event, Part

_ERASE_EVERY_S, _RETRY_S = 3600.0, 10.0
_MAX_UNWRITTEN = 10_000


class EntryLog(Worker[Callable[[], None]]):
    """Also erases old entries: at the start, and then each hour. Its faults leave the door working."""

    def __init__(self, store: EntryStore, health: Health) -> None:
        super().__init__(Part.ENTRIES, lambda job: job(), health)
        self._store, self._erased_s, self._retried_s = store, -math.inf, -math.inf
        self._unwritten: deque[Entry] = deque(maxlen=_MAX_UNWRITTEN)

    def record(self, event: Event) -> None:
        if entry := entry_of(event):
            self.submit(lambda: self._write(entry))

    def check(self) -> None:
        super().check()
        if time.monotonic() - self._erased_s >= _ERASE_EVERY_S:
            self._erased_s = time.monotonic()
            self.submit(self._store.erase_old)
        if self._unwritten and time.monotonic() - self._retried_s >= _RETRY_S:
            self._retried_s = time.monotonic()
            self.submit(self._write)

    def _write(self, *entries: Entry) -> None:
        """Those that could not be written wait in memory until the file works again."""
        self._unwritten += entries
        self._store.add(*self._unwritten)
        self._unwritten.clear()
