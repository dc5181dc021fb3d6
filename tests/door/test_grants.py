import time

import pytest

from livegate.devices.relays import SimulatedRelay
from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Fault, Reason, Unlocking, Waiting
from livegate.door.messages import Recorded
from livegate.errors import DeviceError
from tests.door.rig import GOOD_PHOTO, LIVE, OPENED, PHOTO, Person, Rig

NO_AUDIT = ("live", "no_audit", False)
REFUSED = ("live", "not_authorised", False)


@pytest.fixture
def rig():
    return Rig()


@pytest.mark.parametrize(("stay_s", "away_s"), [(30, 0), (2, 2)])
def test_a_live_stranger_stays_out(rig, stay_s, away_s):
    rig.show(stay_s, LIVE)
    rig.show(away_s)
    assert rig.outcomes == [REFUSED]
    assert [event.id for event in rig.of(Waiting)] == [rig.of(Attempt)[0].id]


def test_a_door_that_only_reports_never_pulses():
    rig = Rig(Policy.REPORT)
    rig.badge()
    rig.show(5, LIVE)
    assert (rig.outcomes, rig.relay.pulses) == ([("live", None, False)], 0)


@pytest.mark.parametrize(("delay_s", "pulses"), [(0, 1), (9, 1), (9.8, 0), (11, 0)])
def test_badge_first_lasts_ten_seconds(rig, delay_s, pulses):
    rig.badge()
    rig.show(delay_s)
    rig.show(1, LIVE)
    assert rig.relay.pulses == pulses


@pytest.mark.parametrize("wait_s", [1, 9, 10.4, 10.45, 10.5, 30])
def test_face_first_works_however_long_the_face_stays(rig, wait_s):
    rig.show(wait_s, LIVE)
    rig.badge()
    rig.show(0.6, LIVE)
    assert rig.relay.pulses == 1


def test_a_waiting_face_is_confirmed_each_second_and_before_the_unlock(rig):
    rig.show(5.9, LIVE)
    assert rig.checker.confirmations == 2 + 5
    rig.badge()
    rig.idle(0.01)
    assert rig.relay.pulses == 0
    rig.frame(LIVE)
    assert (rig.checker.confirmations, rig.outcomes) == (8, [OPENED])


def test_one_badge_lets_one_person_in(rig):
    rig.badge()
    for _ in range(3):
        rig.show(1, LIVE)
        rig.show(3)
    assert rig.outcomes == [OPENED, REFUSED, REFUSED]


def test_a_badge_buys_one_try(rig):
    rig.badge()
    rig.show(1, PHOTO)
    rig.show(6, LIVE)
    assert (len(rig.of(Waiting)), rig.relay.pulses) == (1, 0)


@pytest.mark.parametrize("gap_s", [0, 0.1, 0.5])
@pytest.mark.parametrize("photo", [PHOTO, GOOD_PHOTO])
def test_a_photo_swapped_in_after_a_long_live_history_stays_out(rig, photo, gap_s):
    rig.show(5, LIVE)
    rig.show(gap_s)
    rig.show(0.15, photo)
    rig.badge()
    rig.reply()
    rig.show(2, photo)
    assert (rig.outcomes[-1], rig.relay.pulses) == (("spoof", None, False), 0)


def test_the_authoriser_sees_only_frames_that_were_confirmed_live(rig):
    passed = []
    rig.checker.on_confirm = lambda frame_bgr, score: score > 0.5 and passed.append(id(frame_bgr))
    rig.show(1, GOOD_PHOTO)
    assert rig.authoriser.requests == []
    rig.show(2, LIVE)
    (request,) = rig.authoriser.requests
    assert [id(frame_bgr) for frame_bgr, _ in request.faces] == passed[3:5]


@pytest.mark.parametrize("between", [(), (Person(x=240),), (Person(looks="another"),)], ids=["gap", "jump", "swap"])
def test_an_answer_about_one_face_does_not_reach_the_next(rig, between):
    rig.show(1, LIVE)
    rig.show(0.3, *between)
    rig.show(1, LIVE)
    rig.reply(0)
    rig.show(1, LIVE)
    assert rig.relay.pulses == 0
    rig.reply(-1)
    rig.frame(LIVE)
    assert rig.relay.pulses == 1


