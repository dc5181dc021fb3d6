"""GPIO lines through gpiod 2: a pulsed output, and the badge reader's contact."""

import threading
import time
from datetime import timedelta
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from livegate.devices.health import Health
from livegate.devices.settings import AlarmConfig, ContactConfig, GpiodRelayConfig
from livegate.door.events import Part
from livegate.door.messages import Granted, Refused
from livegate.errors import DeviceError

PinConfig = AlarmConfig | ContactConfig | GpiodRelayConfig

CONSUMER = "livegate"
DEVICES = Path("/dev")
# By label, because the header's chip number has moved between kernels.
_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
_DEBOUNCE = timedelta(milliseconds=30)
_MIN_OPEN_S = 0.25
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


def _request(config: PinConfig, line: gpiod.LineSettings) -> gpiod.LineRequest:
    try:
        return gpiod.request_lines(str(config.chip or _header_chip()), {config.pin: line}, consumer=CONSUMER)
    except (OSError, ValueError) as error:
        raise DeviceError(
            f"cannot use GPIO {config.pin} ({error}): is it free, and is this user in the `gpio` group?"
        ) from error


class PulsedPin:
    """An output that Python times. It stays as it is if the process is killed or frozen."""

    def __init__(self, config: AlarmConfig | GpiodRelayConfig) -> None:
        self.pulse_s, self._pin = config.pulse_s, config.pin
        # Direction, polarity and level in one request, so that neither polarity glitches.
        line = gpiod.LineSettings(direction=Direction.OUTPUT, active_low=config.active_low, output_value=Value.INACTIVE)
        self._line = _request(config, line)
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


class Contact:
    """Grants when the contact closes after being open. One that is closed at start, or stays closed, does not."""

    def __init__(self, config: ContactConfig, health: Health) -> None:
        self._health = health
        line = gpiod.LineSettings(
            direction=Direction.INPUT,
            edge_detection=Edge.BOTH,
            active_low=config.active_low,
            bias=Bias.PULL_UP if config.active_low else Bias.PULL_DOWN,
            debounce_period=_DEBOUNCE,
        )
        self._line = _request(config, line)
        self._closed = self._line.get_value(config.pin) is Value.ACTIVE
        self._since_s = time.monotonic()

    def ask(self, question: object, *, wait: bool) -> None:
        """A badge reader cannot be asked."""

    def take_answers(self) -> list[Granted | Refused]:
        try:
            # The kernel queues edges and stamps them on the monotonic clock, so polling loses no time.
            edges = self._line.read_edge_events() if self._line.wait_edge_events(0) else []
        except OSError as error:
            raise DeviceError(f"cannot read the contact: {error.strerror}") from error
        grants: list[Granted | Refused] = []
        for edge in edges:
            # Rising means becoming active, in either polarity.
            closed, time_s = edge.event_type is gpiod.EdgeEvent.Type.RISING_EDGE, edge.timestamp_ns / 1e9
            if closed and not self._closed and time_s - self._since_s >= _MIN_OPEN_S:
                grants.append(Granted(time_s))
            self._closed, self._since_s = closed, time_s
        if self._closed and time.monotonic() - self._since_s > STUCK_S:
            self._health.fail(Part.AUTHORISER, "the contact is stuck closed")
        elif edges:
            self._health.recover(Part.AUTHORISER)
        return grants

    def close(self) -> None:
        self._line.release()
