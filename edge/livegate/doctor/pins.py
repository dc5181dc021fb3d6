"""The relay and the other pins. Only `pulse_relay` drives or claims one."""

import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from livegate.access.settings import AnyoneConfig
from livegate.devices.input_settings import PinConfig, SwitchConfig
from livegate.devices.relays import Led, open_relay
from livegate.devices.settings import ContactConfig, LedRelayConfig, SimulatedRelayConfig
from livegate.doctor.findings import Finding, Status
from livegate.doctor.installed import STOP
from livegate.doctor.site import Site
from livegate.errors import ConfigError, DeviceError

BOOT_CONFIG = Path("/boot/firmware/config.txt")
# Pulled up from power-on, or the serial console's.
_HIGH_AT_BOOT = {*range(9), 14, 15}


def check_relay(site: Site) -> Iterator[Finding]:
    relay = site.config.relay
    if relay is None or isinstance(relay, SimulatedRelayConfig):
        yield Finding(
            Status.SKIP, f"{'it is simulated' if relay else 'none is configured'}, so nothing can open the door"
        )
        return
    if isinstance(site.config.authoriser, AnyoneConfig):
        yield Finding(Status.WARN, "every live face opens the door", "choose another `kind` under [authoriser]")
    if isinstance(relay, LedRelayConfig):
        if overlay := _read_overlay(relay.led.name):
            yield from _boot_risks("relay", *overlay)
        Led(relay.led, relay.pulse_s).verify()
        yield Finding(Status.OK, f"{relay.led} is set for pulses of {relay.pulse_s:g} s, which the kernel ends")
    elif relay.hardware_timer:
        yield Finding(Status.OK, "the relay board is declared to end each pulse by itself")
    else:
        detail = "on a plain pin, a freeze in mid-pulse holds the door open until the watchdog acts"
        yield Finding(Status.WARN, detail, f'sudo deploy/install --relay-pin {relay.pin}, and use kind = "led"')


def check_pins(site: Site) -> Iterator[Finding]:
    if not (pins := site.config.pins()):
        yield Finding(Status.SKIP, "none is configured")
    for name, config in pins:
        if not (config.chip or isinstance(config, ContactConfig | SwitchConfig)):
            yield from _boot_risks(name, config.pin, config.active_low)
        yield _judge_pin(f"GPIO {config.pin} ({name})", config, site.service.running)


def pulse_relay(site: Site) -> Iterator[Finding]:
    if site.service.running:
        yield Finding(Status.FAIL, "the service holds the relay", STOP)
        return
    if not (config := site.config.relay):
        raise ConfigError("the configuration has no [relay]")
    with ExitStack() as stack:
        open_relay(config, stack).pulse()
        time.sleep(config.pulse_s)
    yield Finding(Status.OK, f"sent one pulse of {config.pulse_s:g} s ({config.kind}): see that the lock closed again")


def _read_overlay(label: str) -> tuple[int, bool] | None:
    """The pin and whether it is active low."""
    with suppress(OSError, ValueError):
        for line in re.findall(r"(?m)^\s*dtoverlay=gpio-led,(\S+)", BOOT_CONFIG.read_text(errors="replace")):
            settings = dict(setting.partition("=")[::2] for setting in line.split(","))
            if settings.get("label") == label:
                return int(settings.get("gpio", "")), settings.get("active_low", "0") not in ("0", "off", "false", "no")
    return None


def _boot_risks(name: str, pin: int, active_low: bool) -> Iterator[Finding]:
    if active_low:
        mend = "use an active-high driver with a pull-down resistor"
        yield Finding(Status.WARN, f"the {name} is active low, so it can switch on while the Pi boots", mend)
    elif pin in _HIGH_AT_BOOT:
        # Only the relay opens the door.
        status = Status.FAIL if name == "relay" else Status.WARN
        detail = f"GPIO {pin} can be high while the Pi boots, which switches the {name} on"
        yield Finding(status, detail, "move it to GPIO 17 or 22 to 27")


def _judge_pin(name: str, config: PinConfig, service_runs: bool) -> Finding:
    from livegate.devices.pins import CONSUMER, line_user

    try:
        user = line_user(config)
    except PermissionError:
        mend = "run sudo deploy/install again, or for your own user: sudo adduser $USER gpio, and log in anew"
        return Finding(Status.FAIL, f"{name}: this user may not open the GPIO chip", mend)
    except (DeviceError, OSError, ValueError) as error:
        return Finding(Status.FAIL, f"{name}: {error}", "check `pin`, which is the GPIO number, and `chip`")
    if user is None:
        return Finding(Status.OK, f"{name} is free")
    if user == CONSUMER and service_runs:
        return Finding(Status.OK, f"{name} is held by the service")
    return Finding(Status.FAIL, f"{name} is in use by {user}", f"stop that program, or free the pin in {BOOT_CONFIG}")
