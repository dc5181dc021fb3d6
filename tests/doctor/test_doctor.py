import errno
import itertools
import os
import shutil
import time
from contextlib import closing, nullcontext
from types import SimpleNamespace

import cv2
import gpiod
import numpy as np
import pytest

from livegate.bench import budgets, timing
from livegate.devices.relays import LedRelay
from livegate.doctor import camera, installed, pins
from livegate.vision.bundle import DEFAULT_BUNDLE
from tests.devices import stand_ins
from tests.devices.servers import Mosquitto, Peer
from tests.devices.stand_ins import levels, make_led
from tests.door.rig import until
from tests.service.running import ANYONE, running, write_config
from tests.support import invoke, json_lines

PICAMERA = '[camera]\nsource = "picamera"\n'
CONTACT = '[authoriser]\nkind = "contact"\npin = 27\nchip = "."\n'
LED = CONTACT + '[relay]\nled = "led"\npulse_s = 0.1\n'


@pytest.fixture(autouse=True)
def systemd(tmp_path, monkeypatch):
    """A machine with nothing installed. Call it to give the unit a state."""
    monkeypatch.setattr(installed, "CONFIG", tmp_path / "etc" / "door.toml")
    monkeypatch.setattr(pins, "BOOT_CONFIG", tmp_path / "config.txt")
    monkeypatch.setattr(camera, "WATCH_S", 0.4)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def set_state(state, status="", load="loaded"):
        script = f"#!/bin/sh\necho 'StatusText={status}\nLoadState={load}\nActiveState={state}'\n"
        (tmp_path / "systemctl").write_text(script)
        (tmp_path / "systemctl").chmod(0o755)

    set_state("inactive", load="not-found")
    return set_state


@pytest.fixture
def picamera(monkeypatch):
    return stand_ins.install(monkeypatch)


@pytest.fixture
def doctor(tmp_path):
    def examine(text, check, *options):
        """Gives "status: detail (mend)" for each finding of one check."""
        only = ["--only", check if check not in ("configuration", "pulse") else "service"]
        result = invoke("doctor", "--json", "--config", write_config(tmp_path, text), *only, *options)
        findings = json_lines(result.stdout)
        assert result.exit_code == any(finding["status"] == "fail" for finding in findings)
        assert all(bool(finding["mend"]) == (finding["status"] in ("warn", "fail")) for finding in findings)
        return "\n".join("{status}: {detail} ({mend})".format(**found) for found in findings if found["check"] == check)

    return examine


def show(picamera, frame_bgr):
    flicker = itertools.cycle([0, 1])
    picamera.scene = staticmethod(lambda: frame_bgr ^ next(flicker))


def fake_chip(monkeypatch, consumer=None):
    line = SimpleNamespace(used=consumer is not None, consumer=consumer)
    monkeypatch.setattr(gpiod, "Chip", lambda _: nullcontext(SimpleNamespace(get_line_info=lambda _: line)))


def test_with_no_configuration_it_tests_the_model_and_prints_a_table():
    result = invoke("doctor")
    assert "ok    model         default passes its self-test" in result.stdout
    assert " latency " in result.stdout
    assert "skip  camera        no camera is named" in result.stdout


def test_the_installed_configuration_is_read_as_the_services_user(tmp_path, monkeypatch):
    installed.CONFIG.parent.mkdir()
    installed.CONFIG.write_text("")
    monkeypatch.setattr(installed, "become_service_user", lambda: installed.CONFIG.write_text("nmae = 1"))
    result = invoke("doctor")
    assert result.exit_code == 1
    assert "unknown key `nmae`" in result.stdout


def test_a_damaged_bundle_and_calibration_fail(doctor, tmp_path):
    (tmp_path / "bundle").mkdir()
    shutil.copy(DEFAULT_BUNDLE / "model.json", tmp_path / "bundle")
    assert doctor('model = "bundle"', "model").startswith("fail: cannot read")
    (tmp_path / "door.calibration.json").write_text("{")
    assert doctor("", "calibration").startswith("fail: cannot use the calibration")


