"""One frame's way through the checker and the gate, to the relay and the events."""

import math
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace as replace_fields
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from livegate.access.authoriser import Authoriser
from livegate.devices.health import Health
from livegate.devices.relays import RELAY_REST_S, Relay
from livegate.door.events import Attempt, Event, Part, Reason, Waiting
from livegate.door.evidence import Look
from livegate.door.gate import Ask, Gate, Policy, Step, Unlock
from livegate.door.rules import RULES, Rules
from livegate.door.sight import Sight
from livegate.errors import DeviceError
from livegate.service.attention import Attention
from livegate.vision.checker import Checker
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.quality import doubt, find_flaw
from livegate.vision.repeats import Repeats
from livegate.vision.result import Score, Verdict

FROZEN_S = 5.0
_SLOW_FRAMES = 3


class Door:
    """Runs on one thread. Each call gives the events that it caused.

    With no `clock` the frames are a recording, and their times are the only clock.
    """

    def __init__(
        self,
        checker: Checker,
        *,
        clock: Callable[[], float] | None = None,
        policy: Policy = Policy.REPORT,
        authoriser: Authoriser | None = None,
        relay: Relay | None = None,
        health: Health | None = None,
        require_audit: bool = False,
        rules: Rules = RULES,
    ) -> None:
        self._checker, self._clock, self._authoriser, self._relay = checker, clock, authoriser, relay
        self._require_audit, self._rules = require_audit, rules
        self.health = health or Health()
        self._gate = Gate(rules, checker.thresholds, policy, partial(secrets.token_hex, 16))
        self._repeats, self._attention = Repeats(), Attention(rules)
        self._shape: tuple[int, ...] | None = None
        self._frame_s = self._changed_s = self._relay_free_s = -math.inf
        self._slowness = self._slow_confirmations = 0
        self._origin_s = clock() if clock else 0.0
        self._run_id, self._sequence = secrets.token_hex(4), 0
        # For the kiosk page: the last frame that was judged, and how many badges have been shown.
        self.sight: Sight | None = None
        self.badges = 0

    @property
    def frozen_s(self) -> float:
        """How long the frames have only repeated themselves."""
        return self._frame_s - self._changed_s if self._shape else 0.0

    @property
    def paused_s(self) -> float:
        """What is left of the pause or the lock-out."""
        return max(0.0, self._gate.paused_until_s - self._now_s())

    def see(self, time_s: float, frame_bgr: Pixels) -> list[Event]:
        """Take the frame that was captured at `time_s`."""
        if not time_s > self._frame_s:
            return self.tick()
        self._judge_speed(time_s)
        self._frame_s = time_s
        if self._repeats.is_repeat(frame_bgr):
            if self.frozen_s > FROZEN_S:
                self.health.fail(Part.CAMERA, "the picture is frozen")
            return self.tick()
        self._changed_s = time_s
        self.health.recover(Part.CAMERA)
        if self._now_s() - time_s > self._rules.max_frame_age_s:
            return self.tick()
        steps = self._take_answers()
        if frame_bgr.shape != self._shape:
            self._shape, self._attention = frame_bgr.shape, Attention(self._rules)
            steps += self._gate.interrupt(time_s, Reason.CAMERA_FAULT)
        if not (self._attention.wants(time_s, frame_bgr) or self._gate.could_conclude(time_s)):
            return self._carry_out(steps + self._gate.tick(time_s))
        sight = self.sight = Sight(frame_bgr)
        sight.faces = sight.timed("faces", self._checker.find_faces, frame_bgr)
        self._attention.note(time_s, frame_bgr, sight.faces)
        return self._carry_out(steps + self._gate.see(time_s, sight.faces, partial(self._look, time_s, sight)))

    def play(self, frames: Iterable[tuple[float, Pixels]]) -> Iterator[Event]:
        for time_s, frame_bgr in frames:
            yield from self.see(time_s, frame_bgr)
        yield from self.interrupt(Reason.ENDED)

    def tick(self) -> list[Event]:
        """Let time pass with no frame to judge."""
        return self._carry_out(self._take_answers() + self._gate.tick(self._now_s()))

    def interrupt(self, reason: Reason) -> list[Event]:
        return self._carry_out(self._gate.interrupt(self._now_s(), reason))

    def stamp(self, event: Event) -> Event:
        self._sequence += 1
        return replace(
            event,
            time=datetime.fromtimestamp(time.time(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            at_s=round(max(0.0, self._now_s() - self._origin_s), 3),
            run_id=self._run_id,
            sequence=self._sequence,
        )

    def _now_s(self) -> float:
        return self._clock() if self._clock else self._frame_s

    def _judge_speed(self, time_s: float) -> None:
        rules = self._rules
        slow = time_s - self._frame_s > rules.max_frame_gap_s or self._now_s() - time_s > rules.max_frame_age_s
        self._slowness = min(self._slowness + 1, _SLOW_FRAMES) if slow else max(self._slowness - 1, 0)
        if self._slowness == _SLOW_FRAMES:
            self.health.fail(Part.SPEED, f"under {1 / rules.max_frame_gap_s:g} frames a second: no face can pass")
        elif self._slow_confirmations == _SLOW_FRAMES:
            self.health.fail(Part.SPEED, f"confirming takes over {rules.max_frame_gap_s:g} s: faces may not pass")
        elif self._slowness == 0:
            self.health.recover(Part.SPEED)

    def _look(self, time_s: float, sight: Sight, face: Face) -> Look:
        frame_bgr = sight.frame_bgr
        screened = sight.screened = sight.timed("screening", self._checker.screen, frame_bgr, face)
        confirm = partial(self._confirm, time_s, frame_bgr, face, screened)
        flaw = sight.timed("quality", find_flaw, frame_bgr, face, self._checker.knows_non_faces)
        if screened.live_score < self._checker.screening_threshold:
            # A hand or a coat that the detector half takes for a face must not use up the tries.
            flaw = flaw or doubt(Verdict.SPOOF, face)
        return Look(time_s, frame_bgr, face, flaw, screened, confirm, lambda: self._now_s() - time_s)

    def _confirm(self, time_s: float, frame_bgr: Pixels, face: Face, screened: Score) -> Score:
        assert self.sight
        score = self.sight.confirmed = self.sight.timed("confirming", self._checker.confirm, frame_bgr, face, screened)
        # Counted apart from slow frames, since the quick ones between confirmations would cancel them out.
        if time_s == self._frame_s:
            slow = self._now_s() - time_s > self._rules.max_frame_gap_s
            self._slow_confirmations = min(self._slow_confirmations + 1, _SLOW_FRAMES) if slow else 0
        return score

    def _take_answers(self) -> list[Step]:
        steps: list[Step] = []
        for grant in self._authoriser.take_answers() if self._authoriser else ():
            now_s = self._now_s()
            self.badges += grant.granted and grant.attempt_id is None
            steps += self._gate.answer(now_s, grant if self._clock else replace_fields(grant, time_s=now_s))
        return steps

    def _carry_out(self, steps: list[Step]) -> list[Event]:
        events: list[Event] = []
        for step in steps:
            if isinstance(step, Unlock):
                events.append(self._unlock(step))
            elif isinstance(step, Ask):
                events.append(Waiting(step.attempt_id))
                if self._authoriser:
                    self._authoriser.ask(step, wait=self._clock is None)
            else:
                events.append(step)
        return [self.stamp(event) for event in self.health.take_events() + events]

    def _unlock(self, unlock: Unlock) -> Attempt:
        if self._relay is None:
            return unlock.attempt
        if self._require_audit and Part.AUDIT in self.health.faults():
            return replace(unlock.attempt, reason=Reason.NO_AUDIT)
        # Read again here: the process may have been held up since the frame was taken.
        now_s = self._now_s()
        if now_s > unlock.deadline_s:
            return replace(unlock.attempt, reason=Reason.TOO_LATE)
        if now_s < self._relay_free_s:
            return replace(unlock.attempt, reason=Reason.ALREADY_OPEN)
        try:
            self._relay.pulse()
        except DeviceError as error:
            self.health.fail(Part.RELAY, str(error))
            return replace(unlock.attempt, reason=Reason.RELAY_FAULT)
        self.health.recover(Part.RELAY)
        self._relay_free_s = now_s + self._relay.pulse_s + RELAY_REST_S
        return replace(unlock.attempt, unlocked=True)


def play(checker: Checker, frames: Iterable[tuple[float, Pixels]]) -> Iterator[Event]:
    """The events of a door that only reports, for (time in seconds, BGR frame) pairs."""
    return Door(checker).play(frames)
