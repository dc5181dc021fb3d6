"""The attempt: a state machine with no I/O, given the time as an argument."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from livegate.door.events import Attempt, Lockout, Reason
from livegate.door.evidence import Evidence, Finding, Look
from livegate.door.rules import Rules
from livegate.door.track import Track, has_rival
from livegate.door.turns import Turns
from livegate.vision.cascade import Thresholds
from livegate.vision.faces import Face
from livegate.vision.quality import doubt
from livegate.vision.result import RetryReason, Score, Verdict


class Policy(Enum):
    """What follows a live verdict."""

    REPORT = auto()
    ADMIT_ANYONE = auto()
    AWAIT_GRANT = auto()


@dataclass(frozen=True, slots=True)
class Grant:
    """An authoriser's answer. With no `attempt_id` it is a badge, for whoever is at the door."""

    time_s: float
    attempt_id: str | None = None
    granted: bool = True


@dataclass(frozen=True, slots=True)
class Ask:
    attempt_id: str
    live_score: float
    looks: tuple[Look, ...]


@dataclass(frozen=True, slots=True)
class Unlock:
    """Live and authorised. The door may be opened once, and not after `deadline_s`."""

    attempt: Attempt
    deadline_s: float


Step = Attempt | Lockout | Ask | Unlock


@dataclass(slots=True)
class _Open:
    id: str
    started_s: float
    track: Track
    evidence: Evidence
    score: Score | None = None
    frames: int = 0
    missing: bool = False
    rival_s: float = -math.inf
    hindrances: Counter[str] = field(default_factory=Counter)
    # The reason of the `retry` just before this attempt, on the same face.
    told: str | None = None
    live_s: float | None = None
    grant: Grant | None = None


