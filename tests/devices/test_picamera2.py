"""The real picamera2 package, over a stubbed libcamera."""

import gc
import os
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest

from livegate.calibration.camera import identify_camera
from livegate.devices import attached, picamera
from livegate.devices.settings import CameraConfig
from livegate.devices.sources import parse_source
from livegate.errors import DeviceError, DoorFailedError
from livegate.secret import Secret
from livegate.vision.faces import Face
from tests.devices import libcamera_stub
from tests.devices.libcamera_stub import Camera
from tests.devices.servers import missing
from tests.door.rig import LIVE, new_frame, until
from tests.service.running import running

pytestmark = pytest.mark.filterwarnings("ignore:setDaemon")
# For encoders, previews and files, which a door does not use.
UNUSED = ["kms", "pidng", "pidng.camdefs", "pidng.core", "piexif", "prctl", "simplejpeg", "videodev2"]


@pytest.fixture
def cameras(monkeypatch):
    """What is plugged in."""
    folder = Path(os.environ.get("LIVEGATE_PICAMERA2", "no folder"))
    if not (folder / "picamera2").is_dir():
        missing("picamera2")
    monkeypatch.syspath_prepend(folder)
    for name, module in {"libcamera": libcamera_stub, **{name: MagicMock(__all__=[]) for name in UNUSED}}.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(import_module("picamera2.picamera2"), "DmaAllocator", libcamera_stub.Allocator)
    monkeypatch.setattr(libcamera_stub.CameraManager, "attached", [])
    yield libcamera_stub.CameraManager.attached
    libcamera_stub.CameraManager._living.clear()
    for name in [name for name in sys.modules if name.partition(".")[0] == "picamera2"]:
        del sys.modules[name]


def source(**settings):
    return parse_source("picamera", Path(), CameraConfig(**settings))


def descriptors():
    gc.collect()
    return len(list(Path("/proc/self/fd").iterdir()))


@pytest.mark.parametrize(
    ("model", "settings", "mode"),
    [
        ("imx708", {}, (2304, 1296)),
        ("imx708", {"width_px": 2560, "height_px": 1440}, (4608, 2592)),
        ("imx219", {"fps": 60}, (1640, 1232)),
    ],
)
def test_the_smallest_mode_that_has_the_full_view_is_used(cameras, model, settings, mode):
    cameras.append(camera := Camera(model))
    with closing(source(**settings).open()):
        assert (camera.size, camera.crop[:2]) == (mode, (0, 0))
        assert ("LensPosition" in camera.applied) == (model == "imx708")
        assert "AeFlickerMode" not in camera.applied


def test_frames_are_bgr_and_the_controls_reach_the_camera(cameras):
    cameras.extend([Camera("C270", usb=True), camera := Camera("imx708")])
    card_bgr = np.random.default_rng(0).integers(0, 256, (120, 322, 3), np.uint8)
    camera.scene = lambda: card_bgr
    pi = source(width_px=322, height_px=120, mains_hz=60, focus_m=0.5)
    with closing(pi.open()) as capture:
        np.testing.assert_array_equal(capture.read(), card_bgr)
        expected = {"AeExposureMode": 1, "AeFlickerMode": 1, "AeFlickerPeriod": 8333, "AfMode": 0, "LensPosition": 2}
        assert (expected | {"FrameDurationLimits": (50000, 50000)}).items() <= camera.applied.items()
        pi.meter.see(time.monotonic(), card_bgr // 4, [Face(160, 60, 80)])
        for _ in range(10):
            capture.read()
        assert camera.applied["ExposureValue"] > 0
    assert not camera.acquired
    assert identify_camera(CameraConfig(source=Secret("picamera"))).sensor == "imx708"


@pytest.mark.parametrize(("trouble", "words"), [("absent", "ribbon"), ("webcam", "by-id"), ("busy", "another program")])
def test_retries_leak_nothing_and_find_the_camera_when_it_comes(cameras, trouble, words):
    camera, pi = Camera("imx708"), source(meter_face=False)
    cameras.extend({"absent": [], "webcam": [Camera("C270", usb=True)], "busy": [camera]}[trouble])
    camera.acquired, counts = True, []
    for retries in (1, 20):
        for _ in range(retries):
            with pytest.raises(DeviceError, match=words):
                pi.open()
        counts.append(descriptors())
    assert counts[1] <= counts[0]
    cameras[:], camera.acquired = [camera], False
    picamera.find_pi_camera()
    with closing(pi.open()) as capture:
        assert capture.read().shape == (480, 640, 3)
    assert "ExposureValue" not in camera.applied


def test_a_sensor_that_stops_is_closed_and_works_again(cameras, monkeypatch):
    cameras.append(camera := Camera("imx708"))
    with monkeypatch.context() as patch:
        patch.setattr(camera, "scene", lambda: None)
        patch.setattr(picamera, "CAPTURE_TIMEOUT_S", 0.05)
        with closing(source().open()) as capture, pytest.raises(DeviceError, match="timed out"):
            capture.read()
    with closing(source().open()) as capture:
        assert capture.read().mean() == 128


def test_a_running_door_exposes_for_a_dark_face_until_it_leaves(cameras, tmp_path):
    cameras.append(camera := Camera("imx708"))
    camera.scene = lambda: new_frame() // 3
    with running(tmp_path, "", LIVE, source=source(width_px=320, height_px=180)) as door:
        until(lambda: camera.applied.get("ExposureValue", 0) > 0.3)
        door.checker.people = ()
        until(lambda: camera.applied["ExposureValue"] == 0)


def test_a_failure_inside_picamera2_ends_the_process_with_its_cause(cameras, tmp_path):
    cameras.append(camera := Camera("imx708"))
    camera.generate_configuration = MagicMock(side_effect=ValueError("no such format"))
    with running(tmp_path, source=source()) as door:
        assert isinstance(until(lambda: door.error), DoorFailedError)
    assert "no such format" in str(door.error)


@pytest.mark.parametrize(
    ("ribbon", "webcam", "expected"), [(True, True, "picamera"), (False, True, "index0"), (False, False, "picamera")]
)
def test_the_installer_names_the_camera_that_is_there(cameras, tmp_path, monkeypatch, capsys, ribbon, webcam, expected):
    cameras.extend([Camera("imx708")] * ribbon + [Camera("C270", usb=True)] * webcam)
    monkeypatch.setattr(attached, "WEBCAMS", tmp_path)
    for index in range(2 * webcam):
        (tmp_path / f"usb-046d_C270-video-index{index}").touch()
    attached.main()
    out, err = capsys.readouterr()
    assert out.endswith(f'{expected}"\n')
    assert ("No camera" in err) == (not ribbon and not webcam)
