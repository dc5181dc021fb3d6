"""What the visitor is told. No I/O, and the time is an argument. A prompt is the name of one of the `Texts`."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from livegate.door.events import Attempt, Event, Reason
from livegate.door.rules import RULES
from livegate.door.visits import Phase
from livegate.vision.result import RetryReason, Verdict
from livegate.web.status import Status

HOLD_S = 3.0
# Advice is what most looks said over this long, so that it does not flicker.
_CALM_S = 0.7
_AUTHORISED: dict[str | None, str] = {None: "welcome", Reason.ALREADY_OPEN: "welcome", Reason.TOO_LATE: "refused"}
_UNASKED = Reason.NOT_AUTHORISED, Reason.UNSTEADY, Reason.MULTIPLE_FACES, Reason.LEFT, Reason.CAMERA_FAULT


class Entry(Enum):
    """What it takes to get in, and so what a visitor may learn."""

    # A live face is enough, so there is no verdict to hide.
    FACE = auto()
    # Nothing is told until a badge has been shown.
    BADGE = auto()
    # Only live faces are asked about, so even a refusal would tell. Nothing is told but an entry.
    REPLY = auto()


class Notice(NamedTuple):
    prompt: str
    since_s: float
    until_s: float
    member: str | None = None


class Outcomes:
    """All that passes from the decisions to the visitor. The loop writes `notice`, and any thread reads it."""

    def __init__(self, entry: Entry, pulse_s: float) -> None:
        self._entry, self._welcome_s = entry, max(HOLD_S, pulse_s)
        self._badges = 0
        self._badge_s: float | None = None
        self.notice = Notice("idle", -math.inf, -math.inf)

    def follow(self, now_s: float, events: Sequence[Event], status: Status) -> None:
        """Take one round of the loop."""
        if status.badges != self._badges:
            self._badges, self._badge_s = status.badges, now_s
            self.notice = Notice("checking", now_s, math.inf)
        may_tell = self._entry is Entry.FACE or self._badge_s is not None
        for attempt in (event for event in events if isinstance(event, Attempt)):
            if attempt.authorised:
                self._tell(now_s, _AUTHORISED.get(attempt.reason, "unavailable"), attempt.member)
            elif may_tell and (prompt := self._refusal(attempt)):
                self._tell(now_s, prompt)
        if self._badge_s is not None and now_s - self._badge_s > RULES.grant_s:
            self._tell(now_s, "refused")
        # The door is not judging this face, so no event will come, and "One moment" would be untrue.
        awaits_word = self._badge_s is not None or (self._entry is Entry.FACE and now_s >= self.notice.until_s)
        if awaits_word and (status.phase is Phase.BARRED or (status.phase is Phase.RESTING and status.paused_s)):
            self._tell(now_s, "wait" if status.paused_s else "refused")

    def _refusal(self, attempt: Attempt) -> str | None:
        if attempt.verdict is Verdict.LIVE:
            # A live face that waited in vain for a badge says nothing of the one that has just come.
            return "live" if self._entry is Entry.FACE else None if attempt.reason in _UNASKED else "refused"
        # Doubt reads the same, or an attacker would learn that a try had come close.
        if attempt.verdict in (Verdict.SPOOF, Verdict.ERROR) or attempt.reason == RetryReason.UNSURE:
            return "refused"
        return "wait" if attempt.reason == Reason.PAUSED else None

    def _tell(self, now_s: float, prompt: str, member: str | None = None) -> None:
        hold_s = self._welcome_s if prompt == "welcome" else HOLD_S
        self._badge_s, self.notice = None, Notice(prompt, now_s, now_s + hold_s, member)


class Prompter:
    """Chooses from the advice and the notice. A well placed face with no notice is refused after `patience_s`."""

    def __init__(self, entry: Entry, patience_s: float) -> None:
        self._entry, self._patience_s = entry, patience_s
        self._recent: deque[tuple[float, str | None]] = deque()
        self._advice: str | None = "idle"
        self._seen_s = self._arrived_s = self._placed_s = -math.inf

    def see(self, now_s: float, advice: str | None) -> None:
        if advice != "idle":
            if now_s - self._seen_s > RULES.leave_s:
                self._arrived_s = self._placed_s = now_s
            self._seen_s = now_s
        self._recent.append((now_s, advice))
        while self._recent[0][0] < now_s - _CALM_S:
            self._recent.popleft()
        votes = Counter(advice for _, advice in self._recent)
        self._advice = max([self._advice, *votes], key=votes.__getitem__)
        if self._advice:
            self._placed_s = now_s

    def prompt(self, now_s: float, notice: Notice) -> str:
        if now_s < notice.until_s and notice.prompt != "checking":
            return notice.prompt
        if self._advice:
            return self._advice
        if self._entry is Entry.BADGE:
            return "checking" if now_s < notice.until_s else "badge"
        if notice.prompt in ("welcome", "live") and self._arrived_s <= notice.since_s:
            # The door judges this face no further, so its verdict must not stand over whatever is held up next.
            return "step_away"
        return "refused" if now_s - max(self._placed_s, notice.until_s) > self._patience_s else "checking"
