"""Steering a camera's exposure by the visitor's face, which its own metering loses against a bright doorway."""

import math
from collections.abc import Sequence

import cv2

from livegate.vision.crop import crop_face
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels

# A band and not one level, so that most faces move nothing and dark skin is not made to look pale.
GOOD_LEVELS = 80, 180
# Beyond these the background burns out or goes black, and the door would no longer know its scene.
EV_LIMITS = -1.0, 2.0
# A sudden change of brightness would break the face's run of frames.
_MAX_EV_PER_S, _MAX_STEP_S = 1.5, 0.2
# Of the error, in a second. More would overshoot, since the camera's own loop takes some ten frames to follow.
_GAIN_PER_S = 1.5
_GAMMA = 2.2
# An older reading is not acted on. The exposure is then held, in case the face comes back.
_FRESH_S, _HOLD_S = 0.5, 1.0


class FaceMeter:
    """`see` and `advance` may run on different threads. Their times are on one clock."""

    def __init__(self) -> None:
        self._reading = -math.inf, 0.0
        self._advanced_s = -math.inf
        self._ev = 0.0

    def see(self, frame_s: float, frame_bgr: Pixels, faces: Sequence[Face]) -> None:
        """`faces` come largest first, and leave posters out. A frame may be given again."""
        if faces and faces[0].is_likely and frame_s > self._reading[0]:
            skin = cv2.cvtColor(crop_face(frame_bgr, faces[0], 0.6, 16), cv2.COLOR_BGR2GRAY)
            level = max(cv2.mean(skin)[0], 1)
            self._reading = frame_s, _GAMMA * math.log2(_clamp(level, *GOOD_LEVELS) / level)

    def advance(self, now_s: float) -> float:
        """The exposure compensation for the next frame, in stops. It goes back to 0 when nobody is there."""
        seen_s, error_ev = self._reading
        step_s, self._advanced_s = min(now_s - self._advanced_s, _MAX_STEP_S), now_s
        if now_s - seen_s <= _FRESH_S:
            change_ev = _GAIN_PER_S * error_ev * step_s
        else:
            change_ev = -self._ev if now_s - seen_s > _HOLD_S else 0
        most_ev = _MAX_EV_PER_S * step_s
        self._ev = _clamp(self._ev + _clamp(change_ev, -most_ev, most_ev), *EV_LIMITS)
        return self._ev


def _clamp(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)
