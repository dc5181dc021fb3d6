"""What the installer's view shows. All of it could coach an attacker, so it is served only for the token."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

import cv2

from livegate.door.events import Attempt, Event
from livegate.door.words import describe
from livegate.vision.checker import Checker
from livegate.vision.colour import hscbb
from livegate.vision.crop import crop_face
from livegate.vision.pixels import Pixels
from livegate.web.status import Examined, Status

_SPAN_S = 15.0
_MAX_FRAMES, _MAX_ATTEMPTS = 512, 20
_STALE_S = 2.0
_CROP_SCALE, _CROP_PX = 1.6, 160


class _Sample(NamedTuple):
    """One examined frame, or one confirmation. `stage` is the network that gave `score`."""

    time_s: float
    stage: str
    score: float | None
    stage_s: dict[str, float]


class Monitor:
    """The loop only appends to it. The sums and the pictures are made by the thread that asks."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._thresholds = {"screening": checker.screening_threshold, "confirming": checker.threshold}
        self._spoof_below = checker.thresholds.spoof
        self._samples: deque[_Sample] = deque(maxlen=_MAX_FRAMES)
        self._attempts: deque[Attempt] = deque(maxlen=_MAX_ATTEMPTS)
        self._status, self._examined_s = Status(), -math.inf

    def follow(self, now_s: float, events: Sequence[Event], status: Status) -> None:
        earlier, self._status = self._status, status
        self._attempts.extendleft([event for event in events if isinstance(event, Attempt)])
        if (examined := status.examined) and examined is not earlier.examined:
            scores = (sighting.screened.live_score for sighting in examined.seen.sightings if sighting.screened)
            self._samples.append(_Sample(now_s, "screening", next(scores, None), examined.stage_s))
            self._examined_s = now_s
        if (done := status.confirmation) and done is not earlier.confirmation:
            self._samples.append(_Sample(now_s, "confirming", done.score.live_score, {"confirming": done.duration_s}))

    def report(self, now_s: float) -> dict[str, Any]:
        samples = [sample for sample in self._samples.copy() if now_s - sample.time_s <= _SPAN_S]
        stages_ms = defaultdict(list)
        for sample in samples:
            for stage, time_s in sample.stage_s.items():
                stages_ms[stage].append(1000 * time_s)
        examined, frames = self._fresh(now_s), [sample for sample in samples if sample.stage == "screening"]
        return {
            "model": self._checker.manifest.name,
            "accelerator": self._checker.accelerator,
            "thresholds": self._thresholds,
            "spoof_below": self._spoof_below,
            "fps": (len(frames) - 1) / (now_s - frames[0].time_s) if len(frames) > 1 else 0,
            "paused_s": self._status.paused_s,
            "size_px": examined.frame_bgr.shape[1::-1] if examined else None,
            "boxes": [sighting.face.box for sighting in examined.seen.sightings] if examined else [],
            "span_s": _SPAN_S,
            "scores": {
                stage: [(now_s - s.time_s, s.score) for s in samples if s.stage == stage and s.score is not None]
                for stage in self._thresholds
            },
            "stages": [
                {"name": stage, "median_ms": median(times_ms), "max_ms": max(times_ms), "runs": len(times_ms)}
                for stage, times_ms in stages_ms.items()
            ],
            "attempts": [attempt.as_dict() | {"words": describe(attempt)} for attempt in self._attempts.copy()],
        }

    def channels(self, now_s: float) -> Pixels | None:
        """H, S, Cb and b* of the largest face, side by side. Each is stretched, or Cb and b* would be flat grey."""
        examined = self._fresh(now_s)
        if not (examined and examined.seen.sightings):
            return None
        face = examined.seen.sightings[0].face
        channels = cv2.split(hscbb(crop_face(examined.frame_bgr, face, _CROP_SCALE, _CROP_PX)))
        return cv2.hconcat([cv2.normalize(channel, channel, 0, 255, cv2.NORM_MINMAX) for channel in channels])

    def _fresh(self, now_s: float) -> Examined | None:
        return self._status.examined if now_s - self._examined_s <= _STALE_S else None
