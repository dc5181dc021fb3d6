import math

import numpy as np
import pytest
from msgspec import UNSET
from msgspec.structs import replace

from livegate import Checker, LivegateError
from livegate.vision import checker
from livegate.vision.bundle import DEFAULT_BUNDLE, THREE_CLASSES, Confirmation, read_manifest
from livegate.vision.cascade import Answer
from livegate.vision.close_up import CloseUp, MaskCheck

LIVE, UNSURE, PRINT, REPLAY = (9, 0, 0), (0, 0, 0), (0, 9, 0), (0, 0, 9)


class FixedNetwork:
    def __init__(self, view, logits):
        """A fourth number is the bare score."""
        self.view, self._answers, self.seen = view, np.array(logits, float, ndmin=2), []
        self.finds_masks = self._answers.shape[1] == 4

    def answer(self, view_pixels):
        self.seen.append(view_pixels)
        answer = self._answers[min(len(self.seen), len(self._answers)) - 1].tolist()
        return Answer(answer[:3], *answer[3:])


@pytest.fixture
def cascade(monkeypatch):
    def make(*logits_by_stage, threshold=0.5, override=None, close_up=UNSET, spoof_below=UNSET):
        default = read_manifest(DEFAULT_BUNDLE)
        confirming = Confirmation(default.screening, 0.05, close_up) if len(logits_by_stage) == 2 else None
        manifest = replace(
            default, classes=THREE_CLASSES, threshold=threshold, spoof_below=spoof_below, confirming=confirming
        )
        networks = (FixedNetwork(default.screening.view, logits) for logits in logits_by_stage)
        monkeypatch.setattr(checker, "read_manifest", lambda _: manifest)
        monkeypatch.setattr(checker, "open_network", lambda *_: next(networks))
        return Checker(threshold=override)

    return make


@pytest.mark.parametrize(
    ("stages", "verdict", "attack"),
    [
        ([LIVE], "live", None),
        ([PRINT], "spoof", "print"),
        ([REPLAY], "spoof", "replay"),
        ([LIVE, LIVE], "live", None),
        ([UNSURE, LIVE], "live", None),
        ([LIVE, REPLAY], "spoof", "replay"),
    ],
)
def test_the_last_stage_decides(cascade, frame_bgr, stages, verdict, attack):
    result = cascade(*stages).check(frame_bgr)
    assert (result.verdict, result.attack, result.live_score >= 0.5) == (verdict, attack, verdict == "live")


@pytest.mark.parametrize(
    ("stages", "override", "outcome"),
    [
        ([LIVE, UNSURE], None, ("retry", "unsure", None)),
        ([UNSURE], None, ("retry", "unsure", None)),
        ([LIVE, (0, 2, 0)], None, ("spoof", None, "print")),
        ([LIVE, (1, 0, 0)], 0.9, ("retry", "unsure", None)),
        ([LIVE, (0, 2, 0)], 0.1, ("live", None, None)),
    ],
)
def test_between_the_two_limits_is_doubt(cascade, frame_bgr, stages, override, outcome):
    result = cascade(*stages, spoof_below=0.2, override=override).check(frame_bgr)
    assert (result.verdict, result.reason, result.attack) == outcome


def test_a_face_below_the_screening_bar_is_never_live_and_costs_no_more_work(cascade, frame_bgr):
    judge = cascade((0, 3, 0), (1000, 0, 0), threshold=0.05)
    assert (judge.check(frame_bgr).verdict, judge.confirming.seen) == ("spoof", [])


@pytest.mark.parametrize(
    ("stages", "override", "verdict"),
    [
        ([UNSURE], 0.3, "live"),
        ([LIVE, UNSURE], 0.3, "live"),
        ([LIVE, (1, 0, 0)], 0.9, "spoof"),
        pytest.param([(0, 4, 0), PRINT], 0.01, "spoof", id="below the screening bar, a face is still confirmed"),
    ],
)
def test_a_given_threshold_replaces_the_bundles(cascade, frame_bgr, stages, override, verdict):
    assert cascade(*stages, override=override).check(frame_bgr).verdict == verdict


@pytest.mark.parametrize("threshold", [0, 1, -1, math.nan])
def test_a_threshold_outside_the_scores_is_refused(threshold):
    with pytest.raises(LivegateError, match="above 0 and below 1"):
        Checker(threshold=threshold)


