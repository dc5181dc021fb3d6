import errno
import os
import time
from contextlib import ExitStack, closing, nullcontext
from types import SimpleNamespace

import gpiod
import pytest

from livegate.devices import pins
from livegate.devices.health import Health
from livegate.devices.pins import Contact, PulsedPin
from livegate.devices.relays import LedRelay, open_relay
from livegate.devices.settings import ContactConfig, GpiodRelayConfig
from livegate.door.events import Part
from livegate.errors import ConfigError, DeviceError
from tests.devices import stand_ins
from tests.devices.stand_ins import LineRequest, drive, levels, make_led
from tests.door.rig import until


@pytest.fixture
def chip(tmp_path, monkeypatch):
    stand_ins.install(monkeypatch)
    return tmp_path


def test_the_led_relay_sets_the_kernels_timer_and_fires_only_when_told(tmp_path):
    led = make_led(tmp_path)
    with closing(LedRelay(led, 2.5)) as relay:
        assert ((led / "delay_on").read_text(), (led / "shot").read_text()) == ("2500", "")
        relay.pulse()
    assert (led / "shot").read_text() == "1"
    assert not (led / "brightness").exists()


def test_the_led_relay_leaves_a_right_timer_alone(tmp_path):
    led = make_led(tmp_path, delay_on=3000)
    LedRelay(led, 3).close()
    assert (led / "delay_on").read_text() == "3000\n"


@pytest.mark.parametrize("when", ["at start", "later"])
@pytest.mark.parametrize(
    ("name", "value"),
    [("delay_off", 0), ("delay_off", 5000), ("delay_off", "x"), ("invert", 1), ("trigger", "[none] oneshot")],
)
def test_an_led_with_unsafe_settings_is_never_fired(tmp_path, name, value, when):
    led = make_led(tmp_path)
    with closing(LedRelay(led, 3)) if when == "later" else nullcontext() as relay:
        (led / name).write_text(f"{value}\n")
        with pytest.raises(DeviceError, match=f"{name} must be"):
            (relay or LedRelay(led, 3)).pulse()
    assert (led / "shot").read_text() == ""


def test_a_timer_that_does_not_take_its_setting_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(LedRelay, "_write", lambda *_: None)
    with pytest.raises(DeviceError, match="delay_on must be 3000, and is '900000'"):
        LedRelay(make_led(tmp_path, delay_on=900000), 3)


def test_a_missing_led_says_how_to_make_it_and_a_vanished_shot_is_a_fault(tmp_path):
    with pytest.raises(DeviceError, match="dtoverlay=gpio-led,gpio=17,label=door,trigger=oneshot"):
        LedRelay(tmp_path / "door", 3)
    led = make_led(tmp_path)
    with closing(LedRelay(led, 3)) as relay:
        (led / "shot").unlink()
        with pytest.raises(DeviceError, match="cannot write 1"):
            relay.pulse()


@pytest.mark.parametrize(("active_low", "idle", "on"), [(False, 0, 1), (True, 1, 0)])
def test_a_pin_starts_idle_pulses_once_and_ends_idle(chip, active_low, idle, on):
    with closing(PulsedPin(GpiodRelayConfig(pin=17, chip=chip, active_low=active_low, pulse_s=0.05))) as pin:
        assert levels(chip, 17) == [idle]
        pin.pulse()
        until(lambda: len(levels(chip, 17)) == 3)
    assert levels(chip, 17) == [idle, on, idle, idle]


def test_a_second_pulse_does_not_extend_the_first_and_closing_ends_it(chip):
    with closing(PulsedPin(GpiodRelayConfig(pin=17, chip=chip, pulse_s=30))) as pin:
        pin.pulse()
        pin.pulse()
    assert levels(chip, 17) == [0, 1, 0]


def test_a_pin_that_cannot_be_switched_is_an_error_either_way(chip):
    with closing(PulsedPin(GpiodRelayConfig(pin=17, chip=chip, pulse_s=0.05))) as pin:
        LineRequest.held[chip, 17].broken = True
        with pytest.raises(DeviceError, match="cannot set GPIO 17"):
            pin.pulse()
        until(lambda: pin._failure)
        with pytest.raises(DeviceError, match="cannot switch GPIO 17 off"):
            pin.check()


