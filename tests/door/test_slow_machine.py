"""The worker takes its time, and the door goes on watching."""

from dataclasses import replace

import pytest

from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Fault
from livegate.door.messages import Badge
from tests.door.rig import GOOD_PHOTO, LIVE, OPENED, PHOTO, Person, Rig

SLOW_S = [0.05, 0.2, 0.52, 0.8, 1, 1.5]


def wait_for(rig, condition, *people):
    started_s = rig.now_s
    while not condition() and rig.now_s < started_s + 20:
        rig.frame(*people)
    return rig.now_s - started_s


@pytest.mark.parametrize("confirm_s", SLOW_S)
@pytest.mark.parametrize("policy", [Policy.ADMIT_ANYONE, Policy.AWAIT_BADGE, Policy.AWAIT_REPLY])
def test_a_live_person_gets_in_within_half_a_second_and_two_confirmations(confirm_s, policy):
    rig = Rig(policy, confirm_s=confirm_s)
    if policy is Policy.AWAIT_BADGE:
        rig.badge()
    if policy is Policy.AWAIT_REPLY:
        rig.authoriser.on_ask = rig.reply
    rig.frame(LIVE)
    assert len(rig.jobs) == 1
    assert wait_for(rig, lambda: rig.relay.pulses, LIVE) <= 0.5 + 2 * confirm_s + 1e-6
    rig.show(8, LIVE)
    assert (rig.outcomes, rig.of(Fault)) == ([OPENED], [])


@pytest.mark.parametrize("confirm_s", SLOW_S)
@pytest.mark.parametrize("wait_s", [0.7, 5])
@pytest.mark.parametrize("grant", [Rig.reply, Rig.badge])
def test_a_live_face_keeps_its_attempt_until_the_grant_comes(confirm_s, wait_s, grant):
    rig = Rig(confirm_s=confirm_s)
    wait_for(rig, lambda: rig.authoriser.requests, LIVE)
    rig.show(wait_s, LIVE)
    grant(rig)
    assert wait_for(rig, lambda: rig.relay.pulses, LIVE) <= confirm_s + 0.11
    assert (rig.outcomes, len(rig.authoriser.requests)) == ([OPENED], 1)


@pytest.mark.parametrize("confirm_s", SLOW_S[1:])
@pytest.mark.parametrize("answered", [0, 1])
@pytest.mark.parametrize("photo", [GOOD_PHOTO, replace(PHOTO, looks="me")], ids=["another look", "fails screening"])
def test_a_photo_swapped_in_during_a_confirmation_does_not_inherit_its_answer(confirm_s, answered, photo):
    rig = Rig(Policy.ADMIT_ANYONE, confirm_s=confirm_s)
    wait_for(rig, lambda: rig.jobs and rig.checker.confirmations == answered, replace(LIVE, looks="me"))
    rig.show(8, photo)
    assert (rig.of(Attempt)[-1].verdict, rig.relay.pulses) == ("spoof", 0)


@pytest.mark.parametrize(
    "break_in",
    [lambda rig: rig.frame(Person(x=240)), lambda rig: rig.idle(0.55), lambda rig: rig.show(0.3)],
    ids=["jump", "gap", "absence"],
)
def test_a_break_during_a_confirmation_discards_both(break_in):
    rig = Rig(Policy.ADMIT_ANYONE, confirm_s=1)
    rig.show(1.2, LIVE)
    break_in(rig)
    wait_for(rig, lambda: rig.relay.pulses, LIVE)
    assert (rig.checker.confirmations, rig.relay.pulses) == (4, 1)


def test_an_answer_opens_nothing_once_the_camera_has_stopped():
    rig = Rig(Policy.ADMIT_ANYONE, confirm_s=0.8)
    rig.show(1, LIVE)
    rig.idle(5)
    assert (rig.checker.confirmations, rig.relay.pulses) == (2, 0)


def test_a_grant_that_expires_during_the_confirmation_opens_nothing():
    rig = Rig(confirm_s=1)
    rig.sensed.append(Badge(rig.now_s - 9))
    rig.show(5, LIVE)
    assert (len(rig.authoriser.requests), rig.relay.pulses) == (1, 0)


def test_answers_that_come_too_late_are_dropped_and_are_no_attack():
    rig = Rig(Policy.ADMIT_ANYONE, confirm_s=5.5)
    rig.show(20, LIVE)
    assert rig.outcomes == [("retry", "too_slow", False)]
    rig.confirm_s = 0.1
    rig.show(7, LIVE)
    assert rig.relay.pulses == 1