def test_the_score_is_the_softmax_of_the_last_stage(cascade, frame_bgr):
    expected = math.exp(4) / (math.exp(4) + math.exp(1) + 1)
    assert cascade((0, 1, 0), (4, 1, 0)).check(frame_bgr).live_score == pytest.approx(expected)


@pytest.mark.parametrize("broken", [(math.nan, 0, 0), (9, math.nan, 0), (math.inf, 0, 0)], ids=str)
@pytest.mark.parametrize(("before", "after"), [([], []), ([], [LIVE]), ([LIVE], [])], ids=["only", "first", "second"])
def test_a_network_that_gives_no_number_is_an_error_and_never_live(cascade, frame_bgr, broken, before, after):
    result = cascade(*before, broken, *after).check(frame_bgr)
    assert (result.verdict, result.live_score, "not a number" in result.reason) == ("error", None, True)


@pytest.mark.parametrize(
    ("wide", "close", "score", "looks"),
    [
        pytest.param(0.99, 0.1, 0.99, 1, id="a sure pass is not looked at again"),
        pytest.param(0.3, 0.99, 0.3, 1, id="nor is a plain attack"),
        pytest.param(0.96, 0.6, 0.6, 2, id="a narrow pass is overruled"),
        pytest.param(0.96, 0.91, 0.96, 2, id="or upheld"),
        pytest.param(0.6, 0.8, 0.6, 2, id="and never raised"),
        pytest.param(0.96, math.nan, None, 2, id="no number is no pass"),
    ],
)
def test_a_close_up_checks_an_unsure_score(cascade, frame_bgr, wide, close, score, looks):
    answers = np.log([(each, 1 - each, 1e-12) for each in (wide, close)])
    judge = cascade(LIVE, answers, threshold=0.95, close_up=CloseUp(1.6, 0.965, 0.9))
    result, face, view = judge.check(frame_bgr), judge.find_faces(frame_bgr)[0], judge.confirming.view
    assert (result.live_score, result.verdict == "live") == (pytest.approx(score), (score or 0) > 0.95)
    views = [own.of(frame_bgr, face) for own in (view, replace(view, crop_scale=1.6))]
    np.testing.assert_array_equal(judge.confirming.seen, views[:looks])


WITH_MASKS = CloseUp(1.6, 0.965, 0.9, MaskCheck(when_below=0.99, at_least=0.1))


@pytest.mark.parametrize(
    ("wide", "close", "verdict", "looks"),
    [
        pytest.param(0.999, 0.01, "live", 1, id="a plainly bare face is not looked at again"),
        pytest.param(0.9, 0.05, "spoof", 2, id="a suspicion is borne out"),
        pytest.param(0.01, 0.2, "live", 2, id="or cleared"),
        pytest.param(math.nan, 1, "error", 1, id="no number is no pass"),
        pytest.param(0.5, math.nan, "error", 2, id="close up either"),
    ],
)
def test_a_close_up_checks_a_face_that_may_be_masked(cascade, frame_bgr, wide, close, verdict, looks):
    judge = cascade(LIVE, [(9, 0, 1, wide), (9, 0, 1, close)], threshold=0.95, close_up=WITH_MASKS)
    result = judge.check(frame_bgr)
    assert (result.verdict, len(judge.confirming.seen)) == (verdict, looks)
    if verdict == "spoof":
        assert (result.attack, result.live_score) == ("print", close)


def test_a_mask_check_that_the_network_cannot_make_is_refused(cascade):
    with pytest.raises(LivegateError, match="does not look for masks"):
        cascade(LIVE, LIVE, close_up=WITH_MASKS)


def test_a_flawed_face_is_not_live_however_high_its_score(cascade, frame_bgr):
    assert cascade(LIVE).check(frame_bgr[80:280, 215:415]).verdict == "retry"


@pytest.mark.parametrize(
    ("image", "message"),
    [(None, "NumPy array"), (np.zeros((0, 4, 3), np.uint8), "no pixels"), (np.zeros((2, 4, 4, 3), np.uint8), "shape")],
)
def test_a_wrong_array_is_refused(image, message):
    with pytest.raises(LivegateError, match=message):
        Checker().check(image)
