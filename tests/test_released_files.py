"""What livegate 0.1.0 shipped and wrote. The figures are those that it gave."""

import json
import shutil
import subprocess
from pathlib import Path

import cv2
import pytest

from livegate import Checker
from livegate.calibration.file import door_threshold
from livegate.service.config_file import read_config
from livegate.vision.faces import Face
from tests.support import invoke, json_lines


def released(path):
    shown = subprocess.run(["git", "-C", Path(__file__).parent, "show", f"f868cbb:{path}"], capture_output=True)
    if shown.returncode:
        pytest.skip("this checkout has no history")
    return shown.stdout


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    """Its default bundle, with a configuration, clips of the portrait that it recorded, and its calibration on them."""
    folder = tmp_path_factory.mktemp("format 1")
    shutil.unpack_archive(Path(__file__).with_name("door-0.1.0.tar.xz"), folder)
    (folder / "bundle").mkdir()
    for name in ("model.json", "screening.tflite", "confirming.tflite"):
        (folder / "bundle" / name).write_bytes(released(f"edge/livegate/models/default/{name}"))
    return folder


@pytest.fixture(scope="module")
def checker(door):
    return Checker(door / "bundle")


def test_its_bundle_gives_its_scores_and_knows_no_doubt(checker, frame_bgr):
    assert checker.check(frame_bgr).live_score == pytest.approx(0.9669, abs=0.001)
    outlined = checker.check(cv2.ellipse(frame_bgr, (316, 170), (75, 105), 0, 0, 360, (240, 240, 240), 3))
    assert (outlined.verdict, outlined.attack) == ("spoof", "print")
    assert checker.thresholds == (0.02, 0.957, 0.957)


def test_its_bundle_is_not_asked_about_a_half_found_face(checker, frame_bgr, monkeypatch):
    monkeypatch.setattr(checker, "find_faces", lambda _: [Face(316, 184, 142, confidence=0.7)])
    assert checker.check(frame_bgr).reason == "unclear"


def test_its_door_runs_with_its_calibration_on_its_recordings(door):
    config = read_config(door / "door.toml")
    assert door_threshold(config.model, config.camera, door / "door.toml") == (0.9575, None)
    report = invoke("calibrate", "--config", door / "door.toml", "--data", door / "clips", "--dry-run", "--json")
    stored = json.loads((door / "door.calibration.json").read_text())
    assert json.loads(report.stdout)["presentations"] == stored["presentations"]
    for label, unlocked in (("live", True), ("print", False)):
        (clip,) = (door / "clips" / label).glob("*/*.mkv")
        events = json_lines(invoke("run", "--config", door / "door.toml", "--source", clip, "--json").stdout)
        assert [event["unlocked"] for event in events if event["event"] == "attempt"] == [unlocked]


@pytest.mark.parametrize("name", ["badge", "desk", "monitor", "mqtt"])
def test_its_example_configurations_open(tmp_path, monkeypatch, name):
    monkeypatch.setattr("livegate.secret._read_file", lambda path: "a secret of enough characters")
    (tmp_path / "door.toml").write_bytes(released(f"deploy/{name}.toml"))
    assert read_config(tmp_path / "door.toml").camera.source.reveal() in ("picamera", "0")
