"""What the installer's view shows. All of it could coach an attacker, so it is served only for the token."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

from livegate.door.events import Attempt, Event, Lockout, Pause
from livegate.door.words import describe
from livegate.vision.checker import Checker
from livegate.vision.crop import crop_face
from livegate.vision.pixels import Pixels
from livegate.vision.result import RetryReason, Verdict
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
    """The loop only appends to it. The sums and the picture are made by the thread that asks."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._thresholds = {"screening": checker.screening_threshold, "confirming": checker.threshold}
        self._spoof_below = checker.thresholds.spoof
        self._samples: deque[_Sample] = deque(maxlen=_MAX_FRAMES)
        self._attempts: deque[dict[str, Any]] = deque(maxlen=_MAX_ATTEMPTS)
        self._status, self._examined_s = Status(), -math.inf

    def follow(self, now_s: float, events: Sequence[Event], status: Status) -> None:
        earlier, self._status = self._status, status
        if (examined := status.examined) and examined is not earlier.examined:
            scores = (sighting.screened.live_score for sighting in examined.seen.sightings if sighting.screened)
            self._samples.append(_Sample(now_s, "screening", next(scores, None), examined.stage_s))
            self._examined_s = now_s
        if (done := status.confirmation) and done is not earlier.confirmation:
            self._samples.append(_Sample(now_s, "confirming", done.score.live_score, {"confirming": done.duration_s}))
        self._attempts.extendleft(
            [self._row(event) for event in events if isinstance(event, Attempt | Pause | Lockout)]
        )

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
            "attempts": list(self._attempts.copy()),
        }

    def face(self, now_s: float) -> Pixels | None:
        """A crop of the largest one."""
        examined = self._fresh(now_s)
        if not (examined and examined.seen.sightings):
            return None
        return crop_face(examined.frame_bgr, examined.seen.sightings[0].face, _CROP_SCALE, _CROP_PX)

    def _row(self, event: Attempt | Pause | Lockout) -> dict[str, Any]:
        words = describe(event)
        if not isinstance(event, Attempt):
            outcome = "lock-out" if isinstance(event, Lockout) else "pause"
        elif event.verdict is Verdict.LIVE:
            outcome = "unlocked" if event.unlocked else "kept out" if event.reason else "live"
        else:
            outcome = event.verdict
            if event.live_score is not None and (outcome is Verdict.SPOOF or event.reason == RetryReason.UNSURE):
                words = f"{self._failed_stage(event.live_score)}: {words}"
        return {"sequence": event.sequence, "time": event.time, "outcome": outcome, "words": words}

    def _failed_stage(self, live_score: float) -> str:
        confirmed = (s.score for s in self._samples if s.stage == "confirming" and s.score is not None)
        stage = "confirming" if any(round(score, 4) == live_score for score in confirmed) else "screening"
        return f"failed {stage}, which needs {self._thresholds[stage]:.3f}"

    def _fresh(self, now_s: float) -> Examined | None:
        return self._status.examined if now_s - self._examined_s <= _STALE_S else None
