"""Which frames are worth the networks' time. A frame that is passed over is no evidence, so it can open nothing."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from livegate.door.rules import Rules
from livegate.vision.crop import crop_window
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels, resize

_SCENE_PX = 48
# What stirs an empty scene. The smallest face that can be judged covers about 30 cells of a 640x480 one.
_STIR_LEVELS, _STIR_CELLS = 10, 4
# What could be a second face: a strong change beside the first, over this share of its area.
_INTRUSION_LEVELS, _INTRUSION_SHARE = 32, 0.2

_FACE_PX = 24
# The face may move by a quarter of its size.
_SEARCH_PX = 36
# In real clips, nine in ten frames of one face correlate better than this, and two people almost never do.
_MIN_LIKENESS = 0.86


def _shrink(frame_bgr: Pixels, size_px: int = _SCENE_PX) -> Pixels:
    """Three rows for each cell are enough to average the noise, and grey resizes several times faster than colour."""
    rows_bgr = frame_bgr[:: max(1, len(frame_bgr) // (3 * size_px))]
    return resize(cv2.cvtColor(rows_bgr, cv2.COLOR_BGR2GRAY), size_px, size_px)


def _around(frame_bgr: Pixels, face: Face, size_px: int) -> Pixels:
    left, top, width, height = crop_window(frame_bgr.shape[1], frame_bgr.shape[0], face, size_px / _FACE_PX)
    return _shrink(frame_bgr[top : top + height, left : left + width], size_px)


class Attention:
    """Compares each frame with the last one that was examined, so that a slow change adds up."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._frame_s = self._examined_s = self._face_s = self._stirred_s = -math.inf
        self._faces: Sequence[Face] = ()
        self._scene_grey = self._face_grey = np.zeros((_SCENE_PX, _SCENE_PX), np.uint8)

    def wants(self, time_s: float, frame_bgr: Pixels) -> bool:
        """To be asked of every frame. If it is examined, `note` must follow."""
        rules = self._rules
        next_frame_s, self._frame_s = 2 * time_s - self._frame_s, time_s
        due = next_frame_s - self._examined_s > rules.max_unexamined_s
        if len(self._faces) == 1:
            return due or self._face_changed(frame_bgr) or self._someone_intrudes(frame_bgr)
        if self._faces or time_s - self._face_s <= rules.max_absence_s:
            return True
        if due and np.count_nonzero(self._change(frame_bgr) > _STIR_LEVELS) >= _STIR_CELLS:
            self._stirred_s = time_s
        # Someone who has just stopped moving may only now be sharp enough to find.
        awake = time_s - max(self._stirred_s, self._face_s) <= rules.stay_awake_s
        return due and (awake or time_s - self._examined_s >= rules.max_asleep_s)

    def note(self, time_s: float, frame_bgr: Pixels, faces: Sequence[Face]) -> None:
        self._examined_s, self._faces, self._scene_grey = time_s, faces, _shrink(frame_bgr)
        if faces:
            self._face_s, self._face_grey = time_s, _around(frame_bgr, faces[0], _FACE_PX)

    def _change(self, frame_bgr: Pixels) -> Pixels:
        return cv2.absdiff(_shrink(frame_bgr), self._scene_grey)

    def _face_changed(self, frame_bgr: Pixels) -> bool:
        surroundings_grey = _around(frame_bgr, self._faces[0], _SEARCH_PX)
        return not cv2.matchTemplate(surroundings_grey, self._face_grey, cv2.TM_CCOEFF_NORMED).max() >= _MIN_LIKENESS

    def _someone_intrudes(self, frame_bgr: Pixels) -> bool:
        face, (height_px, width_px) = self._faces[0], frame_bgr.shape[:2]
        left, top, width, height = crop_window(width_px, height_px, face, _SEARCH_PX / _FACE_PX)
        rows = slice(top * _SCENE_PX // height_px, (top + height) * _SCENE_PX // height_px)
        columns = slice(left * _SCENE_PX // width_px, (left + width) * _SCENE_PX // width_px)
        changed = self._change(frame_bgr) > _INTRUSION_LEVELS
        changed[rows, columns] = False
        return changed.mean() * width_px * height_px >= _INTRUSION_SHARE * face.size_px**2
