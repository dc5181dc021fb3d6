"""As much of libcamera's binding as the real picamera2 needs to open, configure and run a camera."""

import os
import queue
import threading
import time
import weakref
from dataclasses import dataclass, field
from enum import Enum
from types import SimpleNamespace
from typing import ClassVar

import numpy as np

# Each mode's size, the part of the sensor that it reads, and its highest rate.
SENSORS = {
    "imx708": [
        ((1536, 864), (768, 432, 3072, 1728), 120),
        ((2304, 1296), (0, 0, 4608, 2592), 56),
        ((4608, 2592), (0, 0, 4608, 2592), 14),
    ],
    "imx219": [
        ((640, 480), (1000, 752, 1280, 960), 206),
        ((1640, 1232), (0, 0, 3280, 2464), 41),
        ((1920, 1080), (680, 692, 1920, 1080), 47),
        ((3280, 2464), (0, 0, 3280, 2464), 21),
    ],
}
_PI_CONTROLS = [
    "AeExposureMode",
    "AeFlickerMode",
    "AeFlickerPeriod",
    "ExposureTime",
    "ExposureValue",
    "NoiseReductionMode",
]

Orientation = Enum(
    "Orientation", [f"Rotate{angle}{mirror}" for angle in (0, 90, 180, 270) for mirror in ("", "Mirror")]
)
StreamRole = Enum("StreamRole", "StillCapture Raw VideoRecording Viewfinder")
ControlType = Enum("ControlType", "Rectangle Size Other")
CameraConfiguration = SimpleNamespace(Status=Enum("Status", "Valid Adjusted Invalid"))
FrameMetadata = SimpleNamespace(Status=Enum("Status", "Success"))
PixelFormat, SensorConfiguration = str, SimpleNamespace


@dataclass(frozen=True)
class Id:
    name: str
    type: ControlType = ControlType.Other


controls = SimpleNamespace(
    ExposureTime=Id("ExposureTime"),
    AnalogueGain=Id("AnalogueGain"),
    draft=SimpleNamespace(NoiseReductionModeEnum=Enum("Mode", "Fast HighQuality Minimal")),
)


@dataclass
class Size:
    width: int
    height: int


@dataclass
class Rectangle:
    x: int
    y: int
    width: int
    height: int


@dataclass(unsafe_hash=True)
class Transform:
    hflip: object = 0
    vflip: int = 0
    transpose: int = 0

    def __post_init__(self):
        if isinstance(self.hflip, Transform):
            vars(self).update(vars(self.hflip))

    def __str__(self):
        return "Transform"


class ColorSpace:
    primaries = transferFunction = ycbcrEncoding = range = None  # noqa: N815
    YcbcrEncoding, Range = SimpleNamespace(Null=0), SimpleNamespace(Full=0)
    Sycc = Smpte170m = Rec709 = Raw = classmethod(lambda cls: cls())

    def __init__(self, other=None):
        pass

    def __hash__(self):
        return 0

    def __str__(self):
        return "ColorSpace"


_libcamera = SimpleNamespace(ColorSpace=ColorSpace, Transform=Transform)


