"""From the frames of one continuous face to live, spoof or doubt."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from livegate.door.rules import Rules
from livegate.vision.cascade import Thresholds
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.result import RetryReason, Score, Verdict


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    """One face in one frame. `confirm` runs the costly second stage on it, and `age_s` grows meanwhile."""

    time_s: float
    frame_bgr: Pixels
    face: Face
    flaw: RetryReason | None
    score: Score
    confirm: Callable[[], Score]
    age_s: Callable[[], float]


class Finding(NamedTuple):
    verdict: Verdict
    score: Score | None


class Evidence:
    def __init__(self, rules: Rules, thresholds: Thresholds) -> None:
        self._rules, self._thresholds = rules, thresholds
        self._scores: deque[tuple[float, Score]] = deque()
        self._candidates: deque[Look] = deque()
        self._confirmed_s = 0.0
        # A frame that was confirmed alone, and waits for a later one.
        self._held: tuple[Look, Score] | None = None
        # The frames behind a live finding, oldest first.
        self.passed: tuple[Look, ...] = ()

    def is_stale(self, now_s: float) -> bool:
        return not self._scores or now_s - self._scores[-1][0] > self._rules.window_s

    def is_long_enough(self, now_s: float) -> bool:
        # The margin lets eight frames at 20 a second span 0.4 s in floating point.
        return now_s - self._scores[0][0] >= self._rules.min_span_s - 1e-6

    def add(self, look: Look, *, urgent: bool = False) -> Finding | None:
        """Weigh a frame with no flaw. A live finding always means that this very frame was confirmed.

        Once live, a frame is confirmed again when one is due, or at once if `urgent`.
        """
        if self._thresholds.verdict(look.score) is Verdict.ERROR:
            return Finding(Verdict.ERROR, None)
        self._remember(look)
        rules = self._rules
        if not self.passed and (len(self._scores) < rules.min_frames or not self.is_long_enough(look.time_s)):
            return None
        failed = [score for _, score in self._scores if not self._passes(score)]
        if 1 - len(failed) / len(self._scores) < rules.min_pass_share:
            return self._objection(sorted(failed, key=lambda score: score.live_score)[len(failed) // 2])
        if not self._passes(look.score):
            return None
        if self.passed:
            return self._confirm(look) if urgent or look.time_s - self._confirmed_s >= rules.reconfirm_s else None
        if look.time_s - self._candidates[0].time_s < rules.min_separation_s:
            return None
        return self._confirm_pair(self._candidates[0], look, urgent=urgent)

    def _passes(self, score: Score) -> bool:
        return score.live_score >= self._thresholds.screening

    def _remember(self, look: Look) -> None:
        self._scores.append((look.time_s, look.score))
        if not self.passed and self._passes(look.score):
            self._candidates.append(look)
        oldest_s = look.time_s - self._rules.window_s
        while self._scores[0][0] < oldest_s:
            self._scores.popleft()
        while self._candidates and self._candidates[0].time_s < oldest_s:
            self._candidates.popleft()

    def _objection(self, score: Score) -> Finding | None:
        verdict = self._thresholds.verdict(score)
        return None if verdict is Verdict.LIVE else Finding(verdict, None if verdict is Verdict.ERROR else score)

    def _confirm(self, look: Look) -> Finding:
        score, self._confirmed_s = look.confirm(), look.time_s
        return self._objection(score) or Finding(Verdict.LIVE, Score(score.live_score))

    def _confirm_pair(self, earliest: Look, look: Look, *, urgent: bool) -> Finding | None:
        score = look.confirm()
        if objection := self._objection(score):
            return objection
        if self._held and self._held[0] is earliest:
            earlier = self._held[1]
        elif not urgent and 2 * look.age_s() > self._rules.max_frame_gap_s:
            # No frame is watched during a confirmation, and two in a row would lose a face that has yet to wait.
            self._held, self._candidates = (look, score), deque([look])
            return None
        else:
            earlier = earliest.confirm()
        if objection := self._objection(earlier):
            return objection
        self.passed, self._confirmed_s = (earliest, look), look.time_s
        self._candidates.clear()
        return Finding(Verdict.LIVE, Score(min(earlier.live_score, score.live_score)))
