"""Capture on its own thread, into a slot that holds only the newest frame."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Protocol

from livegate.devices.worker import describe_failure
from livegate.errors import DeviceError
from livegate.vision.pixels import Pixels

STALL_S = 2.0
# Longer than any capture's own time-outs: the driver is not coming back.
HUNG_S = 25.0
# The shortest is longer than a gap that evidence survives.
REOPEN_DELAYS_S = (1.0, 2.0, 4.0, 8.0)
_FIRST_FRAME_S = 10.0
_POLL_S = 0.1


class CameraLostError(DeviceError):
    """Opening it again cannot work in this process."""


class Capture(Protocol):
    def read(self) -> Pixels:
        """The next BGR frame, in an array of its own."""

    def close(self) -> None: ...


class _Reader(threading.Thread):
    """Opens the camera and reads it, again and again, until it is told to end."""

    def __init__(self, open_capture: Callable[[], Capture], deliver: Callable[[Pixels], None]) -> None:
        super().__init__(name="livegate-camera", daemon=True)
        self._open_capture, self._deliver = open_capture, deliver
        self.ending, self.reopening = threading.Event(), threading.Event()
        self.progress_s = time.monotonic()
        self.problem: str | None = None
        self._failures = 0
        self.start()

    def run(self) -> None:
        while not self.ending.is_set():
            self.reopening.clear()
            try:
                with closing(self._open_capture()) as capture:
                    self._drain(capture)
            except Exception as error:
                self.problem = describe_failure(error)
                if isinstance(error, CameraLostError):
                    return
            self.progress_s = time.monotonic()
            self.ending.wait(REOPEN_DELAYS_S[self._failures])
            self._failures = min(self._failures + 1, len(REOPEN_DELAYS_S) - 1)
            self.progress_s = time.monotonic()

    def _drain(self, capture: Capture) -> None:
        while not self.reopening.is_set():
            frame_bgr = capture.read()
            if self.ending.is_set():
                return
            self.progress_s, self.problem, self._failures = time.monotonic(), None, 0
            self._deliver(frame_bgr)


class Camera:
    def __init__(self, open_capture: Callable[[], Capture]) -> None:
        self._open_capture = open_capture
        self._filled = threading.Condition()
        self._newest: tuple[float, Pixels] | None = None
        self._woken = False
        self._due_s = time.monotonic() + _FIRST_FRAME_S
        self._reader = _Reader(open_capture, self._deliver)
        self._abandoned: _Reader | None = None

    def take(self, timeout_s: float) -> tuple[float, Pixels] | None:
        """The newest frame not yet taken, with the time at which it came."""
        with self._filled:
            self._filled.wait_for(lambda: self._newest is not None or self._woken, timeout_s)
            newest, self._newest, self._woken = self._newest, None, False
        return newest

    def wake(self) -> None:
        """End the wait in `take`, from another thread."""
        with self._filled:
            self._woken = True
            self._filled.notify()

    def watch(self, name: str) -> Iterator[tuple[float, Pixels]]:
        """Frame after frame, for a command that should stop at the first problem, as the door must not."""
        while True:
            if frame := self.take(_POLL_S):
                yield frame
            elif problem := self.problem():
                raise DeviceError(f"{name}: {problem} (if the door is running, stop it first)")

    def problem(self) -> str | None:
        """Why no frames are coming, if that is more than the wait for the next."""
        return self._reader.problem or ("no frames are coming" if time.monotonic() > self._due_s else None)

    def reopen(self) -> None:
        self._reader.reopening.set()

    def check(self) -> None:
        """Replace a reader that hangs in its driver. A thread cannot be killed, so a second one ends the process."""
        if not self._reader.is_alive():
            raise DeviceError(self._reader.problem or "the camera thread has died")
        if time.monotonic() - self._reader.progress_s < HUNG_S:
            return
        if self._abandoned and self._abandoned.is_alive():
            raise DeviceError("the camera's driver hangs, and reopening it did not help")
        self._reader.ending.set()
        self._abandoned, self._reader = self._reader, _Reader(self._open_capture, self._deliver)

    def close(self, timeout_s: float) -> bool:
        """Gives whether every thread has ended."""
        self._reader.ending.set()
        self._reader.join(timeout_s)
        return not any(reader and reader.is_alive() for reader in (self._reader, self._abandoned))

    def _deliver(self, frame_bgr: Pixels) -> None:
        now_s = time.monotonic()
        with self._filled:
            self._newest, self._due_s = (now_s, frame_bgr), now_s + STALL_S
            self._filled.notify()
