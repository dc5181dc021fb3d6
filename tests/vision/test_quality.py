import cv2
import numpy as np
import pytest

from livegate import Checker
from livegate.vision.faces import Face
from livegate.vision.result import ADVICE, RetryReason, Score

SPOILERS = {
    "too_small": lambda frame: cv2.resize(frame, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA),
    "too_close": lambda frame: frame[80:280, 215:415],
    "cut_off": lambda frame: frame[:, 275:],
    "tilted": lambda frame: cv2.warpAffine(frame, cv2.getRotationMatrix2D((316, 184), -60, 1), (640, 480)),
    "too_dark": lambda frame: cv2.convertScaleAbs(frame, alpha=0.12),
    "overexposed": lambda frame: cv2.convertScaleAbs(frame, alpha=1.8),
    "no_colour": lambda frame: np.dstack([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)] * 3),
    "blurred": lambda frame: cv2.GaussianBlur(frame, None, 6),
    "torn": lambda frame: cv2.imdecode(np.append(cv2.imencode(".jpg", frame)[1][:-9000], np.uint8([255, 217])), 1),
}


@pytest.mark.parametrize("reason", sorted(set(RetryReason) - {RetryReason.UNSURE, RetryReason.UNCLEAR}))
def test_a_flaw_gives_retry_with_its_reason_a_score_and_advice(frame_bgr, reason):
    result = Checker().check(SPOILERS[reason](frame_bgr))
    assert (result.verdict, result.reason) == ("retry", reason)
    assert 0 <= result.live_score <= 1
    assert ADVICE[result.reason]


@pytest.mark.parametrize("gain", [0.4, 1, 1.15])
def test_a_dim_or_bright_face_is_still_judged(frame_bgr, gain):
    assert Checker().check(cv2.convertScaleAbs(frame_bgr, alpha=gain)).reason in (None, "unsure")


def test_a_plain_grey_surround_is_no_tear(frame_bgr):
    surrounded_bgr = cv2.copyMakeBorder(frame_bgr, 20, 20, 20, 20, cv2.BORDER_CONSTANT, value=(128, 128, 128))
    assert Checker().check(surrounded_bgr).reason != "torn"


@pytest.mark.parametrize(
    ("confidence", "live_score", "outcome"),
    [(0.7, 0.99, ("live", None)), (0.7, 0.0, ("retry", "unclear")), (0.55, 0.99, ("retry", "unclear"))],
)
def test_a_half_found_face_may_pass_but_is_never_accused(frame_bgr, monkeypatch, confidence, live_score, outcome):
    monkeypatch.setattr(Checker, "find_faces", lambda *_: [Face(316, 184, 142, confidence)])
    monkeypatch.setattr(Checker, "score", lambda *_: Score(live_score))
    result = Checker().check(frame_bgr)
    assert (result.verdict, result.reason) == outcome
