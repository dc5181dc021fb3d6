import json
import shutil

import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.stats import binomtest

from livegate.calibration import camera as calibration_camera
from livegate.calibration import run as calibration_run
from livegate.calibration.camera import encode_camera, identify_camera
from livegate.calibration.choice import Errors, choose_threshold
from livegate.calibration.file import door_threshold, read_calibration
from livegate.devices.settings import CameraConfig
from livegate.errors import ConfigError
from livegate.secret import Secret
from livegate.service.config import Config
from livegate.vision.bundle import DEFAULT_BUNDLE, read_manifest, write_manifest
from livegate.vision.result import Score
from tests.fitting.clips import corner_score, frame, write_clip
from tests.media import write_video
from tests.support import invoke, json_lines

DEFAULT = read_manifest(DEFAULT_BUNDLE).threshold
scores = st.lists(st.floats(0.001, 0.999), min_size=1, max_size=40)


@pytest.mark.parametrize(("wrong", "total"), [(0, 1), (0, 60), (1, 60), (7, 20), (30, 30), (400, 5000)])
def test_intervals_are_the_exact_ones(wrong, total):
    assert Errors(wrong, total).interval == pytest.approx(tuple(binomtest(wrong, total).proportion_ci()), abs=1e-8)


@given(scores, scores, st.floats(0.1, 0.99))
def test_no_recorded_attack_passes_and_nothing_is_loosened_without_need(live, attacks, default):
    threshold = choose_threshold(live, attacks, default)
    assert max(attacks) < threshold < 1
    assert threshold >= default or any(threshold <= score < default for score in live)


def test_easy_attacks_do_not_let_the_threshold_fall_far():
    assert choose_threshold([0.5] * 10 + [0.92] * 20, [0.01] * 60, 0.957) == pytest.approx(0.916, abs=0.001)


def test_one_odd_live_presentation_does_not_loosen_the_door():
    assert choose_threshold([0.7] + [0.97] * 29, [0.01], 0.95) == 0.95


@pytest.fixture
def door(tmp_path, monkeypatch):
    monkeypatch.setattr(calibration_run, "bundle_scorer", lambda _: lambda pixels, _: Score(corner_score(pixels)))
    (path := tmp_path / "door.toml").write_text('[camera]\nsource = "data"\n')
    return path


def write_data(door, live_score, attack_score, attack_count=2, frame_count=3):
    for take in range(3):
        write_clip(door.parent / "data", "live", take, live_score)
    return [
        write_clip(door.parent / "data", "print", 100 + take, attack_score, frame_count) for take in range(attack_count)
    ]


def calibrate(door, *options):
    result = invoke("calibrate", "--config", door, "--data", door.parent / "data", "--json", *options)
    return result.exit_code, json.loads(result.stdout) if result.stdout else result.stderr


def test_loosening_takes_sixty_separate_attacks(door):
    clips = write_data(door, 0.72, 0.1, attack_count=59)
    shutil.copytree(clips[0], clips[0].with_name("copy"))
    write_video(clips[0].with_name("smaller.mp4"), [cv2.resize(frame(101, index), (288, 216)) for index in range(9)])
    write_clip(door.parent / "data", "replay", 998, frame_count=2)
    status, report = calibrate(door)
    assert (status, report["separate_attacks"], door_threshold(None, CameraConfig(), door).threshold) == (1, 59, None)

    write_clip(door.parent / "data", "replay", 999)
    status, report = calibrate(door)
    assert (status, report["default"]["presentations"]["live"]["wrong"]) == (0, 3)
    assert report["presentations"]["live"]["wrong"] == report["presentations"]["attacks"]["wrong"] == 0
    assert 0.67 < door_threshold(None, CameraConfig(), door).threshold < 0.72
    assert "lets recorded attacks through" in calibrate(door, "--threshold", 0.05)[1]["refusal"]


def test_loose_frames_are_one_presentation(door):
    (folder,) = write_data(door, 0.9, 0.1, attack_count=1)
    for take in range(200, 270):
        cv2.imwrite(str(folder / f"{take}.bmp"), frame(take))
    status, report = calibrate(door, "--threshold", 0.7)
    assert (status, report["separate_attacks"], report["written"]) == (1, 1, None)


def test_one_attack_is_enough_to_tighten_and_a_few_clips_cannot_undo_that(door):
    (passing,) = write_data(door, 0.992, 0.98, attack_count=1)
    status, report = calibrate(door)
    assert status == 0
    assert 0.98 < report["threshold"] < 0.992
    assert str(passing) in report["notes"][-1]
    shutil.rmtree(passing)
    write_clip(door.parent / "data", "print", 7)
    assert calibrate(door)[0] == 1
    assert door_threshold(None, CameraConfig(), door).threshold == report["threshold"]


def test_a_threshold_that_locks_most_people_out_must_be_asked_for(door):
    write_data(door, 0.968, 0.98)
    assert "no threshold" in calibrate(door)[1]["refusal"]
    status, report = calibrate(door, "--threshold", 0.99)
    assert (status, "Live presentations rejected: 3." in " ".join(report["notes"])) == (0, True)


def test_an_attack_with_a_perfect_score_is_never_calibrated_in(door):
    write_data(door, 1, 1)
    assert "no threshold" in calibrate(door)[1]["refusal"]


