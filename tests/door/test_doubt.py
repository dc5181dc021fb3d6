from dataclasses import replace

import pytest

from livegate.door.authorisation import Policy
from livegate.door.events import Attempt, Lockout, Pause, Reason
from livegate.service import watcher
from tests.door.rig import DOUBTFUL, GOOD_PHOTO, LIVE, OPENED, PHOTO, Rig

UNSURE = ("retry", "unsure", False)


@pytest.fixture
def rig():
    return Rig(Policy.ADMIT_ANYONE)


def me(person, **changes):
    return replace(person, looks="me", **changes)


def test_doubt_gets_more_looks_and_then_advice(rig):
    rig.show(2, DOUBTFUL)
    (attempt,) = rig.of(Attempt)
    assert (attempt.verdict, attempt.reason, attempt.attack, attempt.live_score) == ("retry", "unsure", None, 0.4)
    assert (rig.checker.confirmations, rig.relay.pulses) == (4, 0)


@pytest.mark.parametrize(("first", "failures"), [(PHOTO, 1), (GOOD_PHOTO, 1), (DOUBTFUL, 1), (DOUBTFUL, 3)])
def test_each_failed_look_is_made_up_for_by_two_that_pass(rig, first, failures):
    rig.show(0.05 + 0.45 * (failures - 1), me(first))
    before = rig.checker.confirmations
    rig.show(4, me(LIVE))
    assert (rig.outcomes, rig.checker.confirmations - before, rig.of(Pause)) == ([OPENED], 2 + 2 * failures, [])


def test_a_picture_that_keeps_settling_until_it_leaves_has_had_its_try(rig, monkeypatch):
    monkeypatch.setattr(watcher, "is_starved", lambda *_: True)
    rig.show(0.7, DOUBTFUL)
    rig.show(1.2)
    assert (rig.checker.confirmations, len(rig.of(Pause))) == (1, 1)


def test_a_camera_fault_does_not_wipe_out_a_failed_look(rig):
    rig.frame(me(DOUBTFUL))
    rig.loop.interrupt(Reason.CAMERA_FAULT)
    rig.show(3, me(LIVE))
    assert (rig.outcomes, rig.checker.confirmations) == ([OPENED], 1 + 4)


def test_a_break_does_not_wipe_out_a_failed_look(rig):
    rig.frame(DOUBTFUL)
    rig.show(0.4)
    rig.show(3, LIVE)
    assert (rig.outcomes, rig.checker.confirmations) == ([OPENED], 1 + 4)


def test_someone_who_is_doubted_causes_no_lockout_by_staying_or_coming_back(rig):
    rig.show(25, DOUBTFUL, fps=10)
    assert (rig.outcomes, len(rig.of(Pause))) == ([UNSURE] * 2, 1)
    for _ in range(10):
        rig.show(2, fps=5)
        rig.show(3, DOUBTFUL, fps=10)
    assert ({attempt.verdict for attempt in rig.of(Attempt)}, rig.of(Lockout)) == ({"retry"}, [])


@pytest.mark.parametrize(("confirming", "outcome"), [(0.95, OPENED), (0.6, UNSURE)])
def test_after_the_advice_a_face_gets_one_more_try_and_must_be_clearly_live(rig, confirming, outcome):
    rig.show(2, me(DOUBTFUL))
    rig.show(20, me(LIVE, confirming=confirming))
    assert rig.outcomes == [UNSURE, outcome]


@pytest.mark.parametrize(
    ("person", "outcome", "paused"),
    [(LIVE, OPENED, False), (GOOD_PHOTO, UNSURE, True), (PHOTO, ("retry", "unclear", False), False)],
)
def test_a_half_found_face_is_never_a_spoof_and_only_a_confirmation_costs_a_try(rig, person, outcome, paused):
    rig.show(3.2, replace(person, confidence=0.7))
    assert (rig.outcomes, bool(rig.of(Pause))) == ([outcome], paused)


def test_a_model_that_has_only_seen_faces_is_not_asked_about_a_half_found_one(rig):
    rig.checker.knows_non_faces = False
    rig.show(3.2, replace(LIVE, confidence=0.7))
    assert rig.outcomes == [("retry", "unclear", False)]