def test_liveness_lapses_behind_frames_that_cannot_be_judged(rig):
    rig.show(1, Person(size_px=70))
    rig.show(1.2, Person(size_px=60))
    rig.reply()
    rig.show(1, Person(size_px=70))
    assert rig.outcomes == [("live", "unsteady", False)]


def test_a_refusal_is_final_and_is_not_asked_again(rig):
    rig.show(1, LIVE)
    rig.reply(granted=False)
    rig.reply()
    rig.show(20, LIVE)
    assert (rig.outcomes, len(rig.authoriser.requests)) == ([REFUSED], 1)


def test_a_grant_during_a_pulse_does_not_extend_it(rig):
    for _ in range(2):
        rig.badge()
        rig.show(1, LIVE)
    rig.show(10, LIVE)
    assert (rig.outcomes, rig.relay.pulses) == ([OPENED, ("live", "already_open", False)], 1)


def test_a_process_held_up_after_the_frame_does_not_unlock(rig):
    def stall(frame_bgr, score):
        rig.now_s += 30 * (rig.checker.confirmations == 2)

    rig.checker.on_confirm = stall
    rig.badge()
    rig.show(0.45, LIVE)
    assert (rig.checker.confirmations, rig.relay.pulses) == (2, 0)


def test_someone_who_comes_while_the_kernel_may_still_ignore_a_shot_waits_for_the_relay():
    rig = Rig(Policy.ADMIT_ANYONE, SimulatedRelay(30))
    rig.show(0.45, LIVE)
    rig.idle(30)
    rig.show(3.9, Person(looks="next"))
    assert rig.outcomes == [OPENED]
    rig.show(0.3, Person(looks="next"))
    assert rig.outcomes == [OPENED, OPENED]


@pytest.mark.parametrize(
    ("answer", "reason"), [(lambda rig: rig.reply(granted=False), "not_authorised"), (lambda rig: None, "no_answer")]
)
@pytest.mark.parametrize("stay_s", [1, 12])
def test_a_refusal_can_be_told_from_silence(answer, reason, stay_s):
    rig = Rig(Policy.AWAIT_REPLY)
    rig.show(1, LIVE)
    answer(rig)
    rig.show(stay_s, LIVE)
    rig.show(2)
    assert rig.outcomes == [("live", reason, False)]


def test_stopping_with_a_grant_in_hand_does_not_pulse(rig):
    rig.show(1, LIVE)
    rig.badge()
    rig.idle(0.01)
    (attempt,) = rig.loop.interrupt(Reason.ENDED)
    assert (attempt.unlocked, rig.relay.pulses) == (False, 0)


def test_a_relay_that_fails_is_never_reported_as_unlocked(rig, monkeypatch):
    def fail():
        raise DeviceError("no power")

    monkeypatch.setattr(rig.relay, "pulse", fail)
    rig.badge()
    rig.show(1, LIVE)
    assert rig.outcomes == [("live", "relay_fault", False)]
    assert [(fault.part, fault.detail) for fault in rig.of(Fault)] == [("relay", "no power")]


@pytest.mark.parametrize(
    ("written", "after_s", "outcome"),
    [(True, 0, OPENED), (True, 1.5, OPENED), (True, 2.5, NO_AUDIT), (False, 0, NO_AUDIT)],
)
def test_with_a_required_log_the_record_comes_before_the_unlock(written, after_s, outcome):
    rig = Rig(Policy.ADMIT_ANYONE, record_first=True)
    rig.show(0.5 + after_s, LIVE)
    (unlocking,) = rig.of(Unlocking)
    assert rig.relay.pulses == 0
    rig.loop.post(Recorded(unlocking.id, written))
    rig.show(3, LIVE)
    assert rig.outcomes == [outcome]


@pytest.mark.parametrize("step_s", [-86400, 86400])
def test_a_step_of_the_wall_clock_changes_only_the_time_shown(rig, monkeypatch, step_s):
    rig.show(1, LIVE)
    rig.badge()
    stepped_s = time.time() + step_s
    monkeypatch.setattr(time, "time", lambda: stepped_s)
    rig.frame(LIVE)
    waiting, attempt = rig.events
    assert attempt.unlocked
    assert (attempt.time > waiting.time) == (step_s > 0)
    assert (attempt.run_id, attempt.sequence) == (waiting.run_id, waiting.sequence + 1)
