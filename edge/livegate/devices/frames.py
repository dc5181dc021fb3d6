"""A camera or a recording, for the commands that read it themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from livegate.devices.camera import Camera
from livegate.devices.recording import read_recording
from livegate.devices.settings import CameraConfig
from livegate.devices.sources import CameraSource, orient
from livegate.vision.pixels import Pixels

Frames = Iterator[tuple[float, Pixels]]


@contextmanager
def open_frames(source: CameraSource | Path, config: CameraConfig, close_s: float = 1.0) -> Iterator[Frames]:
    """The frames as the door would see them. A camera is given `close_s` to stop."""
    if isinstance(source, Path):
        yield ((time_s, orient(config, frame_bgr)) for time_s, frame_bgr in read_recording(source, config.fps))
        return
    camera = Camera(source.open)
    try:
        yield ((time_s, orient(config, frame_bgr)) for time_s, frame_bgr in camera.watch(source.name))
    finally:
        camera.close(close_s)
