"""Which frames are worth the networks' time. A frame that is passed over is no evidence, so it can open nothing."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from livegate.door.rules import MARGIN_S, Rules
from livegate.service.tracks import Track
from livegate.vision.appearance import Appearance, surrounding_window
from livegate.vision.pixels import Pixels, shrink

THUMBNAIL_PX = 48
# What stirs an empty scene. The smallest face that can be judged covers about 30 cells of a 640x480 one.
_STIR_LEVELS, _STIR_CELLS = 14, 3
# What could be another face: a strong change beside those that are known, over this share of the largest one's area.
_INTRUSION_LEVELS, _INTRUSION_SHARE = 32, 0.2
# In real clips, nine in ten frames of one face correlate better than this, and two people almost never do.
_MIN_LIKENESS = 0.86
# As a natural logarithm, for each second. A person who moves changes the picture's level by less.
_MAX_EXPOSURE_DRIFT = 0.4


class Attention:
    """Compares each frame with the last one that was examined, so that a slow change adds up.

    It knows nothing of verdicts, so what the kiosk shows of its work gives none away.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._frame_s = self._examined_s = self._face_s = self._stirred_s = -math.inf
        self._tracks: Sequence[Track] = ()
        self._examined_grey = np.zeros((THUMBNAIL_PX, THUMBNAIL_PX), np.uint8)
        self._thumbnail: tuple[Pixels, Pixels] | None = None

    def wants(self, time_s: float, frame_bgr: Pixels) -> bool:
        """To be asked of every frame. If it is examined, `note` must follow."""
        rules = self._rules
        next_frame_s, self._frame_s = 2 * time_s - self._frame_s, time_s
        due = next_frame_s - self._examined_s > rules.max_unexamined_s
        if self._tracks:
            # So that the first moment for a verdict is not missed.
            due |= self._examined_s < self._tracks[0].first_s + rules.min_span_s - MARGIN_S <= time_s
            return due or self._a_face_changed(frame_bgr) or self.someone_intrudes(frame_bgr)
        # Until the door has seen for itself that the face is gone.
        if self._examined_s - self._face_s <= rules.max_absence_s:
            return True
        if due and np.count_nonzero(self.stirred(frame_bgr)) >= _STIR_CELLS:
            self._stirred_s = time_s
        # Someone who has just stopped moving may only now be sharp enough to find.
        awake = time_s - max(self._stirred_s, self._face_s) <= rules.stay_awake_s
        return due and (awake or time_s - self._examined_s >= rules.max_asleep_s)

    def note(self, time_s: float, frame_bgr: Pixels, tracks: Sequence[Track]) -> None:
        self._examined_s, self._tracks, self._examined_grey = time_s, tracks, self._grey(frame_bgr)
        if tracks:
            self._face_s = time_s

    def stirred(self, frame_bgr: Pixels) -> Pixels:
        """Which cells of the thumbnail have changed."""
        return cv2.absdiff(self._grey(frame_bgr), self._examined_grey) > _STIR_LEVELS

    def exposure_is_changing(self, time_s: float, frame_bgr: Pixels) -> bool:
        if time_s - self._examined_s > self._rules.max_frame_gap_s:
            return False
        # The median, since a visitor who steps in changes only a part of the picture.
        now, then = self._grey(frame_bgr)[::3, ::3], self._examined_grey[::3, ::3]
        ratios = ((now + np.float32(4)) / (then + np.float32(4)))[np.minimum(now, then) < 250]
        ratios.sort()
        elapsed_s = max(time_s - self._examined_s, 0.1)
        return len(ratios) > 0 and abs(math.log(ratios[len(ratios) // 2])) > _MAX_EXPOSURE_DRIFT * elapsed_s

    def someone_intrudes(self, frame_bgr: Pixels) -> bool:
        if not self._tracks:
            return False
        height_px, width_px = frame_bgr.shape[:2]
        changed = cv2.absdiff(self._grey(frame_bgr), self._examined_grey) > _INTRUSION_LEVELS
        for track in self._tracks:
            left, top, width, height = surrounding_window(frame_bgr, track.face)
            rows = slice(top * THUMBNAIL_PX // height_px, -(-(top + height) * THUMBNAIL_PX // height_px))
            columns = slice(left * THUMBNAIL_PX // width_px, -(-(left + width) * THUMBNAIL_PX // width_px))
            changed[rows, columns] = False
        changed_px = np.count_nonzero(changed) * width_px * height_px / changed.size
        return bool(changed_px >= _INTRUSION_SHARE * self._tracks[0].face.size_px ** 2)

    def _a_face_changed(self, frame_bgr: Pixels) -> bool:
        return any(Appearance(frame_bgr, each.face).likeness(each.appearance) < _MIN_LIKENESS for each in self._tracks)

    def _grey(self, frame_bgr: Pixels) -> Pixels:
        if not (self._thumbnail and self._thumbnail[0] is frame_bgr):
            small_bgr = shrink(frame_bgr, THUMBNAIL_PX, THUMBNAIL_PX, rows_each=1)
            self._thumbnail = frame_bgr, cv2.cvtColor(small_bgr, cv2.COLOR_BGR2GRAY)
        return self._thumbnail[1]
