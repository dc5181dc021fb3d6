import math
from dataclasses import replace

import numpy as np
import pytest

from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Fault, Part, Reason, Recovered
from livegate.service.loop import play
from tests.door.rig import GOOD_PHOTO, LIVE, OPENED, PHOTO, Person, Rig, ScriptedChecker, new_frame


@pytest.fixture
def rig():
    return Rig(Policy.ADMIT_ANYONE)


@pytest.mark.parametrize("fps", [3, 5, 10, 20, 30, 60])
def test_a_live_face_passes_in_about_half_a_second_on_two_confirmations(rig, fps):
    confirmed = []
    rig.checker.on_confirm = lambda frame_bgr, score: confirmed.append(frame_bgr)
    frames = [new_frame() for _ in range(2 * fps)]
    for frame_bgr in frames:
        rig.frame(LIVE, after_s=1 / fps, frame_bgr=frame_bgr)
    (attempt,) = rig.of(Attempt)
    assert attempt.unlocked
    assert 0.4 <= attempt.duration_s < 0.7
    earliest, latest = confirmed
    assert earliest is frames[0]
    assert latest is frames[round(attempt.duration_s * fps)]


@pytest.mark.parametrize(("photo", "confirmations", "attack"), [(PHOTO, 0, "print"), (GOOD_PHOTO, 2, "replay")])
def test_a_spoof_costs_no_more_confirmations_than_it_needs(rig, photo, confirmations, attack):
    rig.show(3, photo)
    (attempt,) = rig.of(Attempt)
    assert (attempt.verdict, attempt.attack, attempt.live_score) == ("spoof", attack, photo.confirming)
    assert (rig.checker.confirmations, rig.relay.pulses) == (confirmations, 0)


@pytest.mark.parametrize("photo", [PHOTO, GOOD_PHOTO])
@pytest.mark.parametrize("live_s", [0.2, 0.35])
def test_a_live_start_does_not_carry_a_picture(rig, photo, live_s):
    rig.show(live_s, replace(LIVE, looks="same"))
    rig.show(3, replace(photo, looks="same"))
    assert rig.outcomes == [("spoof", None, False)]


def test_one_bad_screening_score_does_not_condemn_a_person(rig):
    me = replace(LIVE, looks="me")
    rig.show(0.4, me)
    rig.frame(replace(me, screening=0.05))
    assert rig.outcomes == []
    rig.show(0.15, me)
    assert rig.outcomes == [OPENED]


@pytest.mark.parametrize("stage", ["screening", "confirming"])
@pytest.mark.parametrize("score", [math.nan, math.inf, -0.1, 1.5])
def test_an_impossible_score_is_an_error_and_no_attack(rig, stage, score):
    rig.show(3, replace(LIVE, **{stage: score}))
    assert rig.outcomes == [("error", "model_fault", False)]


@pytest.mark.parametrize(
    "interruption",
    [
        pytest.param(lambda rig: rig.show(0.3), id="absence"),
        pytest.param(lambda rig: rig.idle(0.55), id="no frames"),
        pytest.param(lambda rig: rig.frame(Person(x=240)), id="jump"),
        pytest.param(lambda rig: rig.frame(Person(size_px=57)), id="shrinking"),
        pytest.param(lambda rig: rig.frame(Person(looks="another")), id="swap"),
        pytest.param(lambda rig: rig.frame(LIVE, frame_bgr=new_frame()[:, :300]), id="frame size"),
    ],
)
def test_a_break_clears_the_evidence(rig, interruption):
    rig.show(0.35, LIVE)
    interruption(rig)
    rig.show(0.35, LIVE)
    assert rig.relay.pulses == 0
    rig.show(0.2, LIVE)
    assert rig.relay.pulses == 1


@pytest.mark.parametrize("glitch", [(), (LIVE, replace(PHOTO, x=240, size_px=100))], ids=["missed", "false"])
def test_one_wrong_detection_does_not_delay_the_verdict(rig, glitch):
    rig.show(0.2, LIVE)
    rig.frame(*glitch)
    rig.show(0.2, LIVE)
    assert rig.outcomes == [OPENED]


def test_a_false_detection_in_an_empty_scene_is_no_attempt(rig):
    rig.frame(PHOTO)
    rig.show(5)
    assert rig.events == []


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda frame: frame // 10, "too_dark"),
        (lambda frame: frame | 252, "overexposed"),
        (lambda frame: frame[..., [0, 0, 0]], "no_colour"),
        (
            lambda frame: (
                np.zeros_like(frame) + np.linspace(30, 250, 320).astype(np.uint8)[:, None] // np.uint8([1, 2, 4])
            ),
            "blurred",
        ),
    ],
)
def test_a_poor_picture_is_one_retry_and_passes_once_it_is_put_right(rig, spoil, reason):
    for _ in range(100):
        rig.frame(PHOTO, after_s=0.1, frame_bgr=new_frame(spoil(new_frame())))
    assert rig.outcomes == [("retry", reason, False)]
    assert rig.of(Attempt)[0].live_score == PHOTO.screening
    rig.show(1, LIVE)
    assert rig.outcomes[1:] == [OPENED]


@pytest.mark.parametrize(("person", "reason"), [(Person(size_px=40), "too_small"), (Person(x=10), "cut_off")])
def test_someone_who_walks_past_opens_nothing(rig, person, reason):
    rig.show(1, person)
    rig.show(2)
    assert rig.outcomes == [("retry", reason, False)]


@pytest.mark.parametrize("buffers", [1, 4])
def test_a_frozen_picture_is_a_fault_that_ends_with_motion(rig, buffers):
    frames = [new_frame() for _ in range(buffers)]
    for index in range(200):
        rig.frame(LIVE, frame_bgr=frames[index % buffers].copy())
    assert [(fault.part, fault.detail) for fault in rig.of(Fault)] == [("camera", "the picture is frozen")]
    assert {attempt.verdict for attempt in rig.of(Attempt)} <= {"retry"}
    rig.show(0.5, LIVE)
    assert (len(rig.of(Recovered)), rig.relay.pulses) == (1, 1)


@pytest.mark.parametrize("slowness", [{"after_s": 0.7}, {"after_s": 2}, {"age_s": 1.5}])
def test_few_or_old_frames_deny_and_say_so(rig, slowness):
    for _ in range(30):
        rig.frame(LIVE, **slowness)
    assert ([fault.part for fault in rig.of(Fault)], rig.relay.pulses) == ([Part.SPEED], 0)
    rig.show(1, LIVE)
    assert (len(rig.of(Recovered)), rig.relay.pulses) == (1, 1)


def test_frames_whose_time_does_not_advance_are_no_evidence(rig):
    for _ in range(50):
        rig.frame(LIVE, after_s=0)
    rig.frame(LIVE, after_s=0.45)
    assert rig.events == []


@pytest.mark.parametrize("count", [1, 5])
def test_a_recording_that_ends_early_reports_its_attempt(count):
    (attempt,) = play(ScriptedChecker(LIVE), ((index / 20, new_frame()) for index in range(count)))
    assert (attempt.verdict, attempt.reason, attempt.live_score) == ("retry", Reason.ENDED, 0.9)
