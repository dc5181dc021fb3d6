import signal
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import pytest

from livegate.devices import camera, opencv_cameras
from livegate.devices.settings import CameraConfig
from livegate.devices.sources import parse_source
from tests.devices.servers import Mediamtx, program
from tests.door.rig import LIVE, Person
from tests.service.running import ANYONE, SIMULATED, capturing, running

PASSWORD = "planted-password"
FPS = 20


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "REOPEN_DELAYS_S", (0.2,))
    with Mediamtx(tmp_path, PASSWORD) as server:
        yield server


@contextmanager
def streaming(server):
    """Stored at half its width, as CCTV often is."""
    pattern = f"color=c=0xB06030:s=160x180:r={FPS},setsar=2,noise=alls=40,noise=alls=8:allf=t"
    arguments = f"-v quiet -nostdin -re -f lavfi -i {pattern} -c:v libx264 -preset ultrafast -tune zerolatency -g 5"
    command = [program("ffmpeg"), *arguments.split(), "-f", "rtsp", "-rtsp_transport", "tcp", server.url]
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.kill()


def source(url):
    return parse_source(url, Path(), CameraConfig())


def test_a_stall_and_a_restart_are_faults_that_pass(server, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(opencv_cameras, "READ_TIMEOUT_S", 2)

    def opens_again():
        door.checker.people = (next(people),)
        door.wait_for("attempt", unlocked=True)
        seen.extend(door.events)
        door.events.clear()

    seen, people = [], (Person(x=x) for x in (60, 160, 260))
    with running(tmp_path, ANYONE + SIMULATED, source=source(server.url)) as door:
        with streaming(server):
            opens_again()
            server.process.send_signal(signal.SIGSTOP)
            door.wait_for("fault", part="camera")
            server.process.send_signal(signal.SIGCONT)
            opens_again()
            server.stop()
            door.wait_for("fault", part="camera")
        server.start()
        with streaming(server):
            opens_again()
    assert "spoof" not in [event.get("verdict") for event in seen]
    assert PASSWORD not in f"{seen} {capfd.readouterr()}"


def test_a_slow_confirmation_only_delays_the_unlock(server, tmp_path):
    with streaming(server), running(tmp_path, ANYONE + SIMULATED, source=source(server.url)) as door:
        door.checker.on_confirm = lambda *_: time.sleep(0.8)
        door.checker.people = (LIVE,)
        assert door.wait_for("attempt", unlocked=True)["duration_s"] >= 1.6


def test_frames_are_bgr_in_their_true_shape_and_a_backlog_is_dropped(server):
    with streaming(server):
        with capturing(source(server.url).open) as warm_up:
            frame_bgr = warm_up.take(30)[1]
        blue, green, red, _ = cv2.mean(frame_bgr)
        assert frame_bgr.shape == (180, 320, 3)
        assert (blue, green, red) == pytest.approx((0x30, 0x60, 0xB0), abs=12)
        with closing(source(server.url).open()) as capture:
            for _ in range(2 * FPS):
                capture.read()
            before_ms = capture._capture.get(cv2.CAP_PROP_POS_MSEC)
            time.sleep(2)
            capture.read()
            assert capture._capture.get(cv2.CAP_PROP_POS_MSEC) - before_ms > 500


def test_a_wrong_password_is_a_fault_that_does_not_show_it(server, tmp_path, capfd):
    with running(tmp_path, source=source(server.url.replace(PASSWORD, f"{PASSWORD}2"))) as door:
        assert "password" in door.wait_for("fault", part="camera")["detail"]
    assert PASSWORD not in f"{door.events} {capfd.readouterr()}"
