"""The unit's steps around the door: listing the outputs, and switching them off."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from livegate.devices.health import Health
from livegate.devices.relays import Led
from livegate.devices.systemd import show_faults
from livegate.door.events import Part
from tests.devices.stand_ins import make_led
from tests.service.running import ANYONE, write_config

DEPLOY = Path(__file__).parents[2] / "deploy"
PLAIN = ANYONE + '[relay]\nkind = "gpiod"\npin = 17\n'


def note_outputs(folder, text):
    command = [sys.executable, "-m", "livegate.service.outputs", write_config(folder, text), folder / "outputs"]
    return subprocess.run(command, capture_output=True, text=True)


def relock(folder, pinctrl_status=0):
    """With no Python on the path, and no configuration. Gives the exit status and the programs that it called."""
    (folder / "door.toml").unlink()
    (folder / "calls").write_text("")
    for name, status in {"pinctrl": pinctrl_status, "chmod": 0, "chgrp": 0}.items():
        (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> calls\nexit {status}\n')
        (folder / name).chmod(0o755)
    done = subprocess.run([DEPLOY / "relock", "outputs"], cwd=folder, env={"PATH": os.fspath(folder)})
    return done.returncode, (folder / "calls").read_text().splitlines()


@pytest.mark.parametrize(("polarity", "level"), [("", "dl"), ("active_low = true\n", "dh")])
def test_plain_pins_go_to_their_idle_level(tmp_path, polarity, level):
    note_outputs(tmp_path, PLAIN + polarity + "[alarm]\npin = 22\n")
    assert relock(tmp_path) == (0, [f"pinctrl set 17 op {level}", "pinctrl set 22 op dl"])


def test_one_failure_is_reported_and_spares_no_other_output(tmp_path):
    note_outputs(tmp_path, PLAIN + "[alarm]\npin = 22\n")
    assert relock(tmp_path, pinctrl_status=1) == (1, ["pinctrl set 17 op dl", "pinctrl set 22 op dl"])


def test_a_misspelt_configuration_cannot_change_the_idle_level(tmp_path):
    note_outputs(tmp_path, PLAIN + "active_low = true")
    refused = note_outputs(tmp_path, PLAIN + "activelow = true")
    assert (refused.returncode, "unknown key `activelow`" in refused.stderr) == (1, True)
    assert relock(tmp_path) == (0, ["pinctrl set 17 op dh"])


def test_a_relay_that_could_not_be_relocked_is_refused(tmp_path):
    assert "Remove `chip`" in note_outputs(tmp_path, PLAIN + 'chip = "/dev/gpiochip2"').stderr
    assert relock(tmp_path) == (0, [])


def test_the_led_is_left_ready_and_only_its_shot_is_handed_over(tmp_path):
    folder = tmp_path / "with space"
    folder.mkdir()
    led = make_led(folder, trigger="[none] oneshot", delay_off=0)
    note_outputs(folder, ANYONE + '[relay]\nled = "led"\npulse_s = 2.5')
    assert relock(folder) == (0, [f"chmod 0220 {led}/shot", f"chgrp livegate {led}/shot"])
    assert ((led / "trigger").read_text(), (led / "shot").read_text()) == ("oneshot\n", "")
    (led / "trigger").write_text("none [oneshot]")  # As the kernel shows it.
    Led(led, 2.5).verify()


def test_systemd_is_told_of_faults_in_one_line(tmp_path, monkeypatch):
    health = Health()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(tmp_path / "notify"))
        systemd.settimeout(5)
        monkeypatch.setenv("NOTIFY_SOCKET", address)
        health.fail(Part.MQTT, "refused\nREADY=1")
        show_faults(health, *health.take_events())
        health.recover(Part.MQTT)
        show_faults(health, *health.take_events())
        assert [systemd.recv(100), systemd.recv(100)] == [b"STATUS=mqtt: refused READY=1", b"STATUS="]


@pytest.mark.parametrize("options", [["--relay-pin", "14"], ["--relay-pin", "17,active_low=1"], ["--relay-pin"]])
def test_the_installer_refuses_a_risky_pin_before_anything_else(options):
    done = subprocess.run([DEPLOY / "install", "--dry-run", *options], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "17 or 22 to 27" in done.stderr
