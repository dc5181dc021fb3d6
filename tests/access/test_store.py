import json
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import date, datetime

import pytest

from livegate.access.enrolment import enrol
from livegate.access.rights import Member, parse_badge
from livegate.access.store import Enrolled, MemberStore
from livegate.access.transfer import export_members, import_members
from livegate.errors import MemberError
from tests.access.people import add, everyone, template

MONDAY = date(2027, 1, 4)


@pytest.fixture
def store(tmp_path):
    return MemberStore(tmp_path / "a földer?" / "members #1.db")


def test_reading_makes_no_file_and_the_first_change_makes_a_private_one(store):
    assert (everyone(store), store.path.exists()) == ([], False)
    add(store, "Robert'); DROP TABLE members;--", badge=0, valid_until=MONDAY, hours="Mon-Fri  8:00-18:00")
    (member,) = everyone(store)
    assert (member.badge, member.valid_until, member.hours) == (0, MONDAY, "Mon-Fri 8:00-18:00")
    assert store.path.stat().st_mode & 0o007 == 0


@pytest.mark.parametrize(
    ("name", "details", "cause"),
    [
        ("ZOE\N{COMBINING DIAERESIS} ", {}, "already a member called"),
        ("Bo", {"badge": 7}, "already Zoë's"),
        ("Bo", {"face": template("Bo", "Zoë", 0.6)}, "already a member's: Zoë"),
        ("", {}, "1 to 100 characters"),
        ("Bo\x1b[2J", {}, "control characters"),
        ("Bo", {"hours": "weekdays"}, "cannot read the hours"),
        ("Bo", {"hours": "monthly 9:00-10:00"}, "cannot read the hours"),
        ("\u200d", {}, "1 to 100 characters"),
        ("Bo", {"hours": "mon 9:00-9:00"}, "cannot read the hours"),
        ("Bo", {"valid_from": MONDAY, "valid_until": date(2026, 1, 1)}, "before the first"),
    ],
)
def test_a_refused_member_changes_nothing(store, name, details, cause):
    add(store, "Zoë", badge=7)
    with pytest.raises(MemberError, match=cause):
        add(store, name, **details)
    assert [member.name for member in everyone(store)] == ["Zoë"]


@pytest.mark.parametrize("people", ["AB", "AAB", "AABB"])
def test_photos_of_different_people_are_refused(store, people):
    pictures = [Enrolled(template(str(index), who, 0.8)) for index, who in enumerate(people)]
    with pytest.raises(MemberError, match="different people"), store.changing() as members:
        enrol(members, Member(name="A"), pictures)


def test_a_member_takes_more_photos_only_of_themselves(store):
    member_id = add(store, "Ada")
    with store.changing() as members:
        enrol(members, Member(name="Ada"), [Enrolled(template("later", "Ada", 0.7))], member_id)
        with pytest.raises(MemberError, match="who has another face"):
            enrol(members, Member(name="Ada"), [Enrolled(template("Eve", "Ada", 0.45))], member_id)
        assert len(members.pictures(member_id)) == 2


def test_removing_someone_erases_them_from_every_file(store):
    ids = [add(store, f"Person {index}", photo=f"photo {index}.".encode() * 900) for index in range(30)]
    traces = b"Person 17", b"person 17", b"photo 17.", template("Person 17").tobytes()[:32]
    assert all(trace in store.path.read_bytes() for trace in traces)
    with store.changing() as members:
        members.remove(ids[17])
    assert not any(trace in file.read_bytes() for trace in traces for file in store.path.parent.iterdir())
    assert add(store, "Newcomer") not in ids


def test_a_kill_at_any_moment_loses_nothing_that_was_acknowledged(store):
    code = (
        "import itertools, pathlib, sys\nfrom livegate.access.store import MemberStore\n"
        "from tests.access.people import add\nfor index in itertools.count():\n"
        "    store = MemberStore(pathlib.Path(sys.argv[1]))\n"
        "    print(add(store, f'{sys.argv[2]} {index}', photo=bytes(99999)), flush=True)"
    )
    for delay_s in (0.003, 0.011, 0.03):
        with subprocess.Popen([sys.executable, "-c", code, store.path, str(delay_s)], stdout=subprocess.PIPE) as child:
            first = child.stdout.readline()
            time.sleep(delay_s)
            child.send_signal(signal.SIGKILL)
            acknowledged = {int(line) for line in [first, *child.stdout]}
        with store.reading() as members:
            assert acknowledged <= set(members.all())
            assert all(members.pictures(member_id) for member_id in members.all())


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 2", "upgrade livegate"),
        ("PRAGMA application_id = 1", "other program's"),
        ("UPDATE recogniser SET sha256 = '0'", "another face recogniser"),
    ],
)
def test_a_file_that_is_not_ours_is_left_alone(store, statement, cause):
    add(store, "Ada")
    with closing(sqlite3.connect(store.path, isolation_level=None)) as connection:
        connection.execute(statement)
    before = store.path.read_bytes()
    with pytest.raises(MemberError, match=cause):
        add(store, "Bo")
    assert store.path.read_bytes() == before


