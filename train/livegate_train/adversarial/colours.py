"""livegate.vision.colour's conversions, unrounded and with a finite gradient everywhere. Levels run from 0 to 255."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from keras import ops

from livegate.vision.colour import YCBCR_FROM_BGR, Colour, locate_colour

# Linear sRGB to X/Xn, Y/Yn and Z/Zn under D65.
_XYZ = np.array([[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]])
_XYZ /= _XYZ.sum(1, keepdims=True)
_LAB_KNEE = 0.008856


def _mix(channels: Any, weights: Any) -> Any:
    return ops.matmul(channels, ops.convert_to_tensor(weights.T.astype(np.float32)))


def _chroma(rgb: Any) -> tuple[Any, Any]:
    """Hue is the angle of this point, from red."""
    red, green, blue = ops.unstack(rgb, axis=-1)
    return 2 * red - green - blue, math.sqrt(3) * (green - blue)


def _hsv(rgb: Any) -> Any:
    across, up = _chroma(rgb)
    # A grey has no hue, and there the gradient of atan2 is 0/0.
    grey = across**2 + up**2 < 1e-6
    turns = ops.arctan2(ops.where(grey, 0.0, up), ops.where(grey, 1.0, across)) / (2 * math.pi)
    highest, lowest = ops.max(rgb, -1), ops.min(rgb, -1)
    saturation = (highest - lowest) / ops.maximum(highest, 1.0)
    return ops.stack([255 * ops.where(turns < 0, turns + 1, turns), 255 * saturation, highest], -1)


def _ycbcr(rgb: Any) -> Any:
    return _mix(rgb, YCBCR_FROM_BGR[:, 2::-1]) + YCBCR_FROM_BGR[:, 3].astype(np.float32)


def _lab(rgb: Any) -> Any:
    linear = ops.where(rgb > 255 * 0.04045, ((rgb / 255 + 0.055) / 1.055) ** 2.4, rgb / 255 / 12.92)
    ratio = _mix(linear, _XYZ)
    # The branch that is not taken must have a finite gradient too.
    curved = ops.where(ratio > _LAB_KNEE, ops.maximum(ratio, _LAB_KNEE) ** (1 / 3), 7.787 * ratio + 4 / 29)
    x, y, z = ops.unstack(curved, axis=-1)
    return ops.stack([2.55 * (116 * y - 16), 500 * (x - y) + 128, 200 * (y - z) + 128], -1)


def _hscbb(rgb: Any) -> Any:
    return ops.concatenate([_hsv(rgb)[..., :2], _ycbcr(rgb)[..., 1:2], _lab(rgb)[..., 2:]], -1)


def _hscbb_centred(rgb: Any) -> Any:
    hue, rest = ops.split(_hscbb(rgb), [1], -1)
    return ops.concatenate([ops.where(hue < 127.5, hue + 128, hue - 128), rest], -1)


_SPACES: dict[str, Callable[[Any], Any]] = {
    "rgb": lambda rgb: rgb,
    "hscbb": _hscbb,
    "hscbb-centred": _hscbb_centred,
    "hsv": _hsv,
    "ycbcr": _ycbcr,
    "lab": _lab,
}
# Where a space's first channel jumps between 255 and 0: at red (1) or at cyan (-1).
_HUE_JUMPS = {"hscbb": 1, "hsv": 1, "hscbb-centred": -1}


def _slope_of_jump(rgb: Any, side: int, step_levels: Any) -> Any:
    """Zero, with the gradient that hue's jump would have if it were spread over a step or two.

    Skin lies beside the jump. The exact gradient cannot see it, and sends a pixel across to the opposite effect.
    """
    across, up = _chroma(rgb)
    ramp = 255 * ops.sigmoid(-side * up / (2 * ops.maximum(step_levels, 1.0)))
    return ops.where(ops.logical_and(side * across > 0, step_levels > 0), ramp - ops.stop_gradient(ramp), 0.0)


def convert_smoothly(rgb: Any, colours: Sequence[Colour], step_levels: Any = 0.0) -> Any:
    """`step_levels` is how far the pixels are about to move along the gradient. At 0 the gradient is the exact one."""
    parts = []
    for space, channels in map(locate_colour, colours):
        converted = _SPACES[space](rgb)
        if side := _HUE_JUMPS.get(space):
            hue = converted[..., 0] + _slope_of_jump(rgb, side, step_levels)
            converted = ops.concatenate([hue[..., None], converted[..., 1:]], -1)
        parts.append(converted[..., channels])
    return ops.concatenate(parts, -1)
