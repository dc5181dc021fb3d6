"""Whose turn it is, what is remembered, and whom a pause slows."""

import random
from dataclasses import replace

import pytest

from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Lockout, Pause
from tests.door.rig import GOOD_PHOTO, LIVE, OPENED, PHOTO, Person, Rig

VISITOR = Person(x=230, size_px=96, looks="visitor")
NEXT = replace(LIVE, looks="next")
BARELY_LIVE = Person(confirming=0.6)


@pytest.fixture
def rig():
    return Rig(Policy.ADMIT_ANYONE)


def pauses(rig):
    return [(event.as_dict()["event"], event.duration_s) for event in rig.of(Pause | Lockout)]


def fail(rig, times):
    """Each when the last pause is over. The view is then still full."""
    for _ in range(times):
        rig.show(rig.loop.status.paused_s + 1.2, fps=5)
        rig.show(1, PHOTO)
    rig.events, earlier = [], pauses(rig)
    return earlier


def test_a_member_who_lingers_gets_one_pulse_and_another_after_leaving(rig):
    for index in range(20):
        rig.show(1.8, replace(LIVE, looks=f"turned {index}"))
        rig.frame()
    assert rig.relay.pulses == 1
    rig.show(1.1)
    rig.show(0.5, LIVE)
    assert rig.relay.pulses == 2


@pytest.mark.parametrize(("gap_s", "person"), [(0, VISITOR), (0.3, NEXT), (0.7, NEXT)])
def test_the_next_in_a_queue_is_judged_even_in_the_same_place(rig, gap_s, person):
    rig.show(4, LIVE)
    rig.show(gap_s)
    rig.show(1.1, person)
    assert rig.outcomes == [OPENED, OPENED]


@pytest.mark.parametrize("unseen_s", [0, 0.4, 0.7])
def test_a_spoof_stays_one_however_well_it_scores_later(rig, unseen_s):
    screen = replace(PHOTO, looks="screen", size_px=66)
    rig.show(1, screen)
    rig.show(unseen_s)
    for size_px in range(66, 98, 2):
        rig.show(1, replace(screen, screening=0.99, confirming=0.99, size_px=size_px))
    assert rig.outcomes == [("spoof", None, False)]


def test_what_takes_a_spoofs_place_must_be_clearly_live(rig):
    rig.show(5, PHOTO)
    for index in range(3):
        rig.show(8, replace(BARELY_LIVE, looks=f"picture {index}"))
    assert rig.relay.pulses == 0


def test_every_pause_is_an_event(rig):
    assert fail(rig, 5) == [("pause", 3), ("pause", 6), ("lockout", 30), ("lockout", 60), ("lockout", 60)]


@pytest.mark.parametrize("spoofs", [1, 3, 4])
@pytest.mark.parametrize("gap_s", [0, 0.5, 2])
@pytest.mark.parametrize("person", [VISITOR, NEXT], ids=["elsewhere", "same spot"])
def test_someone_clearly_live_gets_in_during_a_lockout(rig, spoofs, gap_s, person):
    fail(rig, spoofs)
    rig.show(gap_s)
    rig.show(2, person)
    assert rig.outcomes == [OPENED]


def test_someone_barely_live_is_told_of_the_lockout_and_gets_in_when_it_ends(rig):
    fail(rig, 3)
    rig.show(2)
    rig.show(20, BARELY_LIVE)
    assert rig.outcomes == [("retry", "paused", False)]
    rig.show(9, BARELY_LIVE)
    assert rig.outcomes[1:] == [OPENED]


def test_a_spoof_during_a_pause_does_not_lengthen_it_and_is_still_one_afterwards(rig):
    fail(rig, 2)
    rig.show(1.5)
    rig.show(1, replace(GOOD_PHOTO, looks="screen"))
    assert (rig.outcomes, pauses(rig)) == ([("retry", "paused", False)], [])
    rig.show(10, replace(LIVE, looks="screen"))
    assert (rig.outcomes[1:], pauses(rig)) == ([("spoof", None, False)], [("lockout", 30)])


@pytest.mark.parametrize("shown_s", [0.5, 1, 2.5])
@pytest.mark.parametrize("confirming", [0.1, 0.4])
def test_coming_back_again_and_again_is_one_ordinary_try_a_minute(rig, shown_s, confirming):
    end_s = rig.now_s + 300
    while rig.now_s < end_s:
        rig.show(shown_s, Person(screening=0.6, confirming=confirming), fps=10)
        rig.show(1.2, fps=5)
    assert [duration_s for _, duration_s in pauses(rig)] == [3, 6, 30, 60, 60, 60, 60, 60]


def test_an_attack_that_often_scrapes_through_one_look_gains_nothing_by_staying():
    def gets_in(seed, seconds):
        rig, noise = Rig(Policy.ADMIT_ANYONE), random.Random(seed)
        for _ in range(seconds * 5):
            rig.frame(Person(confirming=noise.uniform(0.3, 0.58), looks="screen"), after_s=0.2)
        return rig.relay.pulses

    # Three looks in ten pass, so two in a row would in 9% of tries, and in a quarter of three tries.
    briefly, for_long = (sum(gets_in(seed, seconds) for seed in range(40)) for seconds in (4, 20))
    assert briefly == for_long <= 6


def test_a_poster_that_people_keep_hiding_shuts_nobody_out():
    rig = Rig()
    for _ in range(5):
        rig.show(10, PHOTO, fps=5)
        rig.badge()
        rig.show(3, VISITOR)
    assert rig.relay.pulses == 5


def test_spoofs_that_are_minutes_apart_do_not_add_up(rig):
    for _ in range(5):
        rig.show(0.6, PHOTO)
        rig.idle(310)
    assert (len(rig.of(Attempt)), pauses(rig)) == (5, [("pause", 3)] * 5)
