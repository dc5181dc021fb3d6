"""What it takes, beside a live face, to get in."""

from enum import Enum, auto

from livegate.door.attempt import OpenAttempt
from livegate.door.events import Reason
from livegate.door.messages import Badge, Granted
from livegate.door.rules import Rules


class Policy(Enum):
    """What follows a live verdict."""

    REPORT = auto()
    ADMIT_ANYONE = auto()
    AWAIT_BADGE = auto()
    AWAIT_REPLY = auto()
    # The authoriser is asked once there is both a live face and a badge.
    AWAIT_BADGE_AND_REPLY = auto()


class Authorisation:
    """Holds the last badge, which is for whoever is at the door and buys one verdict."""

    def __init__(self, rules: Rules, policy: Policy) -> None:
        self._rules, self.policy = rules, policy
        self.badge: Badge | None = None

    def fresh_badge(self, now_s: float) -> Badge | None:
        return self.badge if self.badge and now_s - self.badge.time_s <= self._rules.grant_s else None

    def fresh_grant(self, now_s: float, attempt: OpenAttempt) -> Granted | Badge | None:
        if self.policy is Policy.ADMIT_ANYONE:
            return Granted(now_s, attempt.id)
        if attempt.grant and now_s - attempt.grant.time_s <= self._rules.grant_s:
            return attempt.grant
        return self.fresh_badge(now_s) if self.policy is Policy.AWAIT_BADGE else None

    def may_ask(self, now_s: float, attempt: OpenAttempt) -> bool:
        has_badge = self.policy is not Policy.AWAIT_BADGE_AND_REPLY or self.fresh_badge(now_s) is not None
        return has_badge and attempt.ask_from_s is not None and now_s >= attempt.ask_from_s

    def silence(self, attempt: OpenAttempt) -> Reason:
        """Why a live face that got no grant stays out."""
        if attempt.refusal:
            return attempt.refusal
        return Reason.NO_ANSWER if attempt.asks and self.policy is not Policy.AWAIT_BADGE else Reason.NOT_AUTHORISED