def test_the_earlier_file_is_kept_and_a_dry_run_writes_nothing(door):
    write_data(door, 0.98, 0.1)
    for options in (["--threshold", 0.96], ["--threshold", 0.97], ["--threshold", 0.975, "--dry-run"]):
        assert calibrate(door, *options)[0] == 0
    assert [read_calibration(path).threshold for path in sorted(door.parent.glob("*.json*"))] == [0.97, 0.96]


def test_the_table_bounds_a_rate_with_no_errors(door):
    write_data(door, 0.98, 0.1)
    output = invoke("calibrate", "--data", door.parent / "data").stdout
    assert "print accepted     0 of 2 (0.0% to 84.2%)" in output
    assert "No clip is labelled replay" in output


def test_a_clip_under_both_labels_and_another_cameras_clips_are_refused(door):
    (clip,) = write_data(door, 0.98, 0.1, attack_count=1)
    shutil.copytree(clip, door.parent / "data" / "live" / "oops")
    assert "both live and an attack" in calibrate(door)[1]
    (door.parent / "data" / "camera.json").write_bytes(encode_camera(camera("0")))
    assert "one camera" in calibrate(door)[1]


@pytest.fixture
def calibrated(door):
    write_data(door, 0.98, 0.1)
    calibrate(door, "--threshold", 0.9999)
    return door.with_suffix(".calibration.json")


def test_the_door_uses_it_and_another_camera_never_loosens_it(door, calibrated):
    def run():
        clip = door.parent / "data" / "live" / "ana" / "take 0"
        events = json_lines(invoke("run", "--config", door, "--source", clip, "--fps", 4, "--json").stdout)
        return [event.get("verdict") or event["part"] for event in events if event["event"] in ("attempt", "fault")]

    assert run() == ["retry"]
    door.write_text("[camera]\nmirror = true\n")
    assert run() == ["calibration", "retry"]
    assert calibrated.exists()


def test_trying_another_bundle_does_not_cost_the_door_its_calibration(door, calibrated, tmp_path):
    shutil.copytree(DEFAULT_BUNDLE, tmp_path, dirs_exist_ok=True)
    write_manifest(tmp_path, replace(read_manifest(DEFAULT_BUNDLE), threshold=0.5))
    assert "would lose its calibration" in calibrate(door, "--model", tmp_path)[1]["refusal"]
    assert door_threshold(None, CameraConfig(), door).threshold == 0.9999
    door.write_text('model = "."')
    assert calibrate(door)[0] == 0


def test_a_bundle_is_known_by_its_content(door, calibrated, tmp_path):
    manifest, config = read_manifest(DEFAULT_BUNDLE), Config(model=tmp_path)
    write_manifest(tmp_path, replace(manifest, name="renamed"))
    assert door_threshold(config.model, config.camera, door) == (0.9999, None)
    for change in ({"screening": replace(manifest.screening, sha256="0")}, {"threshold": 0.99}):
        write_manifest(tmp_path, replace(manifest, **change))
        threshold, problem = door_threshold(config.model, config.camera, door)
        assert (threshold, "made for the bundle" in problem) == (0.9999, True)
    write_manifest(tmp_path, replace(manifest, threshold=0.99999))
    assert door_threshold(config.model, config.camera, door).threshold is None


def test_a_damaged_calibration_stops_the_door_until_it_is_made_again(door, calibrated):
    text = calibrated.read_text()
    calibrated.write_text(text, "utf-8-sig", newline="\r\n")
    assert door_threshold(None, CameraConfig(), door).threshold == 0.9999
    calibrated.unlink()
    calibrated.symlink_to("gone")
    with pytest.raises(ConfigError):
        door_threshold(None, CameraConfig(), door)
    calibrated.unlink()
    for damaged in ("", text[:99], "[" * 9999, text.replace("0.9999", "0.1999"), text.replace('n": 1', 'n": 2')):
        calibrated.write_text(damaged)
        result = invoke("run", "--config", door)
        assert (result.exit_code, result.stdout) == (2, "")
        assert "cannot use the calibration" in result.stderr
    calibrate(door)
    assert door_threshold(None, CameraConfig(), door).threshold == DEFAULT


def camera(source, **settings):
    return identify_camera(CameraConfig(source=Secret(source), **settings))


def test_no_password_goes_into_a_cameras_identity():
    forms = ["ana:p@ss/w@cam.invalid/1", "cam.invalid:554/password=x", "CAM.invalid?pw=x"]
    assert {camera(f"rtsp://{form}") for form in forms} == {camera("rtsp://cam.invalid")}
    assert not camera("rtsp://cam.invalid").matches(camera("rtsp://other.invalid"))


def test_a_usb_camera_is_known_by_its_name_not_its_number(tmp_path, monkeypatch):
    monkeypatch.setattr(calibration_camera, "_V4L2", tmp_path)
    for number, name in enumerate(["C920", "C920", "Brio"]):
        (tmp_path / f"video{number}").mkdir()
        (tmp_path / f"video{number}" / "name").write_text(f"{name}\n")
    matches = [camera("0").matches(other) for other in (camera("/dev/video1"), camera("2"), camera("9"))]
    assert matches == [True, False, True]
    assert not camera("0").matches(camera("0", width_px=1280))
