"""What the visitor is told. No I/O, and the time is an argument. A prompt is the name of one of the `Texts`."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from livegate.door.events import Attempt, Event, Reason
from livegate.door.rules import RULES
from livegate.vision.result import RetryReason, Verdict

HOLD_S = 3.0
# Advice is what most looks said over this long, so that it does not flicker.
_CALM_S = 0.7
_AUTHORISED: dict[str | None, str] = {None: "welcome", Reason.ALREADY_OPEN: "welcome", Reason.TOO_LATE: "refused"}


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
    until_s: float


class Outcomes:
    """All that passes from the decisions to the visitor. The loop writes `notice`, and any thread reads it."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._badges = 0
        self._badge_s: float | None = None
        self.notice = Notice("idle", -math.inf)

    def follow(self, now_s: float, events: Sequence[Event], badges: int) -> None:
        """Take one round of the loop."""
        if badges != self._badges:
            self._badges, self._badge_s = badges, now_s
            self.notice = Notice("checking", math.inf)
        may_tell = self._entry is Entry.FACE or self._badge_s is not None
        for attempt in (event for event in events if isinstance(event, Attempt)):
            if attempt.authorised:
                self._tell(now_s, _AUTHORISED.get(attempt.reason, "unavailable"))
            elif may_tell and (
                attempt.verdict in (Verdict.SPOOF, Verdict.ERROR) or attempt.reason == RetryReason.UNSURE
            ):
                # Doubt reads the same, or an attacker would learn that a try had come close.
                self._tell(now_s, "refused")
            elif may_tell and attempt.reason == Reason.PAUSED:
                self._tell(now_s, "wait")
            elif self._entry is Entry.FACE and attempt.verdict is Verdict.LIVE:
                self._tell(now_s, "live")
        if self._badge_s is not None and now_s - self._badge_s > RULES.grant_s:
            self._tell(now_s, "refused")

    def _tell(self, now_s: float, prompt: str) -> None:
        self._badge_s, self.notice = None, Notice(prompt, now_s + HOLD_S)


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
        if notice.prompt in ("welcome", "live") and self._arrived_s <= notice.until_s - HOLD_S:
            # The door judges this face no further, so its verdict must not stand over whatever is held up next.
            return "step_away"
        return "refused" if now_s - max(self._placed_s, notice.until_s) > self._patience_s else "checking"
