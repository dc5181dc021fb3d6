"""Readiness, status and watchdog messages for systemd. Outside systemd they go nowhere."""

import os
import socket
import time
from contextlib import suppress

from livegate.devices.health import Health
from livegate.door.events import Event, Fault, Recovered


def watchdog_s() -> float:
    """How long this process may go without a ping before systemd ends it; 0 if nothing is watching."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    ours = os.environ.get("NOTIFY_SOCKET") and os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
    return int(microseconds) / 1e6 if ours and microseconds.isdecimal() else 0.0


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        # A ping that is lost is for the watchdog to deal with, and must not hold the loop up.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            sender.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)


def show_faults(health: Health, event: Event) -> None:
    """Keep the faults in the status line that `systemctl status` and `livegate doctor` read."""
    if isinstance(event, Fault | Recovered):
        faults = "; ".join(f"{part}: {detail}" for part, detail in health.faults().items())
        # Each line of a message is a command to systemd.
        notify("STATUS=" + " ".join(faults.split()))


class Watchdog:
    def __init__(self) -> None:
        self._interval_s = min(watchdog_s() / 4, 1.0)
        self._due_s = 0.0

    def ping(self) -> None:
        if self._interval_s and (now_s := time.monotonic()) >= self._due_s:
            self._due_s = now_s + self._interval_s
            notify("WATCHDOG=1")
