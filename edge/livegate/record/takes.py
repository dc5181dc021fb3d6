"""Cutting a stream of frames into presentations. It does no I/O, and is given the time."""

import math
from collections.abc import Sequence

from livegate.door.rules import RULES
from livegate.door.visits import is_rival
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.quality import find_flaw
from livegate.vision.repeats import Repeats
from livegate.vision.result import ADVICE

CLIP_FPS = 5
CLIP_FRAMES = 10
# Fewer may be someone walking through the picture.
MIN_CLIP_FRAMES = 5


class Takes:
    """A presentation gives one clip however long it stays: the next starts only after the view has been empty."""

    def __init__(self, *, clear_first: bool) -> None:
        self._frames_bgr: list[Pixels] = []
        self._served = clear_first
        self._seen_s: float | None = None
        self._due_s = -math.inf
        self._repeats = Repeats()
        self.advice = ""

    def see(self, time_s: float, frame_bgr: Pixels, faces: Sequence[Face]) -> list[Pixels]:
        """The frames of a clip, if this frame completes one. `faces` come largest first."""
        if self._repeats.is_repeat(frame_bgr) and faces:
            return []
        if faces or self._seen_s is None:
            self._seen_s = time_s
        if time_s - self._seen_s >= RULES.leave_s:
            self._served = False
        if self._served:
            self.advice = "take every face out of view"
        elif not faces:
            self.advice = "ready: show the next one"
            return self.finish() if time_s - self._seen_s >= RULES.leave_s else []
        elif any(is_rival(other, faces[0], RULES) for other in faces[1:]):
            self.advice = "more than one face: keep the other out of view"
        elif flaw := find_flaw(frame_bgr, faces[0]):
            self.advice = ADVICE[flaw]
        elif time_s >= self._due_s:
            return self._keep(time_s, frame_bgr)
        return []

    def finish(self) -> list[Pixels]:
        """The clip that was under way, if it is long enough."""
        frames_bgr, self._frames_bgr = self._frames_bgr, []
        return frames_bgr if len(frames_bgr) >= MIN_CLIP_FRAMES else []

    def _keep(self, time_s: float, frame_bgr: Pixels) -> list[Pixels]:
        self._frames_bgr = [earlier for earlier in self._frames_bgr if earlier.shape == frame_bgr.shape] + [frame_bgr]
        # The margin lets every fourth frame of twenty a second be due in floating point.
        self._due_s = time_s + 1 / CLIP_FPS - 1e-6
        self.advice = "recording: keep it in view"
        self._served = len(self._frames_bgr) == CLIP_FRAMES
        return self.finish() if self._served else []
