"""Whether the door itself was opened with leave, and shut again. Nothing here can unlock it."""

import math

from livegate.door.events import Closed, Event, Forced, HeldOpen, Opened
from livegate.door.messages import DoorMoved, ExitButton

# A door that is pushed shut can spring open for a moment.
_BOUNCE_S = 1.0
# The latch is released before the contact parts.
_AFTER_UNLOCK_S = 1.0
_AFTER_EXIT_BUTTON_S = 10.0


class Opening:
    """Turns a door contact and an exit button into events. With no `report_forced`, every opening has leave."""

    def __init__(self, held_open_s: float, *, report_forced: bool) -> None:
        self._held_open_s, self._report_forced = held_open_s, report_forced
        self._is_open: bool | None = None
        self._pressed = False
        self._leave_until_s = -math.inf
        self._held_at_s = math.inf

    def unlocked(self, now_s: float, pulse_s: float) -> None:
        self._allow(now_s + pulse_s + _AFTER_UNLOCK_S)

    def step(self, change: DoorMoved | ExitButton) -> list[Event]:
        if isinstance(change, ExitButton):
            if self._pressed or change.pressed:
                self._allow(change.time_s + _AFTER_EXIT_BUTTON_S)
            # A motion sensor stays on for as long as someone moves.
            self._pressed = change.pressed
            return []
        was_open, self._is_open = self._is_open, change.is_open
        if was_open == change.is_open:
            return []
        self._held_at_s = change.time_s + self._held_open_s if change.is_open else math.inf
        if not change.is_open:
            self._allow(change.time_s + _BOUNCE_S if was_open else -math.inf)
            return [Closed()]
        # A door that is open at the start was not seen to be forced.
        forced = self._report_forced and was_open is False and not self._pressed and change.time_s > self._leave_until_s
        return [Forced() if forced else Opened()]

    def tick(self, now_s: float) -> list[Event]:
        if now_s < self._held_at_s:
            return []
        self._held_at_s = math.inf
        return [HeldOpen(self._held_open_s)]

    def _allow(self, until_s: float) -> None:
        self._leave_until_s = max(self._leave_until_s, until_s)
