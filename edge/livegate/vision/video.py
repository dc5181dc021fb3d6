"""Decoding video files."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2

from livegate.errors import ImageError
from livegate.files import open_file
from livegate.vision.containers import missing_bytes
from livegate.vision.pixels import Pixels

# Enough for 8K.
MAX_MEGAPIXELS = 40
# What `rpicam-vid` records at.
RAW_FPS = 30.0
_MJPEG_SUFFIXES = frozenset({".mjpeg", ".mjpg"})
VIDEO_SUFFIXES = _MJPEG_SUFFIXES | {
    *(".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi", ".flv", ".wmv", ".asf", ".ogv", ".y4m"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".265", ".hevc"),
}
# A longer step between two frames is another recording's clock, not a pause.
_MAX_STEP_S = 3600

# A failure is raised with its cause; the decoders' own lines would only bury it, and can show a camera's password.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# OpenCV 5 moved this function. Level 0 is silence.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)


def read_video(path: Path, min_interval_s: float = 0.0, raw_fps: float = RAW_FPS) -> Iterator[tuple[float, Pixels]]:
    """BGR frames as a player shows them, with their time in seconds, about `min_interval_s` apart or more.

    A raw stream has no times of its own, and is played at `raw_fps`.
    """
    try:
        with open_file(path) as file:
            if missing := missing_bytes(file):
                raise ImageError(f"the video is truncated: its last {missing:,} bytes are missing")
            # From the open file, because OpenCV crashes on a name that is not UTF-8.
            capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
            try:
                # FFmpeg makes up times for bare JPEGs, at 25 a second.
                times_s = _grab_frames(capture, raw_fps, stamped=path.suffix.lower() not in _MJPEG_SUFFIXES)
                yield from _decode(capture, times_s, min_interval_s)
            finally:
                capture.release()
    except OSError as error:
        raise ImageError(error.strerror) from error


def square_pixels(capture: cv2.VideoCapture, frame_bgr: Pixels) -> Pixels:
    """A frame of `capture` in its true shape. CCTV recorders often store every second column."""
    stored_px = frame_bgr.shape[1], frame_bgr.shape[0]
    shown_px = _shown_size_px(capture, *stored_px)
    return frame_bgr if shown_px == stored_px else cv2.resize(frame_bgr, shown_px, interpolation=cv2.INTER_CUBIC)


def _shown_size_px(capture: cv2.VideoCapture, width_px: float, height_px: float) -> tuple[int, int]:
    """Stretched and never shrunk, so that no detail is lost. Raises ImageError for a size over the limit."""
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90:
        across, down = down, across
    if across > 0 and down > 0:
        width_px, height_px = width_px * max(1, across / down), height_px * max(1, down / across)
    if width_px * height_px > MAX_MEGAPIXELS * 1e6:
        raise ImageError(
            f"{width_px:.0f}x{height_px:.0f} pixels is over the limit of {MAX_MEGAPIXELS} megapixels for a video"
        )
    return round(width_px), round(height_px)


def _grab_frames(capture: cv2.VideoCapture, raw_fps: float, *, stamped: bool) -> Iterator[float]:
    """Steps through the frames, and gives each one's time from the first. Time runs on where files were joined."""
    time_s, step_s = 0.0, 1 / raw_fps
    last_stamp_s: float | None = None
    while capture.grab():
        stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if stamped else 0.0
        if last_stamp_s is not None:
            # OpenCV gives 0 for a frame that has no stamp.
            stamp_s = stamp_s or last_stamp_s + step_s
            if 0 < stamp_s - last_stamp_s <= _MAX_STEP_S:
                step_s = stamp_s - last_stamp_s
            time_s += step_s if stamp_s != last_stamp_s else 0
        last_stamp_s = stamp_s
        yield round(time_s, 6)


def _decode(
    capture: cv2.VideoCapture, times_s: Iterator[float], min_interval_s: float
) -> Iterator[tuple[float, Pixels]]:
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    # From the header, so that a frame over the limit is never converted.
    _shown_size_px(capture, capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    count, due_s = 0, 0.0
    for time_s in times_s:
        if min_interval_s and time_s < due_s - 0.002:
            continue
        decoded, frame_bgr = capture.retrieve()
        if decoded:
            count, due_s = count + 1, max(due_s + min_interval_s, time_s)
            yield time_s, square_pixels(capture, frame_bgr)
    if count == 0:
        raise ImageError("not a video, or damaged: no frame could be decoded")
