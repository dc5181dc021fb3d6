"""How the looks at one face add up to live, spoof or doubt."""

import math
from collections import deque
from typing import NamedTuple

from livegate.door.messages import Confirm
from livegate.door.rules import MARGIN_S, Rules
from livegate.vision.cascade import Thresholds
from livegate.vision.faces import Face
from livegate.vision.result import Score, Verdict


class Finding(NamedTuple):
    """Doubt is a `retry`."""

    verdict: Verdict
    score: Score | None


class Evidence:
    """A look is one confirmation, or a stretch of frames that failed screening.

    What speaks for a face holds only within one unbroken run of frames. What speaks against it outlives a break, and
    has to be made up for, so that neither waiting nor flickering gives a fresh chance.
    """

    def __init__(self, rules: Rules, thresholds: Thresholds) -> None:
        self._rules, self._thresholds = rules, thresholds
        self._screened: deque[tuple[float, Score]] = deque()
        self._started_s = self._looked_s = self._screening_due_s = -math.inf
        self._passed: list[tuple[Confirm, Score]] = []
        self._credit = self._spoofs = self._clear_run = self._unclear = 0
        self._has_passed = self._has_failed = self._impossible = self._flawed = self._awaited_flawed = False
        self._failed: Score | None = None
        self._unclear_score: Score | None = None
        self.looks = self.failures = 0
        self.last_failed = False
        # The confirmation that is under way, for as long as its answer would count.
        self.awaited: Confirm | None = None

    @property
    def confirmations(self) -> tuple[Confirm, ...]:
        """The last two that passed, oldest first."""
        return tuple(request for request, _ in self._passed)

    @property
    def is_in_debt(self) -> bool:
        """Whether a look has failed, and has not been made up for."""
        return self._has_failed and self._credit < self._rules.live_credit

    @property
    def is_spoof(self) -> bool:
        return self._spoofs >= self._rules.spoof_looks + self._has_passed

    def is_live(self, *, strict: bool) -> bool:
        rules = self._rules
        has_credit = self._credit >= rules.live_credit and (not strict or self._clear_run >= rules.clear_looks)
        return has_credit and self._is_confirmable() and not (self._impossible or self.is_spoof)

    def is_stale(self, now_s: float) -> bool:
        return not self._screened or now_s - self._screened[-1][0] > self._rules.window_s

    def is_long_enough(self) -> bool:
        rules, screened = self._rules, self._screened
        return len(screened) >= rules.min_frames and screened[-1][0] - self._started_s >= rules.min_span_s - MARGIN_S

    def break_run(self) -> None:
        self._screened.clear()
        self._forget_passes()
        self._credit = min(self._credit, 0)
        if not self.last_failed:
            self._looked_s = -math.inf

    def pass_to_another_face(self) -> None:
        """The debt stays with the attempt, but nobody is called a spoof for another's looks."""
        self.break_run()
        self._spoofs, self._has_passed = 0, False

    def renew(self, *, forgive: bool) -> None:
        """Count afresh towards clearly live, and with `forgive` towards doubt too."""
        self._unclear = 0
        if forgive:
            self.failures, self._spoofs, self._has_failed = 0, 0, False

    def add_frame(self, frame_s: float, face: Face, screened: Score, *, flawed: bool = False) -> None:
        """Screening can fail a look, but never pass one. A `flawed` frame can cost credit, but condemns nobody."""
        self._flawed = flawed
        if self._thresholds.verdict(screened) is Verdict.ERROR:
            self._impossible = True
            return
        if self._screened and self.is_stale(frame_s):
            self.break_run()
        if not self._screened:
            self._started_s = frame_s
        self._screened.append((frame_s, screened))
        while self._screened[0][0] < frame_s - self._rules.window_s:
            self._screened.popleft()
        judgeable = self.is_long_enough() or not self.looks
        if judgeable and frame_s >= self._screening_due_s - MARGIN_S and not self._screens_well():
            self._fail_screening(frame_s, face)

    def is_due(self, *, strict: bool, again_s: float) -> bool:
        """Whether the newest frame should be confirmed. A face that has its credit is due after `again_s`."""
        rules = self._rules
        if not self._is_confirmable():
            return False
        if self.last_failed:
            wait_s = rules.min_span_s
        elif self._credit >= rules.live_credit and not strict:
            wait_s = again_s
        else:
            wait_s = rules.min_separation_s
        # The look that could decide waits until the run is long enough, so that it is of the newest frame.
        if self._passed and not self.is_long_enough():
            return False
        frame_s = self._screened[-1][0]
        return frame_s > self._looked_s and frame_s - self._looked_s >= wait_s - MARGIN_S

    def request(self, face: Face) -> Confirm:
        self._looked_s, screened = self._screened[-1]
        self.awaited, self._awaited_flawed = Confirm(self._looked_s, face, screened), self._flawed
        return self.awaited

    def add_answer(self, request: Confirm, score: Score) -> None:
        self.awaited = None
        verdict = self._thresholds.verdict(score)
        if verdict is Verdict.ERROR:
            self._impossible = True
        elif verdict is Verdict.LIVE:
            self._pass(request, score)
        else:
            self._fail(
                request.frame_s, request.face, score, is_low=verdict is Verdict.SPOOF, flawed=self._awaited_flawed
            )

    def finding(self, *, strict: bool) -> Finding | None:
        """With `strict`, only a face that is clearly live is live."""
        rules = self._rules
        if self._impossible:
            return Finding(Verdict.ERROR, None)
        if self.is_spoof:
            return Finding(Verdict.SPOOF, self._failed)
        if self.failures >= rules.max_failures:
            return Finding(Verdict.RETRY, self._failed)
        if strict and self._unclear >= rules.max_unclear_looks:
            return Finding(Verdict.RETRY, self._unclear_score)
        if not self.is_live(strict=strict):
            return None
        return Finding(Verdict.LIVE, Score(min(score.live_score for _, score in self._passed)))

    def _failed_screenings(self) -> list[Score]:
        return [score for _, score in self._screened if score.live_score < self._thresholds.screening]

    def _screens_well(self) -> bool:
        return 1 - len(self._failed_screenings()) / len(self._screened) >= self._rules.min_pass_share

    def _is_confirmable(self) -> bool:
        newest_passes = bool(self._screened) and self._screened[-1][1].live_score >= self._thresholds.screening
        return newest_passes and self._screens_well()

    def _fail_screening(self, frame_s: float, face: Face) -> None:
        failed = sorted(self._failed_screenings(), key=lambda score: score.live_score)
        score, most = failed[len(failed) // 2], 2 * len(failed) > len(self._screened)
        is_low = most and self._thresholds.verdict(score) is Verdict.SPOOF
        self._fail(frame_s, face, score, is_low=is_low, flawed=self._flawed)
        # These frames have had their say, and the next look is of later ones.
        while self._screened[0][0] < frame_s:
            self._screened.popleft()

    def _pass(self, request: Confirm, score: Score) -> None:
        self.looks, self.last_failed, self._has_passed = self.looks + 1, False, True
        # Capped, so that a long live past cannot hide a failure.
        self._credit = min(self._credit + 1, self._rules.live_credit)
        self._passed = [*self._passed[-1:], (request, score)]
        if score.live_score >= self._rules.clear_score:
            self._clear_run += 1
        else:
            self._clear_run, self._unclear, self._unclear_score = 0, self._unclear + 1, score

    def _fail(self, frame_s: float, face: Face, score: Score, *, is_low: bool, flawed: bool) -> None:
        rules = self._rules
        self.looks, self.last_failed, self._has_failed = self.looks + 1, True, True
        self._credit = max(self._credit - rules.failure_cost, -rules.failure_cost * rules.max_failures)
        self._looked_s, self._screening_due_s = frame_s, frame_s + rules.min_span_s
        self._forget_passes()
        if not flawed:
            self.failures, self._unclear, self._unclear_score = self.failures + 1, self._unclear + 1, score
            self._spoofs += is_low and face.is_sure
            # A spoof is reported with a score that is one.
            self._failed = score if is_low or not self._spoofs else self._failed

    def _forget_passes(self) -> None:
        self._passed, self._clear_run, self.awaited = [], 0, None
