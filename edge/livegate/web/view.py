"""All that the pages can learn from the running door."""

import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from livegate.access.members_settings import MembersConfig
from livegate.access.settings import HookAuthoriserConfig, MqttAuthoriserConfig
from livegate.devices.health import Health
from livegate.devices.settings import ContactConfig
from livegate.door.events import Event, Part
from livegate.door.rules import RULES
from livegate.settings import Choice
from livegate.vision.checker import Checker
from livegate.vision.pixels import Pixels, resize
from livegate.vision.result import RetryReason
from livegate.web.installer import Monitor
from livegate.web.outages import Outages
from livegate.web.prompts import Entry, Outcomes, Prompter
from livegate.web.status import Status

if TYPE_CHECKING:
    from livegate.access.members import MembersAuthoriser, Newcomer

LOOP_STALL_S = 5.0
NEWCOMER_WAIT_S = 120.0
_ADVICE_INTERVAL_S = 0.15
_PREVIEW_PX = 960
# Below this mean level, the detector finds nobody whether or not someone is there.
_BLACK_LEVEL = 12
_RECOGNITION_S = 1.0


class Prompt(NamedTuple):
    """`key` names one of the `Texts`. `member` is set only in a welcome."""

    key: str
    member: str | None = None


def _terms(authoriser: Choice | None) -> tuple[Entry, float]:
    """What entry takes, and how long a verdict and its authorisation can take."""
    if isinstance(authoriser, HookAuthoriserConfig | MqttAuthoriserConfig):
        return Entry.REPLY, RULES.attempt_s + authoriser.timeout_s
    if isinstance(authoriser, MembersConfig):
        by_face = Entry.REPLY, RULES.attempt_s + _RECOGNITION_S
        return (Entry.BADGE, RULES.grant_s) if authoriser.needs_badge else by_face
    return Entry.BADGE if isinstance(authoriser, ContactConfig) else Entry.FACE, RULES.grant_s


class DoorView:
    """The loop calls `follow`, and one other thread calls the rest on the pages' behalf. It decides nothing."""

    def __init__(
        self,
        authoriser: Choice | None,
        health: Health,
        checker: Checker,
        outages: Outages,
        *,
        pulse_s: float = 0.0,
        members: "MembersAuthoriser | None" = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._health, self._outages, self._members, self._clock = health, outages, members, clock
        entry, patience_s = _terms(authoriser)
        self._outcomes, self._prompter = Outcomes(entry, pulse_s), Prompter(entry, patience_s)
        self._monitor = Monitor(checker)
        self._status, self._followed_s, self._advised_s = Status(), clock(), -math.inf
        self._newcomer: tuple[Newcomer, float] | None = None

    def follow(self, events: Sequence[Event], status: Status) -> None:
        """Take one round of the loop, on its thread."""
        now_s, has_new_frame = self._clock(), status.frame_bgr is not self._status.frame_bgr
        self._status, self._followed_s = status, now_s
        self._outcomes.follow(now_s, events, status)
        self._outages.follow(now_s, events, status)
        self._monitor.follow(now_s, events, status)
        # Only with a frame: a confirmation also brings a round, and would shift the advice in time.
        if has_new_frame and now_s - self._advised_s >= _ADVICE_INTERVAL_S:
            self._advised_s = now_s
            self._prompter.see(now_s, status.examined.advice if status.examined else "idle")
        if (waiting := self._newcomer) and now_s - waiting[1] > NEWCOMER_WAIT_S:
            self._newcomer = None

    # For anyone at the door's screen.

    def prompt(self) -> Prompt:
        outages, now_s, notice = self.outages(), self._clock(), self._outcomes.notice
        key = self._prompter.prompt(now_s, notice)
        if key == "welcome":
            return Prompt(key, notice.member)
        # Not for the relay, which is tried again only if someone is let in.
        if set(outages) - {Part.RELAY}:
            return Prompt("unavailable")
        if key == "idle" and (frame_bgr := self._frame()) is not None and frame_bgr[::16, ::16].mean() < _BLACK_LEVEL:
            return Prompt(RetryReason.TOO_DARK)
        return Prompt(key)

    def outages(self) -> list[Part]:
        return self._outages.among(self.faults())

    def preview(self) -> Pixels | None:
        if (frame_bgr := self._frame()) is None:
            return None
        height, width = frame_bgr.shape[:2]
        scale = _PREVIEW_PX / max(height, width)
        return resize(frame_bgr, math.ceil(width * scale), math.ceil(height * scale)) if scale < 1 else frame_bgr

    # For the installer and the manager.

    def faults(self) -> dict[Part, str]:
        return self._health.faults() | ({Part.PROCESS: "the loop has stalled"} if self._has_stalled() else {})

    def report(self) -> dict[str, Any]:
        return {"prompt": self.prompt().key, "faults": self.faults()} | self._monitor.report(self._clock())

    def face(self) -> Pixels | None:
        return self._monitor.face(self._clock())

    def await_newcomer(self) -> None:
        """Forget the last one, and keep the next live face for `take_newcomer`."""
        self._newcomer = None
        if self._members:
            self._members.await_newcomers(self._keep_newcomer, NEWCOMER_WAIT_S)

    def take_newcomer(self) -> "Newcomer | None":
        waiting, self._newcomer = self._newcomer, None
        return waiting[0] if waiting else None

    def _keep_newcomer(self, newcomer: "Newcomer") -> None:
        self._newcomer = newcomer, self._clock()
        if self._members:
            self._members.await_newcomers(self._keep_newcomer, 0)

    def _has_stalled(self) -> bool:
        return self._clock() - self._followed_s > LOOP_STALL_S

    def _frame(self) -> Pixels | None:
        return None if self._has_stalled() else self._status.frame_bgr
