"""The state machine: one input in, actions out."""

import math
from collections.abc import Callable
from typing import NamedTuple

from livegate.door.attempt import OpenAttempt
from livegate.door.authorisation import Authorisation, Policy
from livegate.door.bystanders import Bystanders
from livegate.door.events import Reason, Unlocking, Waiting
from livegate.door.evidence import Finding
from livegate.door.messages import (
    Action,
    Ask,
    Badge,
    Confirm,
    FacesSeen,
    Granted,
    Input,
    Interrupted,
    Pulsed,
    Recorded,
    Refused,
    Scored,
    Unlock,
    Withdrawn,
)
from livegate.door.rules import MARGIN_S, Rules
from livegate.door.tries import Tries
from livegate.door.visits import Phase, Visit, Visits, is_rival
from livegate.vision.cascade import Thresholds
from livegate.vision.result import RetryReason, Score, Verdict

_UNRECOGNISED = Reason.UNKNOWN_FACE, Reason.AMBIGUOUS_FACE, Reason.WRONG_BADGE


class _Pending(NamedTuple):
    request: Confirm
    visit: Visit
    asked_s: float


class Door:
    """Decides who gets in. It follows every face, has one attempt open, and awaits one confirmation at a time.

    With `record_first`, it unlocks only after its `unlocking` event has been `Recorded`.
    """

    def __init__(
        self,
        rules: Rules,
        thresholds: Thresholds,
        policy: Policy,
        new_id: Callable[[], str],
        *,
        record_first: bool = False,
    ) -> None:
        self._rules, self._new_id, self._record_first = rules, new_id, record_first
        self._authorisation = Authorisation(rules, policy)
        self._visits, self._tries = Visits(rules, thresholds), Tries(rules)
        self._attempt: OpenAttempt | None = None
        self._pending: _Pending | None = None
        self._pulsed = Pulsed(-math.inf, -math.inf)
        self._now_s = self._watched_s = -math.inf
        self._actions: list[Action] = []

    def paused_s(self, now_s: float) -> float:
        """What is left of the pause or the lock-out."""
        return max(0.0, self._tries.paused_until_s - now_s)

    def visit(self, appearance: int) -> Visit | None:
        return self._visits.get(appearance)

    def confirmations(self) -> tuple[Confirm, ...]:
        """Those that a later `Ask` may name. The frames of all others can be let go."""
        evidence = self._attempt.visit.evidence if self._attempt else None
        return (*evidence.confirmations, *filter(None, [evidence.awaited])) if evidence else ()

    def step(self, now_s: float, message: Input) -> list[Action]:
        self._now_s, self._actions = now_s, []
        self._expire()
        match message:
            case FacesSeen():
                self._see(message)
            case Scored():
                self._take_score(message)
            case Badge():
                self._take_badge(message)
            case Granted() if attempt := self._live_attempt(message.attempt_id):
                # It opens nothing by itself: the next frame does.
                attempt.grant = attempt.grant or message
                attempt.member = attempt.grant.member
            case Refused() if attempt := self._live_attempt(message.attempt_id):
                self._take_refusal(attempt, message)
            case Withdrawn() if (attempt := self._live_attempt(message.attempt_id)) and attempt.grant:
                attempt.grant, attempt.member, attempt.ask_from_s = None, None, now_s
            case Recorded() if attempt := self._live_attempt(message.attempt_id):
                self._take_record(attempt, written=message.written)
            case Pulsed():
                self._pulsed = message
            case Interrupted():
                self._interrupt(message.reason)
        return self._actions

    # Inputs.

    def _expire(self) -> None:
        attempt, rules, now_s = self._attempt, self._rules, self._now_s
        if self._pending and now_s - self._pending.asked_s > rules.max_confirm_s:
            self._pending.visit.evidence.break_run()
            self._pending = None
            if attempt:
                attempt.hindrances[Reason.TOO_SLOW] += 1
        if attempt is None:
            return
        visit = attempt.visit
        if now_s - visit.seen_s > rules.leave_s:
            self._abandon(attempt, Reason.LEFT if visit.missing else Reason.TOO_FEW_FRAMES)
        elif visit.phase is Phase.JUDGING:
            if now_s - attempt.started_s > rules.attempt_s and not self._is_under_way(attempt):
                self._advise_and_go_on(attempt)
        elif visit.phase is Phase.RECORDING and not attempt.recorded:
            if now_s - attempt.recording_s > rules.max_record_s:
                self._admit(attempt, Reason.NO_AUDIT)
        elif now_s - attempt.live_s > rules.grant_s:
            self._refuse(attempt, Reason.TOO_LATE if attempt.grant else self._authorisation.silence(attempt))
        elif visit.evidence.is_stale(now_s):
            self._abandon(attempt, Reason.UNSTEADY)

    def _see(self, seen: FacesSeen) -> None:
        self._watched_s = self._now_s
        self._visits.follow(seen)
        if (attempt := self._attempt) and (attempt.visit.broken or attempt.visit.is_poster):
            self._mend(attempt, attempt.visit.broken or Reason.LEFT)
        if (attempt := self._attempt) and self._should_give_way(attempt):
            self._abandon(attempt, Reason.UNSTEADY)
        if not self._attempt and (visit := self._next_in_turn()):
            self._attempt = OpenAttempt(self._new_id(), seen.frame_s, self._call_up(visit), Bystanders(self._rules))
        if attempt := self._attempt:
            self._weigh(attempt, seen)
            attempt.bystanders.follow(seen.frame_s, attempt.visit, self._visits, paused=self._is_paused())
            self._advance(attempt)

    def _take_score(self, scored: Scored) -> None:
        if not (self._pending and self._pending.request is scored.request):
            return
        (request, visit, asked_s), self._pending, attempt = self._pending, None, self._attempt
        if visit.evidence.awaited is request:
            visit.evidence.add_answer(request, scored.score)
            if attempt and visit is attempt.visit:
                # For as long as it took: a quick machine confirms the very frame that unlocks.
                attempt.fresh_until_s = self._now_s + min(self._now_s - asked_s, self._rules.max_frame_gap_s)
                attempt.score = attempt.score if attempt.is_live else scored.score
        if attempt:
            self._advance(attempt)

    def _take_badge(self, badge: Badge) -> None:
        self._authorisation.badge = badge
        for visit in self._visits:
            if visit.phase is Phase.SERVED:
                visit.phase, visit.evidence = Phase.QUEUEING, self._visits.new_evidence()

    def _take_refusal(self, attempt: OpenAttempt, refused: Refused) -> None:
        attempt.member, attempt.refusal = refused.member, refused.reason
        if refused.reason in _UNRECOGNISED and attempt.asks < self._rules.max_asks:
            attempt.ask_from_s = self._now_s + self._rules.ask_again_s
        else:
            self._authorisation.badge = None
            self._close(attempt, Phase.SERVED, Verdict.LIVE, refused.reason)

    def _take_record(self, attempt: OpenAttempt, *, written: bool) -> None:
        if attempt.visit.phase is Phase.RECORDING:
            attempt.recorded = written
            if not written:
                self._admit(attempt, Reason.NO_AUDIT)

    def _interrupt(self, reason: Reason) -> None:
        if self._attempt:
            self._report(self._attempt, reason)
        for visit in self._visits:
            visit.evidence.break_run()

    # The attempt.

    def _next_in_turn(self) -> Visit | None:
        return self._visits.next_in_turn(paused=self._is_paused())

    def _call_up(self, visit: Visit) -> Visit:
        """What has failed still counts, or waiting would be a fresh chance. Only advice earns one."""
        if visit.phase is Phase.RESTING and visit.doubted:
            visit.evidence = self._visits.new_evidence()
        visit.evidence.break_run()
        visit.evidence.renew(forgive=False)
        visit.phase = Phase.JUDGING
        return visit

    def _mend(self, attempt: OpenAttempt, reason: Reason) -> None:
        """Deal with a break in the run of the attempt's face."""
        earlier = attempt.visit
        if attempt.is_live or earlier.is_poster:
            # An answer about this face must not reach the next one, so the id ends here.
            self._abandon(attempt, reason)
            return
        attempt.hindrances[reason] += 1
        if earlier.missing and (visit := self._next_in_turn()):
            if not visit.evidence.is_in_debt and visit.phase is Phase.QUEUEING:
                visit.evidence, earlier.evidence = earlier.evidence, self._visits.new_evidence()
                visit.evidence.pass_to_another_face()
            earlier.phase, visit.told = Phase.QUEUEING, earlier.told
            self._call_up(visit)
            attempt.visit, attempt.bystanders = visit, Bystanders(self._rules)

    def _weigh(self, attempt: OpenAttempt, seen: FacesSeen) -> None:
        visit, attempt.usable = attempt.visit, False
        if not (visit.is_present and (screened := visit.sighting.screened)):
            return
        attempt.frames += 1
        if not visit.evidence.looks:
            attempt.score = screened
        if flaw := visit.sighting.flaw:
            attempt.hindrances[flaw] += 1
        elif not (seen.settling and seen.frame_s - attempt.started_s < self._rules.settling_s):
            attempt.usable = True
            visit.evidence.add_frame(seen.frame_s, visit.face, screened)

    def _advance(self, attempt: OpenAttempt) -> None:
        visit, now_s = attempt.visit, self._now_s
        if attempt.bystanders.suspect_failures() and not self._is_paused():
            self._actions.append(self._tries.count(now_s, spoof=False))
        strict = not attempt.is_live and (visit.suspect or visit.sighting.little_around or self._is_paused())
        finding, unproven = visit.evidence.finding(strict=strict), attempt.bystanders.unproven()
        if finding and finding.verdict is not Verdict.LIVE:
            self._reject(attempt, finding)
        elif attempt.is_live and attempt.bystanders.show_a_picture():
            # A recogniser may already have seen it.
            self._report(attempt, Reason.MULTIPLE_FACES)
        elif attempt.usable and now_s - self._watched_s <= self._rules.max_frame_gap_s:
            if unproven:
                attempt.hindrances[Reason.MULTIPLE_FACES] += 1
            elif finding and finding.score and now_s <= attempt.fresh_until_s:
                self._conclude(attempt, finding.score)
            if self._attempt and not self._pending:
                self._confirm_next(attempt, unproven, strict=strict)

    def _confirm_next(self, attempt: OpenAttempt, unproven: list[Visit], *, strict: bool) -> None:
        """The face in front comes first, since most spoofs end there, and last, so that its answer is fresh."""
        front, rules = attempt.visit, self._rules
        awaited = self._fresh_grant(attempt) or self._authorisation.may_ask(self._now_s, attempt)
        decisive = not unproven and (not attempt.is_live or awaited)
        again_s = 0 if decisive and self._now_s > attempt.fresh_until_s else rules.reconfirm_s
        due = attempt.bystanders.due() if front.evidence.confirmations else []
        if front.evidence.is_due(strict=strict, again_s=again_s):
            due.append(front)
        if visit := next(iter(due), None):
            self._pending = _Pending(visit.evidence.request(visit.face), visit, self._now_s)
            self._actions.append(self._pending.request)

    def _conclude(self, attempt: OpenAttempt, score: Score) -> None:
        visit, grant, first = attempt.visit, self._fresh_grant(attempt), not attempt.is_live
        if first:
            attempt.live_s, attempt.score, visit.phase, visit.suspect = self._now_s, score, Phase.WAITING, False
            visit.evidence.renew(forgive=True)
        if self._authorisation.policy is Policy.REPORT:
            self._close(attempt, Phase.SERVED, Verdict.LIVE)
        elif not grant:
            if first:
                self._actions.append(Waiting(attempt.id))
            if self._authorisation.may_ask(self._now_s, attempt):
                attempt.asks, attempt.ask_from_s = attempt.asks + 1, None
                badge = self._authorisation.fresh_badge(self._now_s)
                self._actions.append(
                    Ask(attempt.id, score.live_score, visit.evidence.confirmations, badge.number if badge else None)
                )
        elif self._pulsed.locked_s <= self._now_s < self._pulsed.free_s:
            # The door has locked again, and its relay is resting: a moment later it can open.
            pass
        elif attempt.recorded or not self._record_first:
            self._admit(attempt, grant)
        elif visit.phase is Phase.WAITING:
            attempt.recording_s, visit.phase = self._now_s, Phase.RECORDING
            self._actions.append(Unlocking(attempt.id))

    def _admit(self, attempt: OpenAttempt, outcome: Granted | Badge | Reason) -> None:
        """End an attempt that is live and authorised: with an unlock, or with the reason why not."""
        self._authorisation.badge, self._attempt, attempt.visit.phase = None, None, Phase.SERVED
        self._tries.forgive()
        if isinstance(outcome, Reason):
            self._actions.append(attempt.event(self._now_s, Verdict.LIVE, outcome, authorised=True))
            return
        deadline_s = min(attempt.visit.seen_s + self._rules.max_frame_age_s, outcome.time_s + self._rules.grant_s)
        self._actions.append(Unlock(attempt.event(self._now_s, Verdict.LIVE, authorised=True), deadline_s))

    def _reject(self, attempt: OpenAttempt, finding: Finding) -> None:
        visit = attempt.visit
        # A badge buys one try.
        self._authorisation.badge, attempt.score = None, finding.score
        if finding.verdict is Verdict.ERROR:
            self._close(attempt, Phase.SERVED, Verdict.ERROR, Reason.MODEL_FAULT)
        elif self._is_paused():
            visit.suspect |= finding.verdict is Verdict.SPOOF
            self._close(attempt, Phase.RESTING, Verdict.RETRY, Reason.PAUSED)
        elif finding.verdict is Verdict.SPOOF:
            self._close(attempt, Phase.BARRED, Verdict.SPOOF)
            self._actions.append(self._tries.count(self._now_s, spoof=True))
        elif visit.doubted:
            self._close(attempt, Phase.BARRED, Verdict.RETRY, RetryReason.UNSURE)
        else:
            visit.suspect = visit.doubted = True
            self._close(attempt, Phase.RESTING, Verdict.RETRY, RetryReason.UNSURE)
            # The attacks that come closest to passing must not get more tries than the others.
            self._actions.append(self._tries.count(self._now_s, spoof=False))

    def _refuse(self, attempt: OpenAttempt, reason: Reason) -> None:
        # A badge that came just as the wait ran out still gets its attempt.
        phase = Phase.QUEUEING if self._authorisation.fresh_badge(self._now_s) and not attempt.refusal else Phase.SERVED
        self._close(attempt, phase, Verdict.LIVE, reason)

    def _advise_and_go_on(self, attempt: OpenAttempt) -> None:
        """The evidence stays as it is, under a new id."""
        visit = attempt.visit
        if visit.missing:
            self._abandon(attempt, Reason.TOO_FEW_FRAMES)
            return
        if attempt.frames >= self._rules.min_frames:
            self._report(attempt, Reason.TOO_FEW_FRAMES)
        visit.phase = Phase.JUDGING
        self._attempt = OpenAttempt(self._new_id(), self._now_s, visit, attempt.bystanders, score=attempt.score)

    def _abandon(self, attempt: OpenAttempt, reason: Reason) -> None:
        """A flicker of the detector is no attempt. Walking away from one that is going badly is still a try."""
        if attempt.frames >= self._rules.min_frames or attempt.is_live:
            self._report(attempt, reason)
        visit, self._attempt = attempt.visit, None
        visit.phase = Phase.QUEUEING
        could_have_passed = visit.seen_s - attempt.started_s >= self._rules.min_span_s - MARGIN_S
        was_a_try = visit.evidence.is_in_debt and (could_have_passed or visit.evidence.looks > 1)
        if was_a_try and not (self._is_paused() or visit.doubted):
            self._actions.append(self._tries.count(self._now_s, spoof=False))

    def _report(self, attempt: OpenAttempt, reason: Reason) -> None:
        """End an attempt that was cut short. The same advice is not given twice."""
        if attempt.is_live:
            gave_up = reason in (Reason.LEFT, Reason.ENDED) and not self._fresh_grant(attempt)
            self._close(
                attempt, Phase.QUEUEING, Verdict.LIVE, self._authorisation.silence(attempt) if gave_up else reason
            )
            return
        advice = reason if reason is Reason.CAMERA_FAULT else attempt.advice(reason)
        self._attempt, attempt.visit.phase = None, Phase.QUEUEING
        if advice != attempt.visit.told and attempt.frames:
            attempt.visit.told = advice
            self._actions.append(attempt.event(self._now_s, Verdict.RETRY, advice))

    def _close(self, attempt: OpenAttempt, phase: Phase, verdict: Verdict, reason: str | None = None) -> None:
        self._attempt, attempt.visit.phase, attempt.visit.told = None, phase, None
        self._actions.append(attempt.event(self._now_s, verdict, reason))

    # Questions.

    def _is_paused(self) -> bool:
        return self._now_s < self._tries.paused_until_s

    def _should_give_way(self, attempt: OpenAttempt) -> bool:
        """Someone in the distance, or half out of the picture, must not hold the turn for ever."""
        if attempt.is_live or not (other := self._next_in_turn()):
            return False
        visit = attempt.visit
        hindered = visit.sighting.flaw and visit.evidence.is_stale(self._now_s) and not other.sighting.flaw
        return bool(hindered) or not is_rival(visit.face, other.face, self._rules)

    def _is_under_way(self, attempt: OpenAttempt) -> bool:
        evidence = attempt.visit.evidence
        if attempt.bystanders.show_a_picture() or evidence.is_stale(self._now_s) or not evidence.is_long_enough():
            return False
        return self._pending is not None or not attempt.bystanders.unproven()

    def _live_attempt(self, attempt_id: str | None) -> OpenAttempt | None:
        attempt = self._attempt
        return attempt if attempt and attempt.id == attempt_id and attempt.is_live else None

    def _fresh_grant(self, attempt: OpenAttempt) -> Granted | Badge | None:
        return self._authorisation.fresh_grant(self._now_s, attempt)
