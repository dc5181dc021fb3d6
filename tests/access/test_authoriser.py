"""The door with the members authoriser, on scripted faces and templates."""

import time
from dataclasses import replace as replace_fields
from datetime import date

import numpy as np
import pytest
from msgspec.structs import replace

from livegate.access import members as members_module
from livegate.access.gallery import Gallery
from livegate.access.members import MembersAuthoriser
from livegate.access.members_settings import MembersConfig
from livegate.access.rights import Member
from livegate.access.store import Enrolled, MemberStore
from livegate.devices.health import Health
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Part
from livegate.vision.recognition import unit
from tests.access.people import ScriptedRecogniser, add, template
from tests.door.rig import GOOD_PHOTO, LIVE, Person, Rig

ADA = template("Ada")


@pytest.fixture
def store(tmp_path):
    store = MemberStore(tmp_path / "members.db")
    add(store, "Ada", badge=11)
    add(store, "Bo", badge=22)
    return store


@pytest.fixture
def door(store, monkeypatch):
    """Its worker runs inline, on the rig's clock."""
    made = []

    def make(*faces, require="face"):
        recogniser, health = ScriptedRecogniser(*faces), Health()
        monkeypatch.setattr(members_module, "Recogniser", lambda path: recogniser)
        authoriser = MembersAuthoriser(MembersConfig(store=store.path, model=store.path, require=require), health)
        authoriser._worker.submit = authoriser._worker.do
        policy = Policy.AWAIT_REPLY if require == "face" else Policy.AWAIT_BADGE_AND_REPLY
        rig = Rig(policy, authoriser=authoriser, health=health)
        monkeypatch.setattr(time, "monotonic", lambda: rig.now_s)
        rig.recogniser = recogniser
        made.append(authoriser)
        return rig

    yield make
    for authoriser in made:
        authoriser.close(5)


def visit(rig, seconds=4, person=LIVE):
    rig.events = []
    rig.show(seconds, person)
    rig.show(1.5)
    return [(attempt.member, attempt.reason, attempt.unlocked) for attempt in rig.of(Attempt)]


def test_a_member_gets_in_by_name_on_frames_that_were_confirmed_live(door):
    rig, passed = door(ADA), []
    rig.checker.on_confirm = lambda frame_bgr, score: score > 0.5 and passed.append(id(frame_bgr))
    assert (visit(rig, 4, GOOD_PHOTO), rig.recogniser.frames) == ([(None, None, False)], [])
    assert visit(rig, 0.5) == [("Ada", None, True)]
    assert [id(frame_bgr) for frame_bgr in rig.recogniser.frames] == passed[:2]


@pytest.mark.parametrize(
    ("faces", "reason"),
    [
        ([template("Eve")], "unknown_face"),
        ([template("Eve", "Ada", 0.5)], "unknown_face"),
        ([ADA, template("Eve")] * 3, "unknown_face"),
        ([ADA, template("Bo")] * 3, "ambiguous_face"),
        ([unit(ADA + template("Bo"))], "ambiguous_face"),
        ([np.full_like(ADA, np.nan)], "unknown_face"),
    ],
)
def test_anyone_else_is_refused_after_three_questions_however_long_they_stay(door, faces, reason):
    rig = door(*faces)
    assert (visit(rig, 20), len(rig.recogniser.frames)) == ([(None, reason, False)], 6)


def test_a_member_whose_face_was_turned_at_first_gets_in(door):
    assert visit(door(template("turned", "Ada", 0.3), ADA)) == [("Ada", None, True)]


def test_a_change_holds_from_the_next_decision(door, store):
    rig = door(ADA)
    for change, reason in [
        ({"suspended": True}, "suspended"),
        ({"valid_until": date(2020, 1, 1)}, "outside_dates"),
        ({"hours": "mon-sun 00:00-24:00"}, None),
    ]:
        with store.changing() as members:
            members.save(Member(name="Ada", **change), members.named("Ada"))
        assert visit(rig) == [("Ada", reason, reason is None)]


def test_limited_rights_deny_until_the_clock_is_set(door, store, tmp_path, monkeypatch):
    monkeypatch.setattr(members_module, "TIMESYNC", tmp_path)
    add(store, "Temp", valid_until=date(2999, 1, 1))
    rig = door(template("Temp"))
    assert visit(rig) == [("Temp", "clock_unset", False)]
    (tmp_path / "synchronized").touch()
    assert visit(rig) == [("Temp", None, True)]


@pytest.mark.parametrize(("removed", "outcome"), [("Ada", (None, "unknown_face", False)), ("Bo", ("Ada", None, True))])
@pytest.mark.parametrize("unusable_s", [0, 0.5])
def test_a_member_removed_between_the_grant_and_the_unlock_stays_out(door, store, removed, outcome, unusable_s):
    rig, near = door(ADA), Person(size_px=66)
    while not rig.recogniser.frames:
        rig.frame(near)
    rig.show(unusable_s, replace_fields(near, size_px=62))
    with store.changing() as members:
        members.remove(members.named(removed))
    assert visit(rig, 4, near) == [outcome]


@pytest.mark.parametrize(
    ("badge", "outcome"),
    [
        (11, ("Ada", None, True)),
        (22, (None, "wrong_badge", False)),
        (33, (None, "unknown_badge", False)),
        (None, (None, "not_authorised", False)),
    ],
)
@pytest.mark.parametrize("face_first_s", [0, 3])
def test_face_and_badge_must_be_one_persons(door, badge, outcome, face_first_s):
    rig = door(ADA, require="face+badge")
    rig.show(face_first_s, LIVE)
    if badge:
        rig.badge(badge)
    assert visit(rig) == [outcome]
    assert visit(rig) == [(None, "not_authorised", False)]


def test_a_damaged_store_is_a_fault_that_opens_nothing_and_passes(door, store):
    rig, whole = door(ADA), store.path.read_bytes()
    store.path.write_bytes(b"not a database" * 100)
    assert visit(rig) == [(None, "authoriser_fault", False)]
    assert "members' file" in rig.loop.health.faults()[Part.AUTHORISER]
    store.path.write_bytes(whole)
    assert (visit(rig), rig.loop.health.faults()) == ([("Ada", None, True)], {})


def test_a_live_face_is_passed_on_only_while_a_newcomer_is_awaited(door):
    rig, newcomers = door(template("Eve"), require="face+badge"), []
    rig.authoriser.await_newcomers(newcomers.append, 3)
    for badge in (33, 44):
        rig.badge(badge)
        visit(rig)
    ((pictures, badge),) = newcomers
    assert (badge, [picture.photo[:2] for picture in pictures]) == (33, [b"\xff\xd8"] * 2)


def test_the_threshold_rises_with_the_number_of_members():
    faces = np.array([template(str(index)) for index in range(1000)])
    probe = [template("probe", "0", 0.55)]
    assert (Gallery(range(100), faces[:100]).identify(probe), Gallery(range(1000), faces).identify(probe)) == (
        0,
        "unknown_face",
    )


def test_ten_thousand_members_are_searched_in_milliseconds(door, store):
    faces = unit(np.random.default_rng(0).standard_normal((10_000, 128)).astype(np.float32))
    with store.changing() as members:
        for index, face in enumerate(faces):
            members.add_pictures(members.save(replace(Member(name="x"), name=str(index))), [Enrolled(face)])
    rig = door(faces[5000])
    started_s = time.thread_time()
    assert visit(rig, 0.5) == [("5000", None, True)]
    assert time.thread_time() - started_s < 0.1
