"""The default bundle of 0.1.0, with its close-up and mask check. The figures are those that 0.1.0 gave."""

import subprocess
from pathlib import Path

import cv2
import pytest

from livegate import Checker
from livegate.calibration.file import identify_bundle
from livegate.vision.faces import Face


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format 1")
    for name in ("model.json", "screening.tflite", "confirming.tflite"):
        command = ["git", "-C", Path(__file__).parent, "show", f"f868cbb:edge/livegate/models/default/{name}"]
        shown = subprocess.run(command, capture_output=True)
        if shown.returncode:
            pytest.skip("this checkout has no history")
        (folder / name).write_bytes(shown.stdout)
    return Checker(folder)


def test_it_gives_its_scores_and_knows_no_doubt(checker, frame_bgr):
    assert checker.check(frame_bgr).live_score == pytest.approx(0.9669, abs=0.001)
    outlined = checker.check(cv2.ellipse(frame_bgr, (316, 170), (75, 105), 0, 0, 360, (240, 240, 240), 3))
    assert (outlined.verdict, outlined.attack) == ("spoof", "print")
    assert checker.thresholds == (0.02, 0.957, 0.957)


def test_it_is_not_asked_about_a_half_found_face(checker, frame_bgr, monkeypatch):
    monkeypatch.setattr(checker, "find_faces", lambda _: [Face(316, 184, 142, confidence=0.7)])
    assert checker.check(frame_bgr).reason == "unclear"


def test_a_calibration_that_was_made_for_it_still_holds(checker):
    assert identify_bundle(checker.manifest).sha256.startswith("99681c8bb2c68f2b")
