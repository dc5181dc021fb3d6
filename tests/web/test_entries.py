import csv
import io
import sqlite3
import time
from contextlib import closing
from datetime import date, datetime, timedelta

import pytest

from livegate.access.entries import Entry, EntryStore, Outcome, Search, entry_of
from livegate.devices.health import Health
from livegate.door.events import Attempt, Forced, Part, Reason, Waiting
from livegate.errors import DeviceError
from livegate.service.entry_log import EntryLog
from livegate.vision.result import RetryReason, Verdict
from livegate.web.manager import history
from livegate.web.manager.wording import explain
from tests.web.office import Office

NOW_S, DAY_S = int(time.time()), 86400
TIME = "2027-01-02T09:00:00Z"


def attempt(verdict, reason=None, authorised=False):
    return Attempt("id", verdict, 0.5, None, reason, authorised, False, 0.4, time=TIME)


def everything(store, **search):
    return store.find(Search(**search), 100)[0]


@pytest.fixture
def store(tmp_path):
    return EntryStore(tmp_path / "entries.db", 30)


@pytest.mark.parametrize(
    ("event", "kept"),
    [
        (attempt(Verdict.LIVE, authorised=True), ("entered", None)),
        (attempt(Verdict.LIVE, Reason.ALREADY_OPEN, True), ("entered", "already_open")),
        (attempt(Verdict.LIVE, Reason.RELAY_FAULT, True), ("refused", "relay_fault")),
        (attempt(Verdict.SPOOF), ("refused", "spoof")),
        (attempt(Verdict.RETRY, RetryReason.TOO_DARK), ("refused", "too_dark")),
        (attempt(Verdict.RETRY, Reason.LEFT), None),
        (Forced(time=TIME), ("alert", "forced")),
        (Waiting("id", time=TIME), None),
    ],
)
def test_what_an_event_means_to_a_manager(event, kept):
    assert entry_of(event) == (kept and (1798880400, None, *kept))


def test_every_reason_has_words():
    assert all(explain(reason).lower() != reason for reason in {*Reason, *RetryReason} - {Reason.SUSPENDED})


def test_old_entries_are_never_shown_and_a_running_door_erases_them_from_the_file(store):
    store.add(
        Entry(NOW_S - 31 * DAY_S, "Bygone", Outcome.ENTERED), Entry(NOW_S - 29 * DAY_S, "Recent", Outcome.ENTERED)
    )
    assert [entry.member for entry in everything(store)] == ["Recent"]
    log = EntryLog(store, Health())
    log.check()
    log.close(30)
    assert (b"ygone" in store.path.read_bytes(), b"Recent" in store.path.read_bytes()) == (False, True)


def test_a_file_that_cannot_be_used_is_a_fault_that_names_it(store):
    store.path.write_text("not a database, and long enough to be told from one")
    log = EntryLog(store, health := Health())
    log.record(Forced(time=TIME))
    log.close(30)
    assert "entries.db" in health.faults()[Part.ENTRIES]


@pytest.mark.parametrize(
    ("pragma", "cause"), [("user_version", "upgrade livegate"), ("application_id", "other program")]
)
def test_a_newer_or_foreign_file_is_refused(store, pragma, cause):
    store.erase_old()
    with closing(sqlite3.connect(store.path)) as connection:
        connection.execute(f"PRAGMA {pragma} = 2")
    with pytest.raises(DeviceError, match=cause):
        store.erase_old()


def test_a_search_is_by_any_part_of_a_name_and_by_the_local_day(store, monkeypatch):
    day = date.today() - timedelta(days=3)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NZT-13")
        time.tzset()
        midnight_s = int(datetime(day.year, day.month, day.day).timestamp())
        times_s = [midnight_s - 1, midnight_s, midnight_s + DAY_S - 1, midnight_s + DAY_S]
        store.add(*(Entry(time_s, "José Ruiz", Outcome.ENTERED) for time_s in times_s))
        found = everything(store, person=" JOSE", first_day=day, last_day=day)
    time.tzset()
    assert [entry.time_s for entry in found] == [times_s[2], times_s[1]]
    assert everything(store, person="%") == everything(store, outcome=Outcome.ALERT) == []


@pytest.mark.usefixtures("cheap_hash")
def test_the_csv_has_every_entry_once_and_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_CSV_BATCH", 2)
    office, names = Office(tmp_path), ["=1+1", '@x", y', "Zoë", "-a", "李"]
    office.entries.add(*(Entry(NOW_S, name, Outcome.REFUSED, Reason.OUTSIDE_HOURS) for name in names))
    client = office.signed_in()
    rows = list(csv.DictReader(io.StringIO(client.get("/entries.csv").data.decode("utf-8-sig"))))
    assert [row["Person"] for row in rows] == ["李", "'-a", "Zoë", "'@x\", y", "'=1+1"]
    assert datetime.fromisoformat(f"{rows[0]['Date']} {rows[0]['Time']}").timestamp() == NOW_S
    assert (rows[0]["Result"], rows[0]["Why"]) == ("Kept out", "Outside their hours")
    for query, cause in {
        "from=soon": "cannot read",
        "to=9999-12-31": "year",
        "from=2027-02-01&to=2027-01-01": "before",
    }.items():
        assert cause in client.get(f"/entries?{query}").text
    assert "Zoë" in client.get("/entries?before=x&show=y").text