class Gate:
    def __init__(self, rules: Rules, thresholds: Thresholds, policy: Policy, new_id: Callable[[], str]) -> None:
        self._rules, self._thresholds, self._policy, self._new_id = rules, thresholds, policy, new_id
        self._turns = Turns(rules)
        self._open: _Open | None = None
        self._badge: Grant | None = None

    @property
    def paused_until_s(self) -> float:
        return self._turns.paused_until_s

    def could_conclude(self, now_s: float) -> bool:
        """Whether a frame taken now could bring a verdict, or open the door."""
        attempt = self._open
        if attempt is None or attempt.evidence.is_stale(now_s):
            return False
        if attempt.live_s is None:
            return attempt.evidence.is_long_enough(now_s)
        return self._fresh_grant(attempt, now_s) is not None

    def see(self, now_s: float, faces: Sequence[Face], look_at: Callable[[Face], Look]) -> list[Step]:
        """Take the faces of the frame captured at `now_s`, largest first. `look_at` is called only when needed."""
        steps = self.tick(now_s)
        admitted = self._turns.admits(now_s, faces)
        if attempt := self._open:
            face = attempt.track.match(faces, self._rules.max_shift, self._rules.max_growth)
            if flaw := self._discontinuity(attempt, now_s, faces, face):
                steps += self._clear(attempt, now_s, flaw)
                face = faces[0] if admitted else None
            attempt.missing = face is None
        if not self._open and admitted:
            face = faces[0]
            self._open = self._begin(now_s, face)
        if self._open and face:
            steps += self._judge(self._open, now_s, face, faces, look_at)
        return steps

    def tick(self, now_s: float) -> list[Step]:
        """Let time pass with no new frame."""
        attempt, rules = self._open, self._rules
        if attempt is None:
            return []
        if now_s - attempt.track.seen_s > rules.leave_s:
            return self._abandon(attempt, now_s, Reason.LEFT if attempt.missing else Reason.TOO_FEW_FRAMES)
        if attempt.live_s is not None:
            if now_s - attempt.live_s > rules.grant_s:
                return self._refuse(attempt, now_s)
            if attempt.evidence.is_stale(now_s):
                return self._abandon(attempt, now_s, Reason.UNSTEADY)
        elif now_s - attempt.started_s > rules.attempt_s:
            return self._time_out(attempt, now_s)
        return []

    def answer(self, now_s: float, grant: Grant) -> list[Step]:
        """A grant opens nothing by itself: the next frame that is confirmed does."""
        attempt = self._open
        if grant.attempt_id is None:
            if grant.granted:
                self._badge = grant
                self._turns.invite()
        elif attempt and attempt.id == grant.attempt_id and attempt.live_s is not None:
            if not grant.granted:
                return self._refuse(attempt, now_s)
            attempt.grant = attempt.grant or grant
        return []

    def interrupt(self, now_s: float, reason: Reason) -> list[Step]:
        """End the open attempt, however short it was."""
        return self._report(self._open, now_s, reason) if self._open else []

    def _begin(self, now_s: float, face: Face) -> _Open:
        return _Open(self._new_id(), now_s, Track(face, now_s), Evidence(self._rules, self._thresholds))

    def _discontinuity(self, attempt: _Open, now_s: float, faces: Sequence[Face], face: Face | None) -> Reason | None:
        unseen_s = now_s - attempt.track.seen_s
        if face:
            return Reason.TOO_FEW_FRAMES if unseen_s > self._rules.max_frame_gap_s else None
        if has_rival(attempt.track.face, faces, self._rules):
            return Reason.UNSTEADY
        return Reason.LEFT if unseen_s > self._rules.max_absence_s else None

    def _clear(self, attempt: _Open, now_s: float, reason: Reason) -> list[Step]:
        if attempt.live_s is not None:
            # An answer about this face must not reach the next one, so the id ends here.
            return self._report(attempt, now_s, reason)
        attempt.evidence = Evidence(self._rules, self._thresholds)
        attempt.hindrances[reason] += 1
        return []

    def _judge(
        self, attempt: _Open, now_s: float, face: Face, faces: Sequence[Face], look_at: Callable[[Face], Look]
    ) -> list[Step]:
        look = look_at(face)
        attempt.track, attempt.frames = Track(face, now_s), attempt.frames + 1
        if attempt.live_s is None:
            attempt.score = look.score
        if has_rival(face, faces, self._rules):
            # One such frame may be a false detection: it is skipped, and only another soon after clears.
            repeated, attempt.rival_s = now_s - attempt.rival_s <= self._rules.max_frame_gap_s, now_s
            return self._clear(attempt, now_s, Reason.MULTIPLE_FACES) if repeated else []
        if look.flaw:
            attempt.hindrances[look.flaw] += 1
            return []
        grant = self._fresh_grant(attempt, now_s)
        finding = attempt.evidence.add(look, urgent=grant is not None)
        return self._conclude(attempt, now_s, finding, grant) if finding else []

    def _fresh_grant(self, attempt: _Open, now_s: float) -> Grant | None:
        if self._policy is Policy.ADMIT_ANYONE:
            return Grant(now_s)
        grant = attempt.grant or self._badge
        fresh = self._policy is Policy.AWAIT_GRANT and grant and now_s - grant.time_s <= self._rules.grant_s
        return grant if fresh else None

    def _conclude(self, attempt: _Open, now_s: float, finding: Finding, grant: Grant | None) -> list[Step]:
        if finding.verdict is not Verdict.LIVE:
            return self._reject(attempt, now_s, finding)
        assert finding.score is not None
        first = attempt.live_s is None
        if first:
            attempt.live_s, attempt.score = now_s, finding.score
            self._turns.vouch(attempt.track.face)
        if grant:
            self._badge = None
            self._turns.serve(attempt.track)
            self._turns.forgive()
            deadline_s = min(now_s + self._rules.max_frame_age_s, grant.time_s + self._rules.grant_s)
            return [Unlock(self._close(attempt, now_s, Verdict.LIVE, authorised=True), deadline_s)]
        if self._policy is Policy.REPORT:
            self._turns.serve(attempt.track)
            return [self._close(attempt, now_s, Verdict.LIVE)]
        return [Ask(attempt.id, finding.score.live_score, attempt.evidence.passed)] if first else []

    def _reject(self, attempt: _Open, now_s: float, finding: Finding) -> list[Step]:
        # A badge buys one try.
        self._badge, attempt.live_s, attempt.score = None, None, finding.score
        if finding.verdict is Verdict.ERROR:
            self._turns.serve(attempt.track)
            return [self._close(attempt, now_s, Verdict.ERROR, Reason.MODEL_FAULT)]
        verdict = Verdict.RETRY if doubt(finding.verdict, attempt.track.face) else Verdict.SPOOF
        refusal = self._close(attempt, now_s, verdict, RetryReason.UNSURE if verdict is Verdict.RETRY else None)
        # Doubt is rationed as a spoof is: the attacks that come closest to passing must not get more tries.
        lockout_s = self._turns.penalise(now_s, attempt.track)
        return [refusal] if lockout_s is None else [refusal, Lockout(lockout_s)]

    def _refuse(self, attempt: _Open, now_s: float) -> list[Step]:
        # A badge that came just as the wait ran out still gets its attempt.
        if not (self._badge and self._fresh_grant(attempt, now_s)):
            self._turns.serve(attempt.track)
        return self._report(attempt, now_s, Reason.NOT_AUTHORISED)

    def _time_out(self, attempt: _Open, now_s: float) -> list[Step]:
        steps = self._abandon(attempt, now_s, Reason.TOO_FEW_FRAMES)
        if not attempt.missing:
            self._open = self._begin(now_s, attempt.track.face)
            self._open.track, self._open.told = attempt.track, _retry_reason(attempt, Reason.TOO_FEW_FRAMES)
        return steps

    def _abandon(self, attempt: _Open, now_s: float, reason: Reason) -> list[Step]:
        """Report the attempt, unless it was a flicker of the detector, or would only repeat the last advice."""
        if attempt.frames < self._rules.min_frames:
            self._open = None
            return []
        return self._report(attempt, now_s, reason)

    def _report(self, attempt: _Open, now_s: float, reason: Reason) -> list[Step]:
        if attempt.live_s is not None:
            gave_up = reason in (Reason.LEFT, Reason.ENDED) and not self._fresh_grant(attempt, now_s)
            return [self._close(attempt, now_s, Verdict.LIVE, Reason.NOT_AUTHORISED if gave_up else reason)]
        advice = reason if reason is Reason.CAMERA_FAULT else _retry_reason(attempt, reason)
        retry = self._close(attempt, now_s, Verdict.RETRY, advice)
        return [] if advice == attempt.told or not attempt.frames else [retry]

    def _close(
        self, attempt: _Open, now_s: float, verdict: Verdict, reason: str | None = None, *, authorised: bool = False
    ) -> Attempt:
        self._open = None
        score = attempt.score
        return Attempt(
            id=attempt.id,
            verdict=verdict,
            live_score=round(score.live_score, 4) if score and math.isfinite(score.live_score) else None,
            attack=score.attack if score and verdict is Verdict.SPOOF else None,
            reason=reason,
            authorised=authorised,
            unlocked=False,
            duration_s=round((now_s if attempt.live_s is None else attempt.live_s) - attempt.started_s, 3),
        )


def _retry_reason(attempt: _Open, otherwise: Reason) -> str:
    """What was wrong most often while the face was there."""
    counted = (reason for reason, _ in attempt.hindrances.most_common() if reason != Reason.LEFT)
    return next(counted, Reason.UNSTEADY if attempt.hindrances and not attempt.missing else otherwise)