@pytest.mark.parametrize("number", [errno.EBUSY, errno.EACCES])
def test_a_pin_that_is_busy_or_denied_is_an_error(tmp_path, monkeypatch, number):
    def refuse(*_, **__):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(gpiod, "request_lines", refuse)
    with pytest.raises(DeviceError, match=os.strerror(number)):
        PulsedPin(GpiodRelayConfig(pin=17, chip=tmp_path))


def test_the_real_gpiod_refuses_what_is_no_chip(tmp_path):
    (tmp_path / "gpiochip0").touch()
    with pytest.raises(DeviceError, match="cannot use GPIO 17"):
        PulsedPin(GpiodRelayConfig(pin=17, chip=tmp_path / "gpiochip0"))


def test_the_header_is_found_by_its_label(chip, monkeypatch):
    monkeypatch.setattr(pins, "DEVICES", chip)
    with pytest.raises(DeviceError, match="no Raspberry Pi GPIO header"):
        PulsedPin(GpiodRelayConfig(pin=17))
    chips = {}
    for name, label in (("gpiochip0", "gpio-brcmstb@107d508500"), ("gpiochip4", "pinctrl-rp1")):
        (chip / name).mkdir()
        info = gpiod.ChipInfo(name, label, 54)
        chips[str(chip / name)] = nullcontext(SimpleNamespace(get_info=lambda info=info: info))
    monkeypatch.setattr(gpiod, "Chip", chips.get)
    PulsedPin(GpiodRelayConfig(pin=17)).close()
    assert (levels(chip / "gpiochip0", 17), levels(chip / "gpiochip4", 17)) == ([], [0, 0])


@pytest.mark.parametrize(
    ("environment", "hardware_timer", "allowed"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"WATCHDOG_USEC": "10000000"}, False, True),
        ({"WATCHDOG_USEC": "3600000000"}, False, False),
        ({"WATCHDOG_USEC": "10000000", "WATCHDOG_PID": "0"}, False, False),
        ({"WATCHDOG_USEC": "10000000", "NOTIFY_SOCKET": ""}, False, False),
    ],
)
def test_a_plain_pin_needs_a_watchdog_or_a_hardware_timer(chip, monkeypatch, environment, hardware_timer, allowed):
    monkeypatch.setattr(os, "environ", {"NOTIFY_SOCKET": str(chip / "notify")} | environment)
    with ExitStack() as stack, nullcontext() if allowed else pytest.raises(ConfigError, match="killed or frozen"):
        open_relay(GpiodRelayConfig(pin=17, chip=chip, hardware_timer=hardware_timer), stack)
    assert levels(chip, 17) == ([0, 0] if allowed else [])


@pytest.mark.parametrize("active_low", [True, False])
@pytest.mark.parametrize(
    ("closed_at_start", "edges_s", "grants"),
    [
        pytest.param(False, [1, 2], 1, id="a badge"),
        pytest.param(False, [1, 2, 3], 2, id="two badges"),
        pytest.param(False, [1, 1.05, 1.1, 1.15, 1.2], 1, id="bouncing"),
        pytest.param(False, [-0.01], 0, id="the pull settling"),
        pytest.param(True, [], 0, id="closed at start"),
        pytest.param(True, [5, 5.05], 0, id="closed at start and bouncing"),
        pytest.param(True, [5, 6], 1, id="closed at start, then a badge"),
    ],
)
def test_the_contact_grants_on_a_clean_new_closing(chip, active_low, closed_at_start, edges_s, grants):
    level = int(closed_at_start != active_low)
    (chip / "27").write_text(str(level))
    start_s = time.monotonic()
    with closing(Contact(ContactConfig(pin=27, chip=chip, active_low=active_low), Health())) as contact:
        assert LineRequest.held[chip, 27].settings.debounce_period.total_seconds() > 0
        for edge_s in edges_s:
            level = 1 - level
            drive(chip, 27, level, start_s + edge_s + (edge_s > 0) * 10)
        assert (len(contact.take()), contact.take()) == (grants, [])


def test_a_contact_that_stays_closed_is_a_fault_until_it_opens(chip, monkeypatch):
    monkeypatch.setattr(pins, "STUCK_S", 0)
    (chip / "27").write_text("0")
    health = Health()
    with closing(Contact(ContactConfig(pin=27, chip=chip), health)) as contact:
        assert (contact.take(), list(health.faults())) == ([], [Part.AUTHORISER])
        drive(chip, 27, 1, time.monotonic())
        assert (contact.take(), health.faults()) == ([], {})