class Configuration(list):
    at, sensor_config = list.__getitem__, None

    def validate(self):
        for stream in self:
            # The hardware pads each row.
            stream.stride = -(-stream.size.width * 3 // 64) * 64
            stream.frame_size = stream.stride * stream.size.height
        return CameraConfiguration.Status.Valid


@dataclass
class Request:
    Status = Enum("Status", "Complete")
    cookie: int
    status: Status = Status.Complete
    buffers: dict = field(default_factory=dict)
    controls: dict = field(default_factory=dict)

    def add_buffer(self, stream, buffer):
        self.buffers[stream] = buffer

    def set_control(self, control, value):
        self.controls[control] = value

    def reuse(self):
        self.controls = {}


class Camera:
    """`scene` gives each frame in BGR, or None once the sensor has stopped. `applied` has the controls."""

    def __init__(self, model, *, usb=False):
        self.id = "/base/axi/pcie@120000/rp1/" + ("usb@200000-1:1.0-046d:0825" if usb else f"i2c@88000/{model}@1a")
        self.properties = {Id("Model"): model, Id("ColorFilterArrangement"): 0}
        self.acquired, self.applied, self.scene = False, {}, lambda: 128
        self._modes = SENSORS.get(model, SENSORS["imx219"])
        self._names = _PI_CONTROLS + ["AfMode", "LensPosition"] * (model == "imx708")
        self.size, self.crop, self._fps = self._modes[0]

    @property
    def controls(self):
        limits = {Id(name): (1, 2) for name in self._names}
        limits[Id("FrameDurationLimits")] = 1e6 / self._fps, 1e6
        limits[Id("ScalerCrop", ControlType.Rectangle)] = None, Rectangle(*self.crop)
        return {key: SimpleNamespace(min=low, max=high, default=low) for key, (low, high) in limits.items()}

    def acquire(self):
        if self.acquired:
            raise RuntimeError("Failed to acquire camera: Device or resource busy")
        self.acquired = True

    def release(self):
        self.acquired = False

    def generate_configuration(self, roles):
        sizes = [Size(*size) for size, _, _ in self._modes]
        formats = SimpleNamespace(pixel_formats=["SRGGB10_CSI2P"], sizes=lambda _: sizes)
        return Configuration(SimpleNamespace(stream=object(), formats=formats) for _ in roles)

    def configure(self, configuration):
        self._main, asked = configuration[0], configuration.sensor_config.output_size
        self.size, self.crop, self._fps = next(mode for mode in self._modes if Size(*mode[0]) == asked)

    def create_request(self, cookie):
        return Request(cookie)

    def start(self, controls):
        self.applied = {control.name: value for control, value in controls.items()}
        self._queued = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._expose, daemon=True)
        self._thread.start()

    def queue_request(self, request):
        self._queued.put(request)

    def stop(self):
        self._queued.put(None)
        self._thread.join()

    def _expose(self):
        while request := self._queued.get():
            time.sleep(0.01)
            self.applied |= {control.name: value for control, value in request.controls.items()}
            if (frame_bgr := self.scene()) is not None:
                assert self._main.pixel_format == "RGB888", "the one format whose bytes are B, G, R"
                width, height = self._main.size.width, self._main.size.height
                rows = request.buffers[self._main.stream].memory.reshape(height, -1)
                rows[:, : 3 * width] = np.broadcast_to(frame_bgr, (height, width, 3)).reshape(height, -1)
                CameraManager.singleton().complete(request)


class CameraManager:
    """As in libcamera, there is one for as long as anyone holds it, and it lists what was there when it was made."""

    attached: ClassVar = []
    _living: ClassVar = weakref.WeakSet()

    def __init__(self):
        self.cameras, self._ready = list(self.attached), queue.SimpleQueue()
        self.event_fd = os.eventfd(0, os.EFD_NONBLOCK)
        weakref.finalize(self, os.close, self.event_fd)
        self._living.add(self)

    @classmethod
    def singleton(cls):
        return next(iter(cls._living), None) or cls()

    def complete(self, request):
        self._ready.put(request)
        os.eventfd_write(self.event_fd, 1)

    def get_ready_requests(self):
        os.eventfd_write(self.event_fd, 1)
        os.eventfd_read(self.event_fd)
        return [self._ready.get() for _ in range(self._ready.qsize())]


class Buffer:
    metadata = SimpleNamespace(status=FrameMetadata.Status.Success)

    def __init__(self, size):
        self.memory = np.zeros(size, np.uint8)


class Sync:
    def __init__(self, allocator, buffer, write):
        self._buffer = buffer

    def __enter__(self):
        return self._buffer.memory

    def __exit__(self, *_):
        pass


class Allocator:
    """In place of picamera2's, which needs /dev/dma_heap."""

    sync = Sync
    acquire = release = staticmethod(lambda buffers: None)

    def allocate(self, configuration, use_case):
        self.buffers = {
            each.stream: [Buffer(each.frame_size) for _ in range(each.buffer_count)] for each in configuration
        }.get
