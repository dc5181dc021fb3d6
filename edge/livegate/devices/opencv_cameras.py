"""USB and RTSP cameras."""

import math
import time

import cv2

from livegate.devices.settings import CameraConfig
from livegate.errors import DeviceError
from livegate.vision.pixels import Pixels

# Importing it also silences OpenCV and FFmpeg, whose messages can hold a camera's password.
from livegate.vision.video import square_pixels

_OPEN_TIMEOUT_S = 10
READ_TIMEOUT_S = 5
_MAX_LAG_S = 1.0
# How much slower than ours a camera's clock may run.
_CLOCK_DRIFT = 0.01


class _OpenCvCapture:
    def __init__(self, capture: cv2.VideoCapture, advice: str) -> None:
        if not capture.isOpened():
            raise DeviceError(f"cannot open it: {advice}")
        self._capture = capture

    def read(self) -> Pixels:
        decoded, frame_bgr = self._capture.read()
        if not decoded:
            raise DeviceError("it has stopped sending frames")
        return frame_bgr

    def close(self) -> None:
        self._capture.release()


class UsbCapture(_OpenCvCapture):
    def __init__(self, device: int | str, config: CameraConfig) -> None:
        capture = cv2.VideoCapture(device) if isinstance(device, int) else cv2.VideoCapture(device, cv2.CAP_V4L2)
        super().__init__(capture, "is it plugged in and free, and is this user in the `video` group?")
        # Requests: the driver picks its nearest mode.
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.width_px)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height_px)
        capture.set(cv2.CAP_PROP_FPS, config.fps)

    def read(self) -> Pixels:
        frame = super().read()
        if frame.ndim == 3:
            return frame
        # OpenCV 4.11 gives a camera's own BGR, and any format that it cannot convert, as one row of bytes.
        height, width = (int(self._capture.get(side)) for side in (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH))
        if (
            self._capture.get(cv2.CAP_PROP_FOURCC) != cv2.VideoWriter.fourcc(*"BGR3")
            or frame.size != height * width * 3
        ):
            raise DeviceError("its pixel format cannot be read: use a camera that offers YUYV or MJPEG")
        return frame.reshape(height, width, 3)


class RtspCapture(_OpenCvCapture):
    def __init__(self, url: str) -> None:
        # The time-outs work only when given here. Each further decoding thread would hold a frame back.
        settings = [
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _OPEN_TIMEOUT_S * 1000),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, READ_TIMEOUT_S * 1000),
            *(cv2.CAP_PROP_N_THREADS, 1),
        ]
        super().__init__(cv2.VideoCapture(url, cv2.CAP_FFMPEG, settings), "check its address, password and network")
        self._least_delay_s = math.inf
        self._arrived_s = time.monotonic()

    def read(self) -> Pixels:
        """After a stall the network hands over old frames in a burst. Their own timestamps give them away."""
        give_up_s = time.monotonic() + READ_TIMEOUT_S
        while time.monotonic() < give_up_s:
            frame_bgr, now_s = super().read(), time.monotonic()
            delay_s = now_s - self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            self._least_delay_s = min(delay_s, self._least_delay_s + _CLOCK_DRIFT * (now_s - self._arrived_s))
            self._arrived_s = now_s
            if delay_s - self._least_delay_s <= _MAX_LAG_S:
                return square_pixels(self._capture, frame_bgr)
        raise DeviceError(f"its frames come over {_MAX_LAG_S:g} s late: use a smaller stream or a better network")
