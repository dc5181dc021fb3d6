"""The frames that are timed: a recording, or a portrait made to move."""

import math
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from livegate.devices.recording import read_recording
from livegate.vision.images import read_image
from livegate.vision.pixels import Pixels

FPS = 20
FRAME_COUNT = 30
_PORTRAIT = Path(__file__).parents[1] / "cli" / "portrait.jpg"
_NOISE_LEVELS = 4

Footage = list[tuple[float, Pixels]]


def fit_to(frame_bgr: Pixels, width_px: int = 640, height_px: int = 480) -> Pixels:
    """Scaled to the height. What is too wide is trimmed, and what is too narrow is extended."""
    scale = height_px / frame_bgr.shape[0]
    matrix = np.array([[scale, 0, (width_px - scale * frame_bgr.shape[1]) / 2], [0, scale, 0]])
    return cv2.warpAffine(frame_bgr, matrix, (width_px, height_px), borderMode=cv2.BORDER_REPLICATE)


def recorded(path: Path, fps: float) -> Footage:
    return [(time_s, fit_to(frame_bgr)) for time_s, frame_bgr in islice(read_recording(path, fps), FRAME_COUNT)]


def moving_portrait() -> Footage:
    """The head sways by up to 60 pixels a second, and the room stays still."""
    view_bgr = fit_to(read_image(_PORTRAIT)[:330, 10:450])
    y, x = np.mgrid[:480, :640].astype(np.float32)
    near_head = np.exp(-((np.hypot(x - 315, y - 180) / 170) ** 6))
    columns = (x + 20 * math.sin(3 * index / FPS) * near_head for index in range(FRAME_COUNT))
    return _film([cv2.remap(view_bgr, moved_x, y, cv2.INTER_LINEAR) for moved_x in columns])


def empty_scene() -> Footage:
    shades = np.random.default_rng(0).integers(40, 200, (3, 4, 3), np.uint8)
    return _film([cv2.resize(shades, (640, 480), interpolation=cv2.INTER_NEAREST)] * FRAME_COUNT)


def _film(views_bgr: list[Pixels]) -> Footage:
    """With a sensor's noise, other in each frame."""
    noise = (_NOISE_LEVELS * np.random.default_rng(0).standard_normal((480 + len(views_bgr), 640, 3))).astype(np.int16)
    return [
        (index / FPS, cv2.add(view_bgr, noise[index : index + 480], dtype=cv2.CV_8U))
        for index, view_bgr in enumerate(views_bgr)
    ]
