"""Rationing failed tries."""

import math

from livegate.door.events import Lockout, Pause
from livegate.door.rules import Rules


class Tries:
    """Each failed try starts a longer pause. During one, only a face that is clearly live gets a verdict."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._failed = 0
        self.paused_until_s = -math.inf

    def count(self, now_s: float, *, spoof: bool) -> Pause | Lockout:
        rules = self._rules
        if now_s - self.paused_until_s > rules.forgive_s:
            self.forgive()
        self._failed = min(self._failed + 1, len(rules.pauses_s))
        pause_s = rules.pauses_s[self._failed - 1]
        self.paused_until_s = now_s + pause_s
        return Lockout(pause_s) if spoof and pause_s >= rules.min_lockout_s else Pause(pause_s)

    def forgive(self) -> None:
        self._failed = 0
