"""A Wiegand badge reader. Each low pulse on its line D0 or D1 is one bit."""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

import gpiod
from gpiod.line import Bias, Direction, Edge

from livegate.devices.health import Health
from livegate.devices.input_settings import WiegandConfig
from livegate.devices.pins import read_edges, request_pins
from livegate.door.events import BadRead
from livegate.door.messages import Badge

_LENGTHS = 26, 34
# Pulses come up to 20 ms apart.
_SILENCE_S = 0.06
# The kernel's default of 16 events a line is too few for one badge.
_KERNEL_EVENTS = 1024
# A noisy cable must not push the real history out of the audit log.
_BAD_READ_INTERVAL_S = 10.0


class Pulse(NamedTuple):
    """`sequence` is the kernel's count of edges, in which a gap means that one was lost."""

    time_s: float
    bit: int
    sequence: int


def decode(pulses: list[Pulse]) -> int:
    """The number between the two parity bits. Raises ValueError, whose message holds none of the bits."""
    bits, sequences = [pulse.bit for pulse in pulses], [pulse.sequence for pulse in pulses]
    if max(sequences) - min(sequences) + 1 != len(bits):
        raise ValueError("bits were lost")
    if len(bits) not in _LENGTHS:
        raise ValueError(f"{len(bits)} bits, not 26 or 34")
    half = len(bits) // 2
    if sum(bits[:half]) % 2 or not sum(bits[half:]) % 2:
        raise ValueError("wrong parity")
    return int("".join(map(str, bits[1:-1])), 2)


class Bursts:
    """Cuts pulses into bursts at each silence, by the kernel's stamps, so that polling late splits none."""

    def __init__(self) -> None:
        self._pulses: list[Pulse] = []

    def take(self, now_s: float, pulses: Iterable[Pulse]) -> list[list[Pulse]]:
        """`now_s` must be from before `pulses` were read."""
        bursts: list[list[Pulse]] = []
        # Each line has its own thread in the kernel, so they can arrive out of order.
        for pulse in sorted([*self._pulses, *pulses]):
            if not bursts or pulse.time_s - bursts[-1][-1].time_s > _SILENCE_S:
                bursts.append([])
            bursts[-1].append(pulse)
        unfinished = bursts and now_s - bursts[-1][-1].time_s <= _SILENCE_S and len(bursts[-1]) < _KERNEL_EVENTS
        self._pulses = bursts.pop() if unfinished else []
        return bursts


class WiegandReader:
    def __init__(self, config: WiegandConfig, health: Health) -> None:
        self._config, self._health, self._bursts = config, health, Bursts()
        # Falling edges alone and no debounce, or the kernel would miss pulses of 20 microseconds.
        line = gpiod.LineSettings(direction=Direction.INPUT, edge_detection=Edge.FALLING, bias=Bias.PULL_UP)
        self._lines = request_pins(config.chip, (config.d0_pin, config.d1_pin), line, _KERNEL_EVENTS)
        self._bad, self._reported_s = BadRead("", 0), -math.inf

    def take(self) -> list[Badge]:
        now_s, badges = time.monotonic(), []
        pulses = [
            Pulse(edge.timestamp_ns / 1e9, int(edge.line_offset == self._config.d1_pin), edge.global_seqno)
            for edge in read_edges(self._lines, "the badge reader")
        ]
        for burst in self._bursts.take(now_s, pulses):
            try:
                badges.append(Badge(burst[-1].time_s, decode(burst)))
            except ValueError as error:
                self._bad = BadRead(str(error), self._bad.count + 1)
        if self._bad.count and now_s - self._reported_s >= _BAD_READ_INTERVAL_S:
            self._health.note(self._bad)
            self._bad, self._reported_s = BadRead("", 0), now_s
        return badges

    def close(self) -> None:
        self._lines.release()