@pytest.mark.parametrize(
    ("rights", "now", "refusal"),
    [
        ({}, None, None),
        ({"suspended": True}, "2027-01-04 12:00", "suspended"),
        ({"valid_until": MONDAY}, None, "clock_unset"),
        ({"valid_until": MONDAY}, "2027-01-04 23:59", None),
        ({"valid_until": MONDAY}, "2027-01-05 00:00", "outside_dates"),
        ({"valid_from": MONDAY}, "2027-01-03 23:59", "outside_dates"),
        ({"hours": "mon-fri 08:00-18:00"}, "2027-01-08 08:00", None),
        ({"hours": "mon-fri 08:00-18:00"}, "2027-01-08 18:00", "outside_hours"),
        ({"hours": "mon-fri 08:00-18:00"}, "2027-01-09 12:00", "outside_hours"),
        ({"hours": "Saturday - Monday 0:00-24:00"}, "2027-01-04 23:59", None),
        ({"hours": "tue 9:00-10:00, sun 22:00-06:00"}, "2027-01-04 05:59", None),
        ({"hours": "sun 22:00-06:00"}, "2027-01-03 05:00", "outside_hours"),
    ],
)
def test_rights(rights, now, refusal):
    assert Member(name="Ada", **rights).checked().refusal(now and datetime.fromisoformat(now)) == refusal


def test_a_badge_is_a_number_or_a_facility_and_a_card():
    assert {parse_badge(text) for text in ("0001193046", "18:13398", " 018: 13398")} == {0x123456}
    for text in ("", "-1", "1:65536", "4294967296", "0x12", "12,345", "١٢"):
        with pytest.raises(MemberError):
            parse_badge(text)


@pytest.fixture
def exported(store, tmp_path):
    add(store, "Ada", badge=1, valid_from=MONDAY, hours="mon 9:00-17:00", suspended=True, photo=b"jpeg")
    add(store, "李雷", badge=2)
    with store.reading() as members:
        export_members(members, tmp_path / "out.json")
    return tmp_path / "out.json"


def test_members_are_carried_whole_to_another_door_and_updated_there(store, exported, tmp_path):
    other = MemberStore(tmp_path / "other.db")
    ada = add(other, "ada", template("other photo", "Ada", 0.8), badge=2)
    add(other, "Local")
    with other.changing() as members:
        assert import_members(members, exported) == (1, 1)
        assert members.pictures(ada)[0].photo == b"jpeg"
        assert members.gallery().identify([template("李雷")]) == members.named("李雷")
    assert [member for member in everyone(other) if member.name != "Local"] == everyone(store)
    with pytest.raises(MemberError, match="exists"), store.reading() as members:
        export_members(members, exported)


def test_an_import_lifts_no_suspension(store, exported):
    with store.changing() as members:
        members.save(Member(name="李雷", suspended=True), members.named("李雷"))
        import_members(members, exported)
    assert all(member.suspended for member in everyone(store))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.update(format_version=2), "upgrade livegate"),
        (lambda file: file.update(recogniser_sha256="0"), "another face recogniser"),
        (lambda file: file["members"][1].update(name="ADA"), "twice"),
        (lambda file: file["members"][1].update(name="Local"), "another face"),
        (lambda file: file["members"][1].update(badge=1), "already Ada's"),
        (lambda file: file["members"][1].update(pictures=[]), "damaged"),
        (lambda file: file["members"][1].update(pictures=[{"template": "/" * 682 + "8="}]), "template is damaged"),
    ],
)
def test_a_bad_import_takes_nobody(exported, tmp_path, spoil, cause):
    spoil(content := json.loads(exported.read_text()))
    exported.write_text(json.dumps(content))
    add(other := MemberStore(tmp_path / "other.db"), "Local")
    with pytest.raises(MemberError, match=cause), other.changing() as members:
        import_members(members, exported)
    assert len(everyone(other)) == 1
