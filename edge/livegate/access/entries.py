"""Who came in, and who did not: an SQLite file of its own, since each write to the members' makes the door reload."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from livegate.access.members_settings import MAX_KEEP_DAYS
from livegate.access.store import create_private
from livegate.door.events import Attempt, Event, Forced, HeldOpen, Lockout, Reason
from livegate.errors import DeviceError
from livegate.names import search_key
from livegate.vision.result import RetryReason, Verdict

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"LGen")
_SCHEMA = (
    """CREATE TABLE entries (id INTEGER PRIMARY KEY, time_s INTEGER NOT NULL, member TEXT, key TEXT,
    outcome TEXT NOT NULL, reason TEXT, former INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX entries_by_time ON entries (time_s)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
# Someone walking past has not tried the door.
_PASSING = {Reason.LEFT, Reason.TOO_FEW_FRAMES, Reason.ENDED, RetryReason.TOO_SMALL, RetryReason.CUT_OFF}
_DAY_S = 86400

# A place in the order of entries: the time and the id.
Cursor = tuple[int, int]


class Outcome(StrEnum):
    ENTERED = "entered"
    REFUSED = "refused"
    ALERT = "alert"


class Entry(NamedTuple):
    """`time_s` is Unix time. `reason` is an attempt's, or "spoof", or the name of an alert's event."""

    time_s: int
    member: str | None
    outcome: Outcome
    reason: str | None = None


class Search(NamedTuple):
    """`person` is any part of a name, or a present member's whole name in quotes.

    Both days are included, and are in local time.
    """

    person: str = ""
    first_day: date | None = None
    last_day: date | None = None
    outcome: Outcome | None = None


def entry_of(event: Event) -> Entry | None:
    """None for an event that a manager has no use for."""
    if isinstance(event, Forced | HeldOpen | Lockout):
        member, outcome, reason = None, Outcome.ALERT, event.as_dict()["event"]
    elif isinstance(event, Attempt) and not (event.verdict is Verdict.RETRY and event.reason in _PASSING):
        entered = event.authorised and event.reason in (None, Reason.ALREADY_OPEN)
        member, outcome = event.member, Outcome.ENTERED if entered else Outcome.REFUSED
        reason = Verdict.SPOOF if event.verdict is Verdict.SPOOF else event.reason
    else:
        return None
    return Entry(int(datetime.fromisoformat(event.time).timestamp()), member, outcome, reason)


class EntryStore:
    """Any process may use it. Entries older than `keep_days` are never given, and `erase_old` overwrites them."""

    def __init__(self, path: Path, keep_days: int = MAX_KEEP_DAYS) -> None:
        self.path, self.keep_days = path, keep_days

    def add(self, *entries: Entry) -> None:
        rows = ((*entry, entry.member and search_key(entry.member)) for entry in entries)
        with self._transaction() as connection:
            connection.executemany(
                "INSERT INTO entries (time_s, member, outcome, reason, key) VALUES (?,?,?,?,?)", rows
            )

    def erase_old(self) -> None:
        with self._transaction() as connection:
            connection.execute("DELETE FROM entries WHERE time_s < ?", [self._oldest_s()])

    def rename(self, old: str, new: str) -> None:
        if old != new:
            self._update("SET member = ?, key = ? WHERE member = ? AND NOT former", new, search_key(new), old)

    def retire(self, name: str) -> None:
        """For a removed member, whose entries must not pass to a newcomer of the same name."""
        self._update("SET former = 1 WHERE member = ?", name)

    def erase_name(self, name: str, *, former: bool = False) -> int:
        """The entries stay, and no longer say whose they are. Gives how many."""
        return self._update("SET member = NULL, key = NULL WHERE member = ? AND former = ?", name, former)

    def _update(self, change: str, *values: object) -> int:
        if not self.path.exists():
            return 0
        with self._transaction() as connection:
            return connection.execute(f"UPDATE entries {change}", values).rowcount

    def find(self, search: Search, limit: int, before: Cursor | None = None) -> tuple[list[Entry], Cursor | None]:
        """Newest first. Also gives the `before` for the next ones, if there are more."""
        start_s, end = self._oldest_s(), before or (2**62, 0)
        if search.first_day:
            start_s = max(start_s, _midnight_s(search.first_day))
        if search.last_day:
            end = min(end, (_midnight_s(search.last_day + timedelta(days=1)), 0))
        words = search.person.strip()
        whole = words[1:-1] if len(words) > 2 and words[0] == words[-1] == '"' else None
        with self._transaction() as connection:
            rows = connection.execute(
                """SELECT id, time_s, member, outcome, reason FROM entries
                WHERE time_s BETWEEN ?1 AND ?2 AND (time_s < ?2 OR id < ?3)
                AND (?4 = '' OR instr(key, ?4) OR (member = ?7 AND NOT former)) AND (?5 IS NULL OR outcome = ?5)
                ORDER BY time_s DESC, id DESC LIMIT ?6""",
                [start_s, *end, search_key(search.person), search.outcome, limit + 1, whole],
            ).fetchall()
        entries = [
            Entry(time_s, member, Outcome(outcome), reason) for _, time_s, member, outcome, reason in rows[:limit]
        ]
        return entries, (rows[limit - 1][1], rows[limit - 1][0]) if len(rows) > limit else None

    def _oldest_s(self) -> int:
        return int(time.time()) - self.keep_days * _DAY_S

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            create_private(self.path)
            with closing(sqlite3.connect(self.path, timeout=30)) as connection, connection:
                connection.execute("PRAGMA secure_delete = ON")
                self._prepare(connection)
                yield connection
        except (sqlite3.Error, OSError) as error:
            raise DeviceError(f"cannot use the entries' file {self.path}: {error}") from error

    def _prepare(self, connection: sqlite3.Connection) -> None:
        def value(query: str) -> object:
            return connection.execute(query).fetchone()[0]

        if not value("PRAGMA application_id"):
            connection.execute("BEGIN IMMEDIATE")
            for statement in () if value("SELECT count(*) FROM sqlite_master") else _SCHEMA:
                connection.execute(statement)
        if value("PRAGMA application_id") != _APPLICATION_ID:
            raise DeviceError(f"{self.path} is some other program's database")
        if (version := value("PRAGMA user_version")) != FORMAT_VERSION:
            raise DeviceError(f"{self.path} has format version {version}: upgrade livegate")


def _midnight_s(day: date) -> int:
    return int(datetime(day.year, day.month, day.day).timestamp())
