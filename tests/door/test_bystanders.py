"""A second face in view."""

from dataclasses import replace

import pytest

from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Pause
from tests.door.rig import DOUBTFUL, GOOD_PHOTO, LIVE, OPENED, PHOTO, Rig

BLOCKED = ("retry", "multiple_faces", False)


@pytest.fixture
def rig():
    return Rig(Policy.ADMIT_ANYONE)


def beside(person, size_px=53, **changes):
    return replace(person, x=240, size_px=size_px, looks="beside", **changes)


@pytest.mark.parametrize("picture", [PHOTO, GOOD_PHOTO, DOUBTFUL])
@pytest.mark.parametrize("size_px", [26, 53, 79, 96])
def test_a_pictured_face_beside_a_live_one_keeps_the_door_shut_until_it_has_gone(rig, picture, size_px):
    rig.show(12, LIVE, beside(picture, size_px))
    assert rig.relay.pulses == 0
    assert BLOCKED in rig.outcomes
    rig.show(3, LIVE)
    assert rig.relay.pulses == 1


def test_so_does_one_that_the_detector_finds_only_now_and_then(rig):
    rig.show(0.3, LIVE, beside(GOOD_PHOTO))
    for _ in range(10):
        rig.show(0.7, LIVE)
        rig.frame(LIVE, beside(GOOD_PHOTO))
    assert rig.outcomes == [BLOCKED]


@pytest.mark.parametrize("confirm_s", [0, 1])
@pytest.mark.parametrize("size_px", [40, 79])
def test_a_live_person_in_the_queue_is_confirmed_too_and_holds_nobody_up(confirm_s, size_px):
    rig = Rig(Policy.ADMIT_ANYONE, confirm_s=confirm_s)
    rig.show(0.45 + 4 * confirm_s, LIVE, beside(LIVE, size_px))
    assert (rig.outcomes, rig.checker.confirmations) == ([OPENED], 4)


@pytest.mark.parametrize("other", [beside(PHOTO, 20), beside(PHOTO, confidence=0.55)], ids=["id badge", "no face"])
def test_what_no_recogniser_could_use_is_not_judged(rig, other):
    rig.show(0.45, LIVE, other)
    assert (rig.outcomes, rig.checker.confirmations) == ([OPENED], 2)


def test_a_spoof_that_was_first_seen_beside_someone_is_still_one_when_they_leave(rig):
    rig.show(2, LIVE, beside(GOOD_PHOTO, 70))
    rig.show(12, beside(LIVE, 70))
    assert (rig.of(Attempt)[-1].verdict, rig.relay.pulses) == ("spoof", 0)


def test_a_picture_beside_a_stranger_gets_no_more_tries_than_one_in_front(rig):
    for _ in range(4):
        rig.show(1, LIVE, beside(DOUBTFUL))
        rig.show(rig.loop.status.paused_s if len(rig.of(Pause)) < 3 else 1.2, fps=5)
    rig.show(5, LIVE, beside(LIVE, confirming=0.6))
    assert ([pause.duration_s for pause in rig.of(Pause)], rig.relay.pulses) == ([3, 6, 30], 0)


def test_someone_who_was_half_hidden_in_the_queue_is_no_spoof_and_blocks_only_for_a_moment(rig):
    rig.show(5, LIVE, beside(PHOTO, 60))
    rig.show(6, LIVE, beside(LIVE, 66))
    assert (rig.relay.pulses > 0, "spoof" in [attempt.verdict for attempt in rig.of(Attempt)]) == (True, False)


@pytest.mark.parametrize("idler", [beside(LIVE, 40), replace(LIVE, x=315, looks="edge")], ids=["far", "cut off"])
def test_someone_who_cannot_be_judged_does_not_hold_the_turn(rig, idler):
    rig.show(5, idler)
    rig.show(1, LIVE, idler)
    assert rig.relay.pulses == 1


def test_a_picture_shown_while_a_grant_is_awaited_voids_the_request():
    rig = Rig(Policy.AWAIT_REPLY)
    rig.show(1, LIVE)
    rig.show(0.3, LIVE, beside(GOOD_PHOTO))
    rig.reply(0)
    rig.show(3, LIVE)
    assert (rig.outcomes, rig.relay.pulses) == ([("live", "multiple_faces", False)], 0)


@pytest.mark.parametrize(("before_s", "hangs_s"), [(0, 2), (5, 31)], ids=["from the start", "put up later"])
@pytest.mark.parametrize("size_px", [53, 96])
def test_a_poster_that_belongs_to_the_scene_is_left_out(rig, before_s, hangs_s, size_px):
    poster = beside(PHOTO, size_px, still=True)
    rig.show(before_s, fps=5)
    rig.show(hangs_s, poster, fps=10)
    rig.show(4, poster, fps=10)
    rig.events = []
    rig.show(0.6, LIVE, poster)
    rig.show(5, poster)
    assert rig.outcomes == [OPENED]


def test_a_picture_does_not_become_a_poster_in_a_few_seconds_or_beside_a_visitor(rig):
    picture = beside(PHOTO, still=True)
    rig.show(40, LIVE, picture, fps=10)
    rig.show(10, picture, fps=10)
    rig.show(5, LIVE, picture)
    assert rig.relay.pulses == 0


def test_a_spoof_that_was_kept_still_until_it_became_a_poster_is_still_a_spoof(rig):
    rig.show(35, replace(PHOTO, looks="screen", still=True), fps=10)
    rig.show(10, replace(LIVE, looks="screen"))
    assert [attempt.verdict for attempt in rig.of(Attempt)] == ["spoof"]
