"""Whether the camera's frames are new, fresh and frequent enough to be evidence."""

import math

from livegate.devices.health import Health
from livegate.door.events import Part
from livegate.door.rules import Rules
from livegate.vision.pixels import Pixels
from livegate.vision.repeats import Repeats

FROZEN_S = 5.0
_SLOW_FRAMES = 3


class Feed:
    """Reports a frozen picture as a `camera` fault, and few or old frames as a `speed` fault."""

    def __init__(self, rules: Rules, health: Health) -> None:
        self._rules, self._health = rules, health
        self._repeats = Repeats()
        self._slowness = 0
        self.frame_s = -math.inf
        # How long the frames have only repeated themselves.
        self.frozen_s = 0.0

    def is_new(self, now_s: float, frame_s: float, frame_bgr: Pixels) -> bool:
        gap_s, self.frame_s = frame_s - self.frame_s, frame_s
        self._judge_speed(gap_s, now_s - frame_s)
        if self._repeats.is_repeat(frame_bgr):
            self.frozen_s += gap_s
            if self.frozen_s > FROZEN_S:
                self._health.fail(Part.CAMERA, "the picture is frozen")
            return False
        self.frozen_s = 0.0
        self._health.recover(Part.CAMERA)
        return True

    def _judge_speed(self, gap_s: float, age_s: float) -> None:
        rules = self._rules
        slow = gap_s > rules.max_frame_gap_s or age_s > rules.max_frame_age_s
        self._slowness = min(self._slowness + 1, _SLOW_FRAMES) if slow else max(self._slowness - 1, 0)
        if self._slowness == _SLOW_FRAMES:
            self._health.fail(Part.SPEED, f"under {1 / rules.max_frame_gap_s:g} frames a second: no face can pass")
        elif self._slowness == 0:
            self._health.recover(Part.SPEED)