@pytest.mark.parametrize(("fallback", "status"), [("false", "fail"), ("true", "warn")])
def test_a_missing_accelerator_is_named(doctor, fallback, status):
    found = doctor(f'accelerator = "edgetpu"\ncpu_fallback = {fallback}', "accelerator")
    assert found.startswith(status)
    assert "edgetpu cannot be used" in found


@pytest.mark.parametrize(
    ("slow_ms", "expected"),
    [
        ({}, "ok: 20.0 ms a frame"),
        ({"frame": 90}, "fail: frame takes 90 ms"),
        ({"close_up": 450}, "fail: close_up takes"),
    ],
)
def test_a_pi_is_held_to_its_budget(doctor, monkeypatch, slow_ms, expected):
    ms = {"frame": 20, "close_up": 300, "verdict": 800} | slow_ms
    monkeypatch.setattr(timing, "run_cases", lambda _, names: [timing.Timing(n, *[ms[n]] * 3, 1, None) for n in names])
    monkeypatch.setattr(budgets, "is_pi", lambda: True)
    assert doctor("", "latency").startswith(expected)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda frame: frame, "colours are in the right order"),
        (lambda frame: frame[..., ::-1], "warn: the face is more blue than red"),
        (lambda frame: cv2.rotate(frame, cv2.ROTATE_180), "set rotation_deg = 180"),
        (lambda frame: cv2.rotate(frame, cv2.ROTATE_90_CLOCKWISE), "set rotation_deg = 270"),
        (lambda frame: frame[..., [1, 1, 1]], "night mode"),
        (np.zeros_like, "warn: no face in view"),
    ],
)
def test_the_picture_is_judged_by_a_face(doctor, picamera, frame_bgr, change, expected):
    show(picamera, change(frame_bgr))
    assert expected in doctor(PICAMERA, "camera")
    assert not picamera.in_use


def test_a_camera_that_is_missing_frozen_or_slow_fails(doctor, picamera, frame_bgr):
    picamera.scene = staticmethod(lambda: frame_bgr)
    assert "fail: the picture is frozen" in doctor(PICAMERA, "camera")
    picamera.scene = staticmethod(lambda: time.sleep(0.35) or frame_bgr)
    assert "too few for a face to pass" in doctor(PICAMERA, "camera")
    picamera.plugged_in = False
    assert "check the ribbon" in doctor(PICAMERA, "camera")


def test_the_burst_with_which_a_stream_opens_is_not_its_rate():
    times_s = [index / 200 for index in range(26)] + [0.13 + index / 15 for index in range(44)]
    frames = [(time_s, np.full(1, time_s)) for time_s in times_s]
    assert camera._judge_rate(frames).detail == "15.0 frames a second"


def test_a_simulated_relay_is_called_that(doctor):
    assert doctor(ANYONE + '[relay]\nkind = "simulated"', "relay").startswith("skip: it is simulated")
    assert doctor("", "relay").startswith("skip: none is configured")


def test_a_running_service_keeps_its_camera_and_relay_and_is_asked_for_its_faults(doctor, picamera, systemd, tmp_path):
    picamera.in_use, led = True, make_led(tmp_path)
    systemd("active", "camera: no frames are coming")
    assert "fail: running with faults: camera: no frames" in doctor(PICAMERA, "service")
    assert doctor(PICAMERA, "camera").startswith("skip: the service holds it")
    assert doctor(PICAMERA, "latency").startswith("skip")
    with closing(LedRelay(led, 0.1)):
        assert "is set for pulses of 0.1 s" in doctor(LED, "relay")
        assert doctor(LED, "pulse", "--pulse").startswith("fail: the service holds the relay")
    assert (led / "shot").read_text() == ""


@pytest.mark.parametrize(("state", "status"), [("active", "ok"), ("inactive", "warn"), ("activating", "fail")])
def test_the_services_state(doctor, systemd, state, status):
    systemd(state)
    assert doctor("", "service").startswith(status)


