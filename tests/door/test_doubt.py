from dataclasses import replace

import pytest

from livegate.door.events import Attempt, Lockout
from livegate.door.gate import Policy
from tests.door.rig import DOUBTFUL, GOOD_PHOTO, LIVE, PHOTO, Rig


def test_doubt_is_a_retry_that_names_no_attack_and_opens_nothing():
    rig = Rig(Policy.ADMIT_ANYONE)
    rig.show(1, DOUBTFUL)
    (attempt,) = rig.of(Attempt)
    assert (attempt.verdict, attempt.reason, attempt.attack, attempt.live_score) == ("retry", "unsure", None, 0.4)
    assert rig.relay.pulses == 0


@pytest.mark.parametrize(
    ("person", "outcome", "paused"),
    [
        (LIVE, ("live", None, True), False),
        (GOOD_PHOTO, ("retry", "unsure", False), True),
        (PHOTO, ("retry", "unclear", False), False),
    ],
)
def test_a_half_found_face_is_never_a_spoof_and_only_a_confirmation_costs_a_try(person, outcome, paused):
    rig = Rig(Policy.ADMIT_ANYONE)
    rig.show(3.2, replace(person, confidence=0.7))
    assert (rig.outcomes, rig.door.paused_s > 0) == ([outcome], paused)


def test_a_model_that_has_only_seen_faces_is_not_asked_about_a_half_found_one():
    rig = Rig(Policy.ADMIT_ANYONE)
    rig.checker.knows_non_faces = False
    rig.show(3.2, replace(LIVE, confidence=0.7))
    assert rig.outcomes == [("retry", "unclear", False)]


def test_doubt_gets_no_more_tries_than_a_spoof():
    def tries(person):
        rig = Rig(Policy.ADMIT_ANYONE)
        for _ in range(20):
            rig.show(5, person, fps=10)
            rig.show(1.5, fps=10)
        return rig.checker.confirmations, [lockout.duration_s for lockout in rig.of(Lockout)]

    assert tries(DOUBTFUL) == tries(GOOD_PHOTO)
