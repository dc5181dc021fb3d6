import math
import random
from dataclasses import replace

import pytest

from livegate.door.events import Attempt, Lockout
from livegate.door.gate import Policy
from tests.door.rig import LIVE, PHOTO, Person, Rig

VISITOR = Person(x=230, size_px=96)


@pytest.fixture
def rig():
    return Rig(Policy.ADMIT_ANYONE)


def lockouts_s(rig):
    return [lockout.duration_s for lockout in rig.of(Lockout)]


def test_a_member_who_lingers_gets_one_pulse_and_another_after_leaving(rig):
    for _ in range(30):
        rig.show(1.8, LIVE, fps=10)
        rig.frame()
        rig.frame(VISITOR)
    assert rig.relay.pulses == 1
    rig.show(1.1)
    rig.show(0.5, LIVE)
    assert rig.relay.pulses == 2


def test_the_next_in_a_queue_gets_a_turn_with_no_empty_frame(rig):
    rig.show(4, LIVE)
    rig.show(1.6, VISITOR)
    assert rig.relay.pulses == 2


def test_an_hour_of_waiting_with_noisy_scores_is_three_tries(rig):
    noise = random.Random(0)
    for index in range(3600 * 3):
        held = Person(x=150 + 60 * math.sin(index / 10), screening=0.6, confirming=noise.uniform(0, 0.52))
        rig.frame(held, after_s=1 / 3)
    assert [authorised for *_, authorised in rig.outcomes] == [False] * 3
    assert lockouts_s(rig) == [30]


def test_a_lockout_keeps_everyone_out_and_then_ends(rig):
    rig.show(11, PHOTO)
    rig.show(2)
    rig.show(27, VISITOR, fps=5)
    assert (lockouts_s(rig), rig.relay.pulses) == ([30], 0)
    rig.show(2, VISITOR)
    assert rig.relay.pulses == 1


def test_a_poster_cannot_renew_the_lockout_when_it_is_hidden_or_someone_badges():
    rig = Rig()
    rig.show(45, PHOTO, fps=5)
    for _ in range(5):
        rig.badge()
        rig.show(2, PHOTO, fps=5)
        rig.show(3, VISITOR, fps=5)
        rig.show(20, PHOTO, fps=5)
    assert (lockouts_s(rig), rig.relay.pulses) == ([30], 5)


def test_people_who_keep_standing_where_a_poster_was_get_in_once_the_lockout_ends(rig):
    rig.show(11, PHOTO, fps=5)
    for _ in range(10):
        rig.idle(5)
        rig.show(1, LIVE)
    assert rig.relay.pulses == 6


@pytest.mark.parametrize("places", [1, 2, 11])
def test_coming_back_again_and_again_is_at_most_two_tries_a_minute(rig, places):
    for index in range(200):
        rig.show(1, replace(PHOTO, x=60 + 20 * (index % places)), fps=5)
        rig.show(2, fps=5)
    assert max(lockouts_s(rig)) <= 60
    assert 10 <= len(rig.of(Attempt)) <= 3 + 2 * 10


def test_spoofs_that_are_minutes_apart_do_not_add_up(rig):
    for _ in range(5):
        rig.show(1, PHOTO)
        rig.idle(310)
    assert (len(rig.of(Attempt)), lockouts_s(rig)) == (5, [])
