import itertools
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from livegate.devices import camera as camera_module
from livegate.devices import picamera
from livegate.devices.recording import read_recording
from livegate.devices.settings import CameraConfig
from livegate.devices.sources import CameraSource, orient, parse_source
from livegate.errors import ConfigError, DeviceError, DoorFailedError
from livegate.service import feed
from livegate.service import running as service
from tests.devices import stand_ins
from tests.door.rig import LIVE, new_frame, until
from tests.service.running import ANYONE, SIMULATED, NoiseCapture, capturing, running

# Blue, green and red bands, at a width that no stride divides.
CARD_BGR = (255 * np.eye(3, dtype=np.uint8)).repeat(107, 0)[None].repeat(120, 0)


@pytest.fixture
def pi(monkeypatch):
    monkeypatch.setattr(camera_module, "REOPEN_DELAYS_S", (0.02,))
    monkeypatch.setattr(picamera, "CAPTURE_TIMEOUT_S", 0.2)
    return stand_ins.install(monkeypatch)


def source(name):
    return parse_source(name, Path(), CameraConfig())


def test_the_pi_camera_and_a_folder_give_the_same_pixels(pi, tmp_path):
    pi.scene = staticmethod(lambda: CARD_BGR)
    cv2.imwrite(str(tmp_path / "0.png"), CARD_BGR)
    with closing(source("picamera").open()) as capture:
        np.testing.assert_array_equal(capture.read(), CARD_BGR)
    np.testing.assert_array_equal(next(read_recording(tmp_path, 20))[1], CARD_BGR)


@pytest.mark.parametrize(("name", "device"), [("7", 7), ("/dev/v4l/by-id/usb-x", "/dev/v4l/by-id/usb-x")])
def test_a_usb_camera_that_is_absent_or_unplugged_is_opened_again(pi, tmp_path, monkeypatch, name, device):
    """A video file stands behind OpenCV's real capture. Its end is the unplugging."""
    video, opened, real_capture = tmp_path / "card.avi", [], cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda asked, *_: opened.append(asked) or real_capture(str(video)))
    with capturing(source(name).open) as camera:
        assert "plugged in" in until(camera.problem)
        writer = cv2.VideoWriter(str(tmp_path / "new.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (320, 120))
        writer.write(CARD_BGR[:, :320])
        writer.release()
        (tmp_path / "new.avi").rename(video)
        for _ in range(2):
            _, frame_bgr = camera.take(30)
            assert frame_bgr[60, [50, 160, 270]].argmax(1).tolist() == [0, 1, 2]
    assert set(opened) == {device}


def test_without_picamera2_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(ConfigError, match="apt install python3-picamera2"):
        source("picamera")


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotation_deg", [0, 90, 180, 270])
def test_rotation_is_clockwise_and_comes_before_mirroring(rotation_deg, mirror):
    frame_bgr = new_frame()
    expected = np.rot90(frame_bgr, -rotation_deg // 90)[:, :: -1 if mirror else 1]
    np.testing.assert_array_equal(orient(CameraConfig(rotation_deg=rotation_deg, mirror=mirror), frame_bgr), expected)


def test_a_slow_reader_gets_the_newest_frame_and_only_once():
    numbers, sent_all, end = itertools.count(), threading.Event(), threading.Event()

    class Burst(NoiseCapture):
        def read(self):
            if (number := next(numbers)) >= 100:
                sent_all.set()
                end.wait()
            return number

    with capturing(Burst) as camera:
        sent_all.wait(30)
        assert (camera.take(0)[1], camera.take(0)) == (99, None)
        end.set()


@pytest.mark.parametrize(("trouble", "detail"), [("absent", "check the ribbon"), ("timed out", "timed out")])
def test_a_failed_pi_camera_is_a_fault_and_comes_back(pi, tmp_path, trouble, detail):
    pi.plugged_in, pi.scene = trouble != "absent", staticmethod(lambda: None)
    with running(tmp_path, ANYONE + SIMULATED, LIVE, source=source("picamera")) as door:
        assert detail in door.wait_for("fault", part="camera")["detail"]
        time.sleep(0.3)
        assert (door.pulses, len(door.find("fault", part="camera"))) == (0, 1)
        pi.plugged_in, pi.scene = True, staticmethod(new_frame)
        door.wait_for("recovered", part="camera")
        door.wait_for("attempt", unlocked=True)
    assert not door.find("attempt", verdict="spoof")
    assert not pi.in_use


@pytest.mark.parametrize("hangs", [1, 2])
def test_a_driver_that_hangs_is_replaced_once_and_then_ends_the_process(tmp_path, monkeypatch, hangs):
    monkeypatch.setattr(camera_module, "HUNG_S", 1.5)
    monkeypatch.setattr(camera_module, "STALL_S", 0.1)
    openings, end = itertools.count(), threading.Event()

    class Hanging(NoiseCapture):
        def __init__(self):
            self.frames_left = 1 if next(openings) < hangs else 10**6

        def read(self):
            self.frames_left -= 1
            if self.frames_left < 0:
                end.wait()
            return super().read()

    with running(tmp_path, source=CameraSource("hanging", Hanging)) as door:
        door.wait_for("fault", part="camera", detail="no frames are coming")
        door.wait_for("recovered", part="camera")
        if hangs == 2:
            assert isinstance(until(lambda: door.error), DoorFailedError)
    end.set()
    assert bool(door.find("fault", part="process")) == (hangs == 2)
    assert door.service.wiring.stuck


def test_a_frozen_camera_is_reopened(pi, tmp_path, monkeypatch):
    monkeypatch.setattr(feed, "FROZEN_S", 0.1)
    monkeypatch.setattr(service, "REOPEN_FROZEN_S", 0.3)
    openings = itertools.count()

    class Freezing(NoiseCapture):
        def __init__(self):
            self.frozen = next(openings) == 0

        def read(self):
            frame_bgr = super().read()
            return CARD_BGR.copy() if self.frozen else frame_bgr

    with running(tmp_path, source=CameraSource("freezing", Freezing)) as door:
        door.wait_for("fault", detail="the picture is frozen")
        door.wait_for("recovered", part="camera")


@pytest.mark.parametrize("fourcc", ["BGR3", "HSV3"])
def test_a_usb_frame_that_comes_as_one_row_is_restored_only_if_it_is_bgr(monkeypatch, fourcc):
    settings = {
        cv2.CAP_PROP_FRAME_HEIGHT: 120.0,
        cv2.CAP_PROP_FRAME_WIDTH: 321.0,
        cv2.CAP_PROP_FOURCC: float(cv2.VideoWriter.fourcc(*fourcc)),
    }
    driver = SimpleNamespace(
        isOpened=lambda: True, set=lambda *_: True, get=settings.get, read=lambda: (True, CARD_BGR.reshape(1, -1))
    )
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: driver)
    capture = parse_source("/dev/video0", Path(), CameraConfig()).open()
    if fourcc == "BGR3":
        assert np.array_equal(capture.read(), CARD_BGR)
    else:
        with pytest.raises(DeviceError, match="pixel format"):
            capture.read()
