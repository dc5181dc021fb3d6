"""Whether a face still looks as it did a moment ago. This tells a swap from a movement, and recognises nobody."""

import math

import cv2

from livegate.vision.crop import crop_window
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels, shrink

_FACE_PX = 24
# The face may move by a quarter of its size.
_SEARCH_PX = 36
_FACE, _SKIN = (slice(6, 30),) * 2, (slice(10, 26),) * 2
# As natural logarithms. From one frame to the next, the light on a face seldom changes by more.
_MAX_LEVEL_CHANGE, _MAX_TINT_CHANGE = 0.35, 0.1
# In real clips, 99 in 100 neighbouring frames of one face are this alike, and few pairs of different faces.
MIN_LIKENESS = 0.65


def surrounding_window(frame_bgr: Pixels, face: Face) -> tuple[int, int, int, int]:
    return crop_window(frame_bgr.shape[1], frame_bgr.shape[0], face, _SEARCH_PX / _FACE_PX)


class Appearance:
    """A few hundred pixels of what is at the place of `face`."""

    def __init__(self, frame_bgr: Pixels, face: Face) -> None:
        left, top, width, height = surrounding_window(frame_bgr, face)
        small_bgr = shrink(frame_bgr[top : top + height, left : left + width], _SEARCH_PX, _SEARCH_PX)
        self._grey = cv2.cvtColor(small_bgr, cv2.COLOR_BGR2GRAY)
        self._log_bgr = [math.log(level + 10) for level in cv2.mean(small_bgr[_SKIN])[:3]]

    def likeness(self, earlier: "Appearance") -> float:
        """The best correlation with the earlier face, or less if its colour or brightness was another."""
        changes = [now - then for now, then in zip(self._log_bgr, earlier._log_bgr, strict=True)]
        light = max(abs(sum(changes)) / 3 / _MAX_LEVEL_CHANGE, (max(changes) - min(changes)) / _MAX_TINT_CHANGE)
        correlation = cv2.minMaxLoc(cv2.matchTemplate(self._grey, earlier._grey[_FACE], cv2.TM_CCOEFF_NORMED))[1]
        return min(correlation, 1 - (1 - MIN_LIKENESS) * light)

    def stillness(self, earlier: "Appearance") -> float:
        """The correlation with no shift at all, in whatever light."""
        return cv2.matchTemplate(self._grey[_FACE], earlier._grey[_FACE], cv2.TM_CCOEFF_NORMED).item()
