"""Faults, reported from any thread and turned into events by the loop."""

import threading
from collections import deque

from livegate.door.events import Event, Fault, Part, Recovered

_MAX_PENDING = 256


class Health:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._faults: dict[Part, str] = {}
        self._pending: deque[Event] = deque(maxlen=_MAX_PENDING)

    def fail(self, part: Part, detail: str) -> None:
        """A fault that lasts is one event, however often it is reported."""
        with self._lock:
            if part not in self._faults:
                self._pending.append(Fault(part, detail))
            self._faults[part] = detail

    def recover(self, part: Part) -> None:
        with self._lock:
            if self._faults.pop(part, None) is not None:
                self._pending.append(Recovered(part))

    def note(self, event: Event) -> None:
        with self._lock:
            self._pending.append(event)

    def faults(self) -> dict[Part, str]:
        with self._lock:
            return dict(self._faults)

    def take_events(self) -> list[Event]:
        with self._lock:
            events = list(self._pending)
            self._pending.clear()
        return events
