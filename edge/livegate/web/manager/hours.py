"""A member's weekly hours as rows of a form: some days, a start and an end."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from livegate.access.rights import DAYS, parse_hours
from livegate.errors import MemberError


class Row(NamedTuple):
    """The times are as a browser's time field has them, in which the day ends at 00:00."""

    days: list[int]
    start: str
    end: str


OFFICE_HOURS = Row([0, 1, 2, 3, 4], "08:00", "18:00")


def to_rows(hours: str) -> list[Row]:
    days_of = defaultdict(set)
    for day, *times in parse_hours(hours):
        start, end = (f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in times)
        days_of[start, end].add(day)
    return [Row(sorted(days), *times) for times, days in days_of.items()]


def from_rows(rows: list[Row]) -> str:
    """Raises MemberError. It never gives empty text, which would mean any time."""
    if not rows or not all(all(row) for row in rows):
        raise MemberError("each set of hours needs at least one day, a start and an end")
    parts = []
    for days, start, end in rows:
        if start == end != "00:00":
            raise MemberError(f"the hours start and end at {start}: for a whole day, give midnight to midnight")
        for _, pairs in groupby(enumerate(days), lambda pair: pair[1] - pair[0]):
            first, *others = (DAYS[day] for _, day in pairs)
            parts.append(f"{'-'.join([first, *others[-1:]])} {start}-{'24:00' if end == '00:00' else end}")
    return ", ".join(parts)
