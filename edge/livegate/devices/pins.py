"""GPIO lines through gpiod 2: a pulsed output, and switches."""

import threading
import time
from datetime import timedelta
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from livegate.devices.health import Health
from livegate.devices.input_settings import PinConfig, SwitchConfig
from livegate.devices.settings import AlarmConfig, ContactConfig, GpiodRelayConfig
from livegate.door.events import Part
from livegate.door.messages import Badge
from livegate.errors import DeviceError

CONSUMER = "livegate"
DEVICES = Path("/dev")
# By label, because the header's chip number has moved between kernels.
_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
_DEBOUNCE = timedelta(milliseconds=30)
_MIN_OPEN_S = 0.25
_MAX_EDGES = 1024
STUCK_S = 60.0


def _header_chip() -> Path:
    for path in sorted(DEVICES.glob("gpiochip*")):
        with gpiod.Chip(str(path)) as chip:
            if chip.get_info().label in _HEADER_LABELS:
                return path
    raise DeviceError("found no Raspberry Pi GPIO header: on another board, set `chip` to its /dev/gpiochipN")


def line_user(config: PinConfig) -> str | None:
    """Who holds a pin, found without touching it. Raises OSError or ValueError as gpiod does."""
    with gpiod.Chip(str(config.chip or _header_chip())) as chip:
        info = chip.get_line_info(config.pin)
    return (info.consumer or "the kernel") if info.used else None


def request_pins(
    chip: Path | None, pins: tuple[int, ...], line: gpiod.LineSettings, kernel_events: int | None = None
) -> gpiod.LineRequest:
    try:
        return gpiod.request_lines(str(chip or _header_chip()), dict.fromkeys(pins, line), CONSUMER, kernel_events)
    except (OSError, ValueError) as error:
        numbers = " and ".join(map(str, pins))
        raise DeviceError(
            f"cannot use GPIO {numbers} ({error}): is it free, and is this user in the `gpio` group?"
        ) from error


def read_edges(lines: gpiod.LineRequest, name: str) -> list[gpiod.EdgeEvent]:
    """The kernel queues edges and stamps them on the monotonic clock, so polling loses no time."""
    edges: list[gpiod.EdgeEvent] = []
    try:
        # Bounded, or a line that oscillates would keep the loop here.
        while len(edges) < _MAX_EDGES and lines.wait_edge_events(0):
            edges += lines.read_edge_events()
    except OSError as error:
        raise DeviceError(f"cannot read {name}: {error.strerror}") from error
    return edges


class PulsedPin:
    """An output that Python times. It stays as it is if the process is killed or frozen."""

    def __init__(self, config: AlarmConfig | GpiodRelayConfig) -> None:
        self.pulse_s, self._pin = config.pulse_s, config.pin
        # Direction, polarity and level in one request, so that neither polarity glitches.
        line = gpiod.LineSettings(direction=Direction.OUTPUT, active_low=config.active_low, output_value=Value.INACTIVE)
        self._line = request_pins(config.chip, (config.pin,), line)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._failure: OSError | None = None

    def pulse(self) -> None:
        """A pulse under way is not extended."""
        with self._lock:
            if self._timer:
                return
            # The timer first: if it cannot start, the line stays idle.
            timer = threading.Timer(self.pulse_s, self._release)
            timer.start()
            self._timer = timer
            try:
                self._line.set_value(self._pin, Value.ACTIVE)
            except OSError as error:
                raise DeviceError(f"cannot set GPIO {self._pin}: {error.strerror}") from error

    def check(self) -> None:
        if self._failure:
            raise DeviceError(f"cannot switch GPIO {self._pin} off: {self._failure.strerror}")

    def close(self) -> None:
        if timer := self._timer:
            timer.cancel()
            timer.join()
        # Raspberry Pi's kernel keeps a released line at its last level.
        self._release()
        self._line.release()

    def _release(self) -> None:
        with self._lock:
            try:
                self._line.set_value(self._pin, Value.INACTIVE)
                self._timer = None
            except OSError as error:
                self._failure = error


class Switch:
    """A debounced input."""

    def __init__(self, config: ContactConfig | SwitchConfig) -> None:
        line = gpiod.LineSettings(
            direction=Direction.INPUT,
            edge_detection=Edge.BOTH,
            active_low=config.active_low,
            bias=Bias.PULL_UP if config.active_low else Bias.PULL_DOWN,
            debounce_period=_DEBOUNCE,
        )
        self._line, self._name = request_pins(config.chip, (config.pin,), line), f"GPIO {config.pin}"
        self._changes = [(time.monotonic(), self._line.get_value(config.pin) is Value.ACTIVE)]

    def take(self) -> list[tuple[float, bool]]:
        """The time of each change, and whether it is then active. The first is the state at the start."""
        # Rising means becoming active, in either polarity.
        rising, changes, self._changes = gpiod.EdgeEvent.Type.RISING_EDGE, self._changes, []
        return changes + [
            (edge.timestamp_ns / 1e9, edge.event_type is rising) for edge in read_edges(self._line, self._name)
        ]

    def close(self) -> None:
        self._line.release()


class Contact:
    """A badge when the contact closes after being open. One that is closed at start, or stays closed, is none."""

    def __init__(self, config: ContactConfig, health: Health) -> None:
        self._health, self._switch = health, Switch(config)
        self._closed, self._since_s = True, time.monotonic()

    def take(self) -> list[Badge]:
        changes, badges = self._switch.take(), []
        for time_s, closed in changes:
            if closed and not self._closed and time_s - self._since_s >= _MIN_OPEN_S:
                badges.append(Badge(time_s))
            self._closed, self._since_s = closed, time_s
        if self._closed and time.monotonic() - self._since_s > STUCK_S:
            self._health.fail(Part.AUTHORISER, "the contact is stuck closed")
        elif changes:
            self._health.recover(Part.AUTHORISER)
        return badges

    def close(self) -> None:
        self._switch.close()
