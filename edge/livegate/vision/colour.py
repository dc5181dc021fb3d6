"""HSCbb, the colour space of the SCPAD paper (docs/papers.md), and the colour inputs that networks take."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.vision.pixels import Pixels, require_bgr

# Linear sRGB to Y/Yn and Z/Zn under D65, in the order R, G, B.
_Y_WEIGHTS = np.array([0.212671, 0.715160, 0.072169])
_Z_WEIGHTS = np.array([0.019334, 0.119193, 0.950227]) / 1.088754
# BT.601 in its studio range, whose Cb is the paper's equation 5. The last column is the offset.
YCBCR_FROM_BGR = np.array([[0.098, 0.504, 0.257, 16], [0.439, -0.291, -0.148, 128], [-0.071, -0.368, 0.439, 128]])
# In levels of b*. Two errors of half a step and the final rounding add up to one level at most.
_LAB_STEP = 0.5
# Keeps the temporaries of a large image in the processor's cache.
_CHUNK_PX = 128 * 128


class Tables(NamedTuple):
    """Rows of `hue_and_cb` are 512 long. For b*, red and green choose a row of 256, and blue is the offset into it."""

    hue_and_cb: NDArray[np.uint32]
    lab_rows: NDArray[np.int32]
    lab_b: NDArray[np.uint8]


def _lab_curve(ratio: NDArray[np.float64]) -> NDArray[np.float64]:
    return 200 * np.where(ratio > 0.008856, np.cbrt(ratio), 7.787 * ratio + 4 / 29)


def _hue_table() -> NDArray[np.uint32]:
    """Hue and Cb depend only on R - G and B - G."""
    blue_less_green = np.arange(-255, 257, dtype=np.float32)
    red_less_green = blue_less_green[:, None]
    # The paper's arccos and its two cases are this one atan2.
    turns = np.arctan2(-(3**0.5) * blue_less_green, 2 * red_less_green - blue_less_green) / (2 * np.pi)
    packed = np.zeros((512, 512, 4), np.uint8)
    packed[..., 0] = np.rint(255 * (turns + (turns < 0)))
    packed[..., 2] = np.rint(128 - 0.148 * red_less_green + 0.439 * blue_less_green).clip(0, 255)
    return packed.view(np.uint32).ravel()


def _lab_tables() -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Red-green pairs that add nearly the same Y and Z share a row; the curve is concave, so blue only narrows that."""
    levels = np.arange(256) / 255
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    steps, curves = [], []
    for red, green, blue in (_Y_WEIGHTS, _Z_WEIGHTS):
        step = np.rint(_lab_curve(np.add.outer(red * linear, green * linear).ravel()) / _LAB_STEP).astype(np.intp)
        centres = np.arange(step.max() + 1) * _LAB_STEP / 200
        ratios = np.where(centres > 6 / 29, centres**3, (centres - 4 / 29) / 7.787)
        steps.append(step)
        curves.append(_lab_curve(np.add.outer(ratios, blue * linear)).astype(np.float32))
    pairs, rows = np.unique(steps[0] << 16 | steps[1], return_inverse=True)
    lab_b = (curves[0] + 128.5)[pairs >> 16] - curves[1][pairs & 0xFFFF]
    return 256 * rows.astype(np.int32), lab_b.astype(np.uint8).ravel()


@cache
def tables() -> Tables:
    return Tables(_hue_table(), *_lab_tables())


def _convert_chunk(pixels_bgr: Pixels, out: Pixels) -> None:
    hue_and_cb, lab_rows, lab_b = tables()
    blue, green, red = cv2.split(pixels_bgr)
    # No index is out of range; "wrap" is just the mode that checks fastest and does not buffer `out`.
    # Narrow indices, reused in place, keep the work inside the processor's cache.
    index = lab_rows.take(cv2.merge((green, red)).view("<u2")[..., 0], mode="wrap")
    offset = blue.astype(np.int32)
    index += offset
    yellowness = lab_b.take(index, mode="wrap")
    index[...] = red
    origin = green.astype(np.int32)
    origin -= 255
    index -= origin
    index <<= 9
    offset -= origin
    index += offset
    hue_and_cb.take(index, mode="wrap", out=out.view(np.uint32)[..., 0])
    highest = np.maximum(np.maximum(blue, green), red)
    cv2.insertChannel(cv2.divide(highest - np.minimum(np.minimum(blue, green), red), highest, scale=255), out, 1)
    cv2.insertChannel(yellowness, out, 3)


def hscbb(image_bgr: Pixels) -> Pixels:
    """Convert uint8 BGR of shape (..., height, width, 3) to uint8 H, S, Cb and b*, (..., height, width, 4)."""
    require_bgr(image_bgr, batches=True)
    pixels_bgr = np.ascontiguousarray(image_bgr).reshape(1, -1, 3)
    out = np.empty((1, pixels_bgr.shape[1], 4), np.uint8)
    for start in range(0, pixels_bgr.shape[1], _CHUNK_PX):
        _convert_chunk(pixels_bgr[:, start : start + _CHUNK_PX], out[:, start : start + _CHUNK_PX])
    return out.reshape(*image_bgr.shape[:-1], 4)


def _hscbb_centred(image_bgr: Pixels) -> Pixels:
    """HSCbb with hue turned half a circle, which moves its jump from beside skin to cyan."""
    converted = hscbb(image_bgr)
    converted.view("<u4")[...] ^= 0x80
    return converted


def _hsv(image_bgr: Pixels) -> Pixels:
    """With the paper's hue, so that HSV and HSCbb differ only in which channels they have."""
    return np.dstack([hscbb(image_bgr)[..., :2], reduce(np.maximum, cv2.split(image_bgr))])


# fmt: off
Colour = Literal[
    "rgb", "hscbb", "hscbb-centred", "hsv", "ycbcr", "lab",
    "rgb.r", "rgb.g", "rgb.b", "hsv.h", "hsv.s", "hsv.v", "ycbcr.y", "ycbcr.cb", "ycbcr.cr", "lab.l", "lab.a", "lab.b",
    "hscbb.h", "hscbb.s", "hscbb.cb", "hscbb.b",
]
# fmt: on
_SPACES: dict[str, Callable[[Pixels], Pixels]] = {
    "rgb": lambda image_bgr: cv2.cvtColor(image_bgr, cv2.COLOR_BGR2RGB),
    "hscbb": hscbb,
    "hscbb-centred": _hscbb_centred,
    "hsv": _hsv,
    "ycbcr": lambda image_bgr: cv2.transform(image_bgr, YCBCR_FROM_BGR),
    "lab": lambda image_bgr: cv2.cvtColor(image_bgr, cv2.COLOR_BGR2Lab),
}


@cache
def locate_colour(colour: Colour) -> tuple[str, slice]:
    """A colour's space, and its channels there."""
    space, dot, _ = colour.partition(".")
    if not dot:
        return space, slice(None)
    index = [name for name in get_args(Colour) if name.startswith(f"{space}.")].index(colour)
    return space, slice(index, index + 1)


def convert_colours(image_bgr: Pixels, colours: Sequence[Colour]) -> Pixels:
    """The named colour spaces and single channels, side by side."""
    places = map(locate_colour, colours)
    parts = [np.ascontiguousarray(_SPACES[space](image_bgr)[..., channels]) for space, channels in places]
    return parts[0] if len(parts) == 1 else cv2.merge(parts)


def count_channels(colours: Sequence[Colour]) -> int:
    return convert_colours(np.zeros((1, 1, 3), np.uint8), colours).shape[-1]
