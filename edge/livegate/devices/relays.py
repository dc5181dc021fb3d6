"""The unlock relay. Its only verb is a bounded pulse."""

import fcntl
import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

from livegate.devices.settings import GpiodRelayConfig, LedRelayConfig, RelayConfig
from livegate.devices.systemd import watchdog_s
from livegate.errors import ConfigError, DeviceError

_MAX_WATCHDOG_S = 30
_MAX_REST_S = 0.2


def busy_s(pulse_s: float) -> float:
    """How long the kernel's one-shot ignores another shot: its pulse, on a timer up to an eighth late, and its rest."""
    return pulse_s + pulse_s / 8 + _MAX_REST_S


class Relay(Protocol):
    pulse_s: float

    def pulse(self) -> None:
        """Start one pulse and return at once. Raises DeviceError if it was not started."""

    def check(self) -> None:
        """Raises DeviceError if a pulse could not be ended."""


class SimulatedRelay:
    """For a desk: it switches nothing."""

    def __init__(self, pulse_s: float) -> None:
        self.pulse_s = pulse_s
        self.pulses = 0

    def pulse(self) -> None:
        self.pulses += 1

    def check(self) -> None:
        """Nothing can go wrong."""


class Led:
    """The files of the kernel's one-shot LED trigger."""

    def __init__(self, folder: Path, pulse_s: float) -> None:
        if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on a long name or a closed folder)
            raise DeviceError(
                f"cannot find {folder}: add dtoverlay=gpio-led,gpio=17,label={folder.name},"
                "trigger=oneshot to /boot/firmware/config.txt, with the relay's pin, and reboot"
            )
        self.pulse_s, self._folder = pulse_s, folder
        self._pulse_ms = str(round(pulse_s * 1000))

    def verify(self) -> None:
        """Raises DeviceError unless a shot would give one pulse of the right length. Writes nothing."""
        self._verify_timer()
        if not os.access(self._folder / "shot", os.W_OK):
            raise DeviceError(f"this user may not write to {self._folder / 'shot'}")

    def _verify_timer(self) -> None:
        self._verify_trigger()
        # A delay_off of 0 would switch on with no timer. During a long one, shots are ignored.
        rest_ms, most_ms = self._read("delay_off"), round(_MAX_REST_S * 1000)
        if not (rest_ms.isdecimal() and 1 <= int(rest_ms) <= most_ms):
            raise DeviceError(f"{self._folder / 'delay_off'} must be from 1 to {most_ms}, and is {rest_ms!r}")
        for name, wanted in (("invert", "0"), ("delay_on", self._pulse_ms)):
            if (found := self._read(name)) != wanted:
                raise DeviceError(f"{self._folder / name} must be {wanted}, and is {found!r}")

    def _verify_trigger(self) -> None:
        if "[oneshot]" not in self._read("trigger").split():
            raise DeviceError(f"{self._folder / 'trigger'} must be oneshot")

    def _read(self, name: str) -> str:
        try:
            return (self._folder / name).read_text(errors="replace").strip()
        except OSError as error:
            raise DeviceError(f"cannot read {self._folder / name}: {error.strerror}") from error

    def _write(self, name: str, value: str) -> None:
        try:
            # Never created: a missing file must be a fault, not a pulse that went nowhere.
            with open(self._folder / name, "w", opener=lambda path, flags: os.open(path, flags & ~os.O_CREAT)) as file:
                file.write(value)
        except OSError as error:
            raise DeviceError(f"cannot write {value} to {self._folder / name}: {error.strerror}") from error


class LedRelay(Led):
    """A pin under that trigger, which ends the pulse whatever becomes of this process."""

    def __init__(self, folder: Path, pulse_s: float) -> None:
        super().__init__(folder, pulse_s)
        self._lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            self._arm()
        except DeviceError:
            self.close()
            raise

    def pulse(self) -> None:
        self._verify_timer()
        self._write("shot", "1")

    def check(self) -> None:
        """The settings are read back before each pulse instead."""

    def close(self) -> None:
        """A pulse under way ends on the kernel's timer. Writing the brightness could remove the trigger."""
        os.close(self._lock)

    def _arm(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise DeviceError(f"another livegate is already using {self._folder}") from error
        self._verify_trigger()
        # Where it is right already, the service needs no permission to change it.
        if self._read("delay_on") != self._pulse_ms:
            self._write("delay_on", self._pulse_ms)
        self.verify()


def open_relay(config: RelayConfig, stack: ExitStack) -> Relay:
    if isinstance(config, LedRelayConfig):
        return stack.enter_context(closing(LedRelay(config.led, config.pulse_s)))
    if isinstance(config, GpiodRelayConfig):
        if not (config.hardware_timer or 0 < watchdog_s() <= _MAX_WATCHDOG_S):
            raise ConfigError(
                'relay: kind = "gpiod" leaves the door open if livegate is killed or frozen during a pulse. Use kind '
                f'= "led", run under systemd with a WatchdogSec of {_MAX_WATCHDOG_S} or less, or set hardware_timer '
                "= true if the relay board times the pulse itself"
            )
        from livegate.devices.pins import PulsedPin

        # The kernel gives a line to one process at a time, which keeps a second livegate off it.
        return stack.enter_context(closing(PulsedPin(config)))
    return SimulatedRelay(config.pulse_s)
