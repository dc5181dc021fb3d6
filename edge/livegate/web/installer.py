"""What the installer's view shows. All of it could coach an attacker, so it is served only for the token."""

from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

import cv2

from livegate.door.events import Attempt, Event
from livegate.door.sight import Sight
from livegate.door.words import describe
from livegate.vision.checker import Checker
from livegate.vision.colour import hscbb
from livegate.vision.crop import crop_face
from livegate.vision.pixels import Pixels

_SPAN_S = 15.0
_MAX_FRAMES, _MAX_ATTEMPTS = 512, 20
_STALE_S = 2.0
_CROP_SCALE, _CROP_PX = 1.6, 160


class _Sample(NamedTuple):
    time_s: float
    screening: float | None
    confirming: float | None
    stage_s: dict[str, float]


class Monitor:
    """The loop only appends to it. The sums and the pictures are made by the thread that asks."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._thresholds = {"screening": checker.screening_threshold, "confirming": checker.threshold}
        self._spoof_below = checker.thresholds.spoof
        self._samples: deque[_Sample] = deque(maxlen=_MAX_FRAMES)
        self._attempts: deque[Attempt] = deque(maxlen=_MAX_ATTEMPTS)
        self._sight: Sight | None = None
        self._paused_s = 0.0

    def follow(self, now_s: float, events: Sequence[Event], sight: Sight | None, paused_s: float) -> None:
        self._paused_s = paused_s
        self._attempts.extendleft([event for event in events if isinstance(event, Attempt)])
        if sight and sight is not self._sight:
            screening, confirming = (score.live_score if score else None for score in (sight.screened, sight.confirmed))
            self._samples.append(_Sample(now_s, screening, confirming, sight.stage_s))
            self._sight = sight

    def report(self, now_s: float) -> dict[str, Any]:
        samples = [sample for sample in self._samples.copy() if now_s - sample.time_s <= _SPAN_S]
        stages_ms = defaultdict(list)
        for sample in samples:
            for stage, time_s in sample.stage_s.items():
                stages_ms[stage].append(1000 * time_s)
        sight = self._fresh_sight(now_s)
        return {
            "model": self._checker.manifest.name,
            "accelerator": self._checker.accelerator,
            "thresholds": self._thresholds,
            "spoof_below": self._spoof_below,
            "fps": (len(samples) - 1) / (now_s - samples[0].time_s) if len(samples) > 1 else 0,
            "paused_s": self._paused_s,
            "size_px": sight.frame_bgr.shape[1::-1] if sight else None,
            "boxes": [face.box for face in sight.faces] if sight else [],
            "span_s": _SPAN_S,
            "scores": {
                stage: [(now_s - s.time_s, score) for s in samples if (score := getattr(s, stage)) is not None]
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
        sight = self._fresh_sight(now_s)
        if not (sight and sight.faces):
            return None
        channels = cv2.split(hscbb(crop_face(sight.frame_bgr, sight.faces[0], _CROP_SCALE, _CROP_PX)))
        return cv2.hconcat([cv2.normalize(channel, channel, 0, 255, cv2.NORM_MINMAX) for channel in channels])

    def _fresh_sight(self, now_s: float) -> Sight | None:
        return self._sight if self._sight and now_s - self._samples[-1].time_s <= _STALE_S else None
