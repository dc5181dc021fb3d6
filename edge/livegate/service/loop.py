"""Between the door's rules and the world: frames and answers go in, and its actions are carried out."""

import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace as replace_fields
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from livegate.access.authoriser import Authoriser, Question
from livegate.devices.health import Health
from livegate.devices.relays import Relay, busy_s
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Event, Part, Reason
from livegate.door.machine import Door
from livegate.door.messages import (
    Action,
    Ask,
    Badge,
    Confirm,
    DoorMoved,
    ExitButton,
    Granted,
    Input,
    Interrupted,
    Pulsed,
    Scored,
    Tick,
    Unlock,
)
from livegate.door.opening import Opening
from livegate.door.rules import RULES, Rules
from livegate.errors import DeviceError
from livegate.service.feed import Feed
from livegate.service.watcher import Watcher
from livegate.vision.checker import Checker
from livegate.vision.pixels import Pixels
from livegate.web.status import Confirmation, Examined, Status

Job = Callable[[], None]
# Gives what a pin has done since the last call.
Sensor = Callable[[], Sequence[Badge | DoorMoved | ExitButton]]


class Loop:
    """Runs on the watching thread. Each call gives the events that it caused.

    With no `clock` the frames are a recording, and their times are the only clock. `start_job` hands a confirmation to
    a worker; without it, each is made at once, so the events are the same on any machine.
    """

    def __init__(
        self,
        checker: Checker,
        *,
        clock: Callable[[], float] | None = None,
        start_job: Callable[[Job], None] = lambda job: job(),
        policy: Policy = Policy.REPORT,
        authoriser: Authoriser | None = None,
        relay: Relay | None = None,
        sensors: Sequence[Sensor] = (),
        opening: Opening | None = None,
        health: Health | None = None,
        record_first: bool = False,
        rules: Rules = RULES,
    ) -> None:
        self._checker, self._clock, self._start_job, self._rules = checker, clock, start_job, rules
        self._authoriser, self._relay, self.health = authoriser, relay, health or Health()
        self._sensors, self._opening = sensors, opening
        self._door = Door(rules, checker.thresholds, policy, partial(secrets.token_hex, 16), record_first=record_first)
        self.feed = Feed(rules, self.health)
        self._watcher: Watcher | None = None
        self._inbox: deque[Input | Exception] = deque()
        self._events: list[Event] = []
        self._confirmed_bgr: dict[Confirm, Pixels] = {}
        self._frame_bgr: Pixels | None = None
        self._examined: Examined | None = None
        self._confirmation: Confirmation | None = None
        self._badges, self._granted = 0, False
        self._relay_free_s = -math.inf
        self._origin_s = clock() if clock else 0.0
        self._run_id, self._sequence = secrets.token_hex(4), 0

    @property
    def status(self) -> Status:
        paused_s = self._door.paused_s(self._now_s())
        sightings = self._examined.seen.sightings if self._examined else ()
        phase = visit.phase if sightings and (visit := self._door.visit(sightings[0].appearance)) else None
        return Status(self._frame_bgr, self._examined, self._confirmation, paused_s, self._badges, phase)

    def post(self, message: Input) -> None:
        """Leave an answer for the next call. Safe from any thread."""
        self._inbox.append(message)

    def see(self, time_s: float, frame_bgr: Pixels) -> list[Event]:
        """Take the frame that was captured at `time_s`."""
        if not time_s > self.feed.frame_s:
            return self.tick()
        self._frame_bgr = frame_bgr
        is_new = self.feed.is_new(self._clock() if self._clock else time_s, time_s, frame_bgr)
        if self._now_s() - time_s > self._rules.max_frame_age_s:
            return self.tick()
        self._poll()
        if not (self._watcher and self._watcher.shape == frame_bgr.shape):
            self._watcher = Watcher(self._checker, self._rules, frame_bgr.shape)
            self._step(Interrupted(Reason.CAMERA_FAULT))
        watcher = self._watcher
        if is_new and (watcher.wants(time_s, frame_bgr) or self._granted):
            self._examined, self._granted = watcher.examine(time_s, frame_bgr, self._door), False
            # Before any answer that came meanwhile, so that none is acted on with a swap still unseen.
            self._step(self._examined.seen)
        else:
            watcher.pass_over(time_s, frame_bgr, is_repeat=not is_new)
            self._step(Tick())
        problem = watcher.scene.problem
        self.health.fail(Part.SCENE, problem) if problem else self.health.recover(Part.SCENE)
        return self._finish()

    def tick(self) -> list[Event]:
        """Let time pass with no frame to judge."""
        self._poll()
        self._step(Tick())
        return self._finish()

    def interrupt(self, reason: Reason) -> list[Event]:
        self._frame_bgr = None
        self._step(Interrupted(reason))
        return self._finish()

    def play(self, frames: Iterable[tuple[float, Pixels]]) -> Iterator[Event]:
        for time_s, frame_bgr in frames:
            yield from self.see(time_s, frame_bgr)
        yield from self.interrupt(Reason.ENDED)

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
        return self._clock() if self._clock else self.feed.frame_s

    def _poll(self) -> None:
        now_s, answers = self._now_s(), self._authoriser.take_answers() if self._authoriser else []
        changes = [change for sensor in self._sensors for change in sensor()]
        # In the order in which they happened: the exit button comes just before the door moves.
        for message in [*sorted(changes, key=lambda change: change.time_s), *answers]:
            if isinstance(message, Badge | Granted | DoorMoved | ExitButton) and not self._clock:
                message = replace_fields(message, time_s=now_s)
            if isinstance(message, DoorMoved | ExitButton):
                self._events += self._opening.step(message) if self._opening else []
                continue
            self._badges += isinstance(message, Badge)
            self._granted |= isinstance(message, Badge | Granted)
            self._step(message)
        self._events += self._opening.tick(now_s) if self._opening else []

    def _finish(self) -> list[Event]:
        while self._inbox:
            if isinstance(message := self._inbox.popleft(), Exception):
                raise message
            self._step(message)
        if self._confirmed_bgr:
            self._confirmed_bgr = {request: self._confirmed_bgr[request] for request in self._door.confirmations()}
        events, self._events = self._events, []
        return [self.stamp(event) for event in self.health.take_events() + events]

    def _step(self, message: Input) -> None:
        for action in self._door.step(self._now_s(), message):
            self._carry_out(action)

    def _carry_out(self, action: Action) -> None:
        match action:
            case Confirm():
                assert self._examined
                self._confirmed_bgr[action] = self._examined.frame_bgr
                self._start_job(partial(self._confirm, action, self._examined.frame_bgr))
            case Ask():
                if self._authoriser:
                    faces = tuple((self._confirmed_bgr[each], each.face) for each in action.confirmations)
                    question = Question(action.attempt_id, action.live_score, faces, action.badge)
                    self._authoriser.ask(question, wait=not self._clock)
            case Unlock():
                self._events.append(self._unlock(action))
            case Event():
                self._events.append(action)

    def _confirm(self, request: Confirm, frame_bgr: Pixels) -> None:
        """On the worker's thread. A failure is raised on the loop's, where it ends the run."""
        started_s = time.perf_counter()
        try:
            score = self._checker.confirm(frame_bgr, request.face, request.screened)
        except Exception as error:
            self._inbox.append(error)
            return
        self._confirmation = Confirmation(score, time.perf_counter() - started_s)
        self.post(Scored(request, score))

    def _unlock(self, unlock: Unlock) -> Attempt:
        if self._relay is None:
            return unlock.attempt
        # Read again here: the process may have been held up since the door decided.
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
        self._relay_free_s = self._now_s() + busy_s(self._relay.pulse_s)
        self._inbox.append(Pulsed(now_s + self._relay.pulse_s, self._relay_free_s))
        if self._opening:
            self._opening.unlocked(now_s, self._relay.pulse_s)
        return replace(unlock.attempt, unlocked=True)


def play(checker: Checker, frames: Iterable[tuple[float, Pixels]]) -> Iterator[Event]:
    """The events of a door that only reports, for (time in seconds, BGR frame) pairs."""
    return Loop(checker).play(frames)