def test_only_pulse_touches_the_relay(doctor, tmp_path):
    led = make_led(tmp_path, delay_on=9000)
    assert "delay_on must be 100" in doctor(LED, "relay")
    assert [(led / name).read_text() for name in ("delay_on", "shot")] == ["9000\n", ""]
    assert doctor(LED, "pulse", "--pulse").startswith("ok")
    assert [(led / name).read_text() for name in ("delay_on", "shot")] == ["100", "1"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("gpio=14", "fail: GPIO 14 can be high"),
        ("gpio=17,active_low=1", "warn: the relay is active"),
        ("gpio=17", "ok"),
    ],
)
def test_the_overlays_pin_is_judged(doctor, tmp_path, settings, expected):
    make_led(tmp_path)
    pins.BOOT_CONFIG.write_text(f"#dtoverlay=gpio-led,gpio=2,label=led\r\ndtoverlay=gpio-led,{settings},label=led\r\n")
    assert doctor(LED, "relay").startswith(expected)


@pytest.mark.parametrize(
    ("consumer", "state", "expected"),
    [
        (None, "inactive", "ok: GPIO 17 (relay) is free"),
        ("livegate", "active", "ok: GPIO 17 (relay) is held by the service"),
        ("livegate", "inactive", "fail: GPIO 17 (relay) is in use by livegate"),
        ("spi0 CS0", "active", "fail: GPIO 17 (relay) is in use by spi0 CS0"),
    ],
)
def test_pins_are_looked_at_and_never_driven(
    doctor, picamera, systemd, tmp_path, monkeypatch, consumer, state, expected
):
    fake_chip(monkeypatch, consumer)
    systemd(state)
    assert doctor(CONTACT + '[relay]\nkind = "gpiod"\npin = 17\nchip = "."', "pins").startswith(expected)
    assert levels(tmp_path, 17) == []


def test_a_closed_chip_a_risky_pin_and_an_open_house(doctor, monkeypatch):
    def refuse(_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(gpiod, "Chip", refuse)
    assert "adduser $USER gpio" in doctor(CONTACT, "pins")
    plain = ANYONE + '[relay]\nkind = "gpiod"\npin = 4'
    assert doctor(plain, "pins").startswith("fail: GPIO 4 can be high")
    assert doctor(plain, "relay").startswith("warn: every live face opens the door")


def test_storage(doctor, tmp_path, monkeypatch):
    assert doctor('state_dir = "new/state"', "storage").startswith("ok")
    assert not (tmp_path / "new").exists()
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_bavail=0))
    assert "is full" in doctor('state_dir = "new/state"', "storage")


def test_hooks_are_loaded_and_not_called(doctor, tmp_path):
    (tmp_path / "examined_hook.py").write_text("print('noise')\ndef tell(event):\n    raise SystemExit(9)\n")
    assert doctor('[hooks]\non_event = ["examined_hook:tell"]', "hooks").startswith("ok")
    assert doctor('[hooks]\non_event = ["examined_hook:other"]', "hooks").startswith("fail")


def test_the_broker_is_tried_without_disturbing_the_running_door(doctor, tmp_path):
    with Mosquitto(tmp_path) as broker, Peer(broker) as peer, running(tmp_path, broker.section) as door:
        until(lambda: peer.texts("availability"))
        assert doctor(broker.section, "broker").startswith("ok: logged in")
        peer.client.publish("test/done")
        until(lambda: peer.texts("done"))
        assert (peer.texts("availability"), door.find("fault", part="mqtt")) == (["online"], [])


def test_a_broker_that_refuses_or_is_down_fails(doctor, tmp_path):
    with Mosquitto(tmp_path, "allow_anonymous false") as broker:
        found = doctor(broker.section + 'username = "front"\npassword = "planted"', "broker")
        assert found.startswith("fail: the broker refused the connection")
        assert "planted" not in found
        broker.stop()
        assert doctor(broker.section, "broker").startswith("fail: cannot connect")
