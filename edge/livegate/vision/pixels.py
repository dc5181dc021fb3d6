"""The pixel array that every stage takes, and the one way to resize it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.errors import ImageError

# uint8. OpenCV's stubs do not carry the dtype through, so the alias cannot either.
Pixels = NDArray[Any]

# What every network takes in place of each pixel level.
INPUT_LEVELS = np.linspace(-1, 1, 256, dtype=np.float32)


def require_bgr(image_bgr: object, *, batches: bool = False) -> None:
    if not isinstance(image_bgr, np.ndarray):
        raise ImageError(f"expected a NumPy array of BGR pixels, got {type(image_bgr).__name__}")
    if image_bgr.dtype != np.uint8:
        raise ImageError(f"expected pixels of dtype uint8 (0 to 255), got {image_bgr.dtype}")
    right_rank = image_bgr.ndim >= 3 if batches else image_bgr.ndim == 3
    if not right_rank or image_bgr.shape[-1] != 3:
        raise ImageError(f"expected BGR pixels of shape (height, width, 3), got {image_bgr.shape}")


def shrink(image: Pixels, width_px: int, height_px: int, rows_each: int = 2) -> Pixels:
    """A thumbnail from a few samples for each pixel. Most of its cost is fetching their rows: one or two each."""
    sampled = cv2.resize(image, (4 * width_px, rows_each * height_px), interpolation=cv2.INTER_NEAREST)
    sampled = cv2.resize(sampled, (2 * width_px, rows_each * height_px), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(sampled, (width_px, height_px), interpolation=cv2.INTER_LINEAR)


def resize(image: Pixels, width_px: int, height_px: int, *, max_halvings: int = 2) -> Pixels:
    """Resize with little aliasing, at a cost that depends on the output's size alone.

    INTER_AREA reads every pixel and is fast only for exact halving, so this samples a multiple and halves that.
    """
    ratio = max(image.shape[1] / width_px, image.shape[0] / height_px)
    halvings = min(max_halvings, (ratio > 1.5) + (ratio > 4))
    image = cv2.resize(image, (width_px << halvings, height_px << halvings), interpolation=cv2.INTER_LINEAR)
    for remaining in reversed(range(halvings)):
        image = cv2.resize(image, (width_px << remaining, height_px << remaining), interpolation=cv2.INTER_AREA)
    return image
