"""From the `source` setting to a recording or a kind of camera."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from livegate.devices.camera import Capture
from livegate.devices.metering import FaceMeter
from livegate.devices.opencv_cameras import RtspCapture, UsbCapture
from livegate.devices.picamera import PiCapture, require_picamera2
from livegate.devices.settings import CameraConfig
from livegate.errors import ConfigError
from livegate.vision.pixels import Pixels

_FORMS = "picamera, a camera's number, /dev/video0, rtsp://HOST/PATH, a video or a folder of frames"
_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class CameraSource(NamedTuple):
    """`name` is safe to show. A camera with a `meter` sets its exposure by the faces that the meter is shown."""

    name: str
    open: Callable[[], Capture]
    meter: FaceMeter | None = None


def parse_source(source: str, folder: Path, config: CameraConfig) -> CameraSource | Path:
    """A recording's path starts from `folder`."""
    if source == "picamera":
        require_picamera2()
        meter = FaceMeter() if config.meter_face else None
        return CameraSource(source, partial(PiCapture, config, meter), meter)
    if source.isascii() and source.isdigit() and len(source) <= 3:
        return CameraSource(f"camera {source}", partial(UsbCapture, int(source), config))
    if source.startswith(("/dev/video", "/dev/v4l/")):
        return CameraSource(source, partial(UsbCapture, source, config))
    # Cameras take their password in the user part, the path or the query, so no part of an address is shown.
    scheme, separator, rest = source.partition("://")
    if scheme.lower() in ("rtsp", "rtsps") and rest:
        return CameraSource("RTSP camera", partial(RtspCapture, scheme.lower() + separator + rest))
    if source and os.path.exists(path := folder / source):  # noqa: PTH110 (Path.exists raises on a long name)
        return path
    shown = "that address" if {":", "@", "?", "="} & set(source) else repr(source)
    raise ConfigError(f"cannot find or use {shown} as a source: give {_FORMS}")


def orient(config: CameraConfig, frame_bgr: Pixels) -> Pixels:
    if config.rotation_deg:
        frame_bgr = cv2.rotate(frame_bgr, _ROTATIONS[config.rotation_deg])
    return cv2.flip(frame_bgr, 1) if config.mirror else frame_bgr
