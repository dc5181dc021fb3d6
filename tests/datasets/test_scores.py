import math
import tracemalloc

import cv2
import pytest

from livegate import Checker
from livegate.datasets.samples import LABELS, Sample
from livegate.datasets.scores import FLAWS, bundle_gate, bundle_scorer, score_samples
from livegate.errors import DataError
from livegate.vision.result import Score
from tests.media import write_video


@pytest.fixture
def photo(tmp_path, frame_bgr):
    cv2.imwrite(str(tmp_path / "a.png"), frame_bgr)
    return Sample(tmp_path / "a.png", "live")


def test_each_frame_is_scored_as_check_scores_it(photo, frame_bgr, tmp_path):
    video = write_video(tmp_path / "b.mp4", [frame_bgr * 0, cv2.GaussianBlur(frame_bgr, (0, 0), 8)], fps=10)
    scorers = [(bundle_gate(None), scorer) for scorer in (bundle_scorer(None), lambda *_: Score(0.25, "print"))]
    default, fixed = score_samples([photo, Sample(video, "replay")], scorers)
    assert default.live_score[0] == Checker().check(frame_bgr).live_score
    assert fixed.live_score == pytest.approx([0.25, math.nan, 0.25], nan_ok=True)
    assert (fixed.sample.tolist(), fixed.frame.tolist(), fixed.is_live.tolist()) == ([0, 1, 1], [0, 0, 1], [1, 0, 0])
    assert (LABELS[fixed.attack[2]], [FLAWS[flaw] for flaw in fixed.flaw]) == ("print", [None, None, "blurred"])


def test_a_broken_model_does_not_pass_for_a_missing_face(photo):
    with pytest.raises(DataError, match=r"a\.png: the model gave a score that is not a number"):
        score_samples([photo], [(lambda *_: None, lambda *_: Score(math.nan))])


def test_frames_are_not_kept(photo, frame_bgr, monkeypatch):
    monkeypatch.setattr("livegate.parallel.core_count", lambda: 2)
    tracemalloc.start()
    score_samples([photo] * 50, [(lambda *_: None, lambda *_: Score(0.5))])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 15 * frame_bgr.nbytes
