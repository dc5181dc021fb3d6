"""Stand-ins for the kernel's LED files, gpiod's requests and picamera2, with the real ones' quirks."""

import errno
import fcntl
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import gpiod
import numpy as np
from gpiod.line import Direction, Value

from tests.door.rig import new_frame


def make_led(folder, **settings):
    """An LED as the gpio-led overlay leaves it."""
    led = folder / "led"
    led.mkdir(exist_ok=True)
    defaults = {"trigger": "none timer [oneshot] heartbeat", "delay_on": 100, "delay_off": 100, "invert": 0}
    for name, value in (defaults | settings).items():
        (led / name).write_text(f"{value}\n")
    (led / "shot").write_text("")
    return led


def levels(chip, pin):
    """Every electrical level that a pin has been driven to."""
    path = chip / str(pin)
    return [int(level) for level in path.read_text()] if path.exists() else []


class LineRequest:
    """A chip is a folder and a line is a file. As on a Pi, a line keeps its level when its process is gone."""

    held = {}  # noqa: RUF012

    def __init__(self, chip, pin, settings):
        self.settings, self.edges, self.broken = settings, [], False
        self._key = chip, pin
        self._file = (chip / str(pin)).open("a", buffering=1)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise OSError(errno.EBUSY, "Device or resource busy") from None
        if settings.direction is Direction.OUTPUT:
            self.set_value(pin, settings.output_value)
        self.held[self._key] = self

    def set_value(self, line, value):
        if self.broken:
            raise OSError(errno.EIO, "Input/output error")
        print(int((value is Value.ACTIVE) != self.settings.active_low), end="", file=self._file, flush=True)

    def get_value(self, line):
        level = (levels(*self._key) or [self.settings.active_low])[-1]
        return Value(int(level != self.settings.active_low))

    def wait_edge_events(self, timeout=None):
        assert self.edges or timeout is not None, "the real one would block"
        return bool(self.edges)

    def read_edge_events(self, max_events=None):
        assert self.edges, "the real one would block"
        return [self.edges.pop(0) for _ in self.edges[: max_events or 64]]

    def release(self):
        del self.held[self._key]
        self._file.close()

    def _drive(self, level, time_s):
        """As in the kernel, rising means becoming active, and the stamp is on the monotonic clock."""
        kind = (
            gpiod.EdgeEvent.Type.RISING_EDGE if level != self.settings.active_low else gpiod.EdgeEvent.Type.FALLING_EDGE
        )
        self.edges.append(gpiod.EdgeEvent(kind.value, round(time_s * 1e9), self._key[1], 0, 0))


def drive(chip, pin, level, time_s):
    LineRequest.held[chip, pin]._drive(level, time_s)


def request_lines(path, config, consumer=None, event_buffer_size=None, output_values=None):
    assert isinstance(path, str), "the real one takes no Path"
    # Only the first of several lines has a file, and its queue takes the edges of all.
    request = LineRequest(Path(path), *next(iter(config.items())))
    request.kernel_events = event_buffer_size or 16 * len(config)
    return request


class Picamera2:
    """`scene` gives what the sensor sees, in BGR, or None once libcamera has silently stopped.

    It is quicker to script than the real package, which test_picamera2.py runs.
    """

    scene = staticmethod(new_frame)
    plugged_in, hangs_on_stop, in_use = True, False, False

    sensor_modes = ({"size": (2304, 1296), "bit_depth": 10, "fps": 56, "crop_limits": (0, 0, 4608, 2592)},)
    camera_controls = ()
    _cm = SimpleNamespace(reset=lambda: None)

    @classmethod
    def global_camera_info(cls):
        return [{"Model": "imx708", "Id": "/base/soc/i2c0mux/i2c@1/imx708@1a", "Num": 0}] * cls.plugged_in

    @classmethod
    def _acquire(cls):
        if cls.in_use:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")

    def __init__(self, camera_num=0, verbose_console=None, tuning=None, allocator=None):
        type(self).in_use = True
        self._queued = self._started = False

    def create_video_configuration(
        self, main=None, lores=None, raw=None, transform=None, colour_space=None, buffer_count=6, controls=None,
        display="main", encode="main", queue=True, sensor=None, use_case="video",
    ):  # fmt: skip
        return {"main": {"format": "XBGR8888", "size": (1280, 720)} | (main or {}), "controls": controls}

    def configure(self, camera_config=None):
        self.camera_config = camera_config

    def start(self, config=None, show_preview=False):
        self._started = True

    def set_controls(self, controls):
        self.controls = controls

    def capture_array(self, name="main", wait=None, signal_function=None):
        time.sleep(0.03)
        if not self._started or (frame_bgr := self.scene()) is None:
            self._queued = True
            threading.Event().wait(None if wait is None or wait is True else wait)
            raise TimeoutError
        height, width = frame_bgr.shape[:2]
        channels = {"RGB888": [0, 1, 2], "BGR888": [2, 1, 0], "XBGR8888": [2, 1, 0, 0]}[
            self.camera_config[name]["format"]
        ]
        # Rows are padded to the hardware's stride, and the array is a view that leaves the padding out.
        padded = np.zeros((height, -(-width // 64) * 64, len(channels)), np.uint8)
        padded[:, :width] = frame_bgr[..., channels]
        return padded[:, :width]

    def cancel_all_and_flush(self):
        self._queued = False

    def stop(self):
        if self._queued or self.hangs_on_stop:
            threading.Event().wait()
        self._started = False

    def close(self):
        self.stop()
        type(self).in_use = False


def install(monkeypatch):
    """Gives a Picamera2 class of the caller's own, to script."""
    camera = type("Picamera2", (Picamera2,), {})
    manager = SimpleNamespace(cameras=[SimpleNamespace(acquire=camera._acquire, release=lambda: None)])
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=camera))
    monkeypatch.setitem(
        sys.modules, "libcamera", SimpleNamespace(CameraManager=SimpleNamespace(singleton=lambda: manager))
    )
    monkeypatch.setattr(gpiod, "request_lines", request_lines)
    return camera
