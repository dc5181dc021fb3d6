"""A member, and when they may come in."""

import re
from datetime import date, datetime
from typing import Annotated, NamedTuple

import msgspec

from livegate.door.events import Reason
from livegate.errors import MemberError
from livegate.names import clean_name

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MAX_BADGE = 2**32 - 1
_MAX_HOURS_CHARS = 500
_DAY_MINUTES = 24 * 60
_WEEK_MINUTES = 7 * _DAY_MINUTES
_DAY, _TIME = f"({'|'.join(DAYS)})(?:day|s|sday|nesday|rs|rsday|urday)?", r"([01]?[0-9]|2[0-4]):([0-5][0-9])"
_SPAN = re.compile(rf"{_DAY}(?:\s*-\s*{_DAY})?\s+{_TIME}\s*-\s*{_TIME}")


class Span(NamedTuple):
    """A time on one day of the week, in minutes from its midnight. One that ends before it starts runs overnight."""

    day: int
    start: int
    end: int

    def holds(self, now: datetime) -> bool:
        minute = 60 * now.hour + now.minute
        since_start = ((now.weekday() - self.day) * _DAY_MINUTES + minute - self.start) % _WEEK_MINUTES
        return since_start < self.end - self.start + _DAY_MINUTES * (self.end < self.start)


def parse_hours(text: str) -> list[Span]:
    """From text such as "mon-fri 08:00-18:00, sat 09:00-12:00". Empty text has no spans, and means any time."""
    spans = []
    if len(text) > _MAX_HOURS_CHARS:
        raise MemberError(f"the hours are over the limit of {_MAX_HOURS_CHARS} characters")
    for part in text.lower().replace("\N{EN DASH}", "-").split(",") if text.strip() else ():
        match = _SPAN.fullmatch(part.strip())
        start, end = (60 * int(match[i]) + int(match[i + 1]) if match else 0 for i in (3, 5))
        if not match or start == end or start >= _DAY_MINUTES or end > _DAY_MINUTES:
            raise MemberError(f'cannot read the hours {part.strip()!r}: write them as "mon-fri 08:00-18:00"')
        first, last = DAYS.index(match[1]), DAYS.index(match[2] or match[1])
        spans += [Span((first + step) % 7, start, end) for step in range((last - first) % 7 + 1)]
    return spans


def parse_badge(text: str) -> int:
    """The number itself, or FACILITY:CARD as it is printed on many badges."""
    match = re.fullmatch(r"(?:([0-9]{1,5})\s*:\s*)?([0-9]{1,12})", text.strip())
    if match and (match[1] is None or int(match[2]) < 2**16):
        number = int(match[1] or 0) * 2**16 + int(match[2])
        if number <= MAX_BADGE:
            return number
    raise MemberError(f"a badge is a number up to {MAX_BADGE}, or FACILITY:CARD, and not {text[:40]!r}")


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise MemberError(f"cannot read the date {text[:40]!r}: write it as 2027-12-31") from None


# For the fields of a Member that are typed as text but not stored as text.
PARSERS = {"badge": parse_badge, "valid_from": parse_date, "valid_until": parse_date}


class Member(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Both dates are included, and they and the `hours` are in the door's local time."""

    name: str
    badge: Annotated[int, msgspec.Meta(ge=0, le=MAX_BADGE)] | None = None
    valid_from: date | None = None
    valid_until: date | None = None
    hours: str = ""
    suspended: bool = False

    def checked(self) -> "Member":
        """As it is stored. Raises MemberError."""
        parse_hours(self.hours)
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            raise MemberError(f"the last day, {self.valid_until}, is before the first, {self.valid_from}")
        try:
            return msgspec.structs.replace(self, name=clean_name(self.name), hours=" ".join(self.hours.split()))
        except ValueError as error:
            raise MemberError(str(error)) from None

    def refusal(self, now: datetime | None) -> Reason | None:
        """Why they may not come in at this local time. None for `now` is a clock that has not been set."""
        if self.suspended:
            return Reason.SUSPENDED
        if not (self.valid_from or self.valid_until or self.hours):
            return None
        if now is None:
            return Reason.CLOCK_UNSET
        if not (self.valid_from or date.min) <= now.date() <= (self.valid_until or date.max):
            return Reason.OUTSIDE_DATES
        in_hours = not self.hours or any(span.holds(now) for span in parse_hours(self.hours))
        return None if in_hours else Reason.OUTSIDE_HOURS
