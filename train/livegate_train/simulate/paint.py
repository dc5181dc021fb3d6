"""Small picture operations on uint8 BGR, which the rest of the simulator is made of."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Colour, Dice

Field = NDArray[Any]
_LUMA_BGR = np.array([0.114, 0.587, 0.299])
_GRID_STEP_PX = 4
# In faces from the centre.
EYES = (-0.2, -0.22), (0.2, -0.22)


class Canvas(NamedTuple):
    """A picture to be drawn, and where its face goes."""

    width_px: int
    height_px: int
    face: Face

    @classmethod
    def of(cls, image: Pixels, face: Face) -> "Canvas":
        return cls(image.shape[1], image.shape[0], face)

    @property
    def size(self) -> tuple[int, int]:
        return self.width_px, self.height_px


def flat(size: Sequence[int], colour_bgr: Colour) -> Pixels:
    width_px, height_px = size
    return cv2.rectangle(np.empty((height_px, width_px, 3), np.uint8), (0, 0, width_px, height_px), colour_bgr, -1)


def rounded(centre: tuple[float, float], radii: tuple[float, float], roundness: float) -> Field:
    """A closed line, from a box at a `roundness` near 0 to an ellipse at 1."""
    angles = np.linspace(0, 2 * np.pi, 49)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(centre + radii * np.sign(circle) * np.abs(circle) ** roundness)


def over(top_bgr: Pixels, alpha: Pixels, below_bgr: Pixels) -> Pixels:
    weight = alpha * np.float32(1 / 255)
    return cv2.blendLinear(top_bgr, below_bgr, weight, 1 - weight)


def shade(image_bgr: Pixels, gain: Field) -> Pixels:
    gain = gain.astype(np.float32, copy=False)
    return cv2.multiply(image_bgr, cv2.merge([gain] * 3) if gain.ndim == 2 else gain, dtype=cv2.CV_8U)


def veil(image_bgr: Pixels, strength: Field, colour_bgr: Colour) -> Pixels:
    """Light reflected off the surface, at a strength from 0 to 1."""
    return over(flat(strength.shape[::-1], colour_bgr), cv2.convertScaleAbs(strength, alpha=255), image_bgr)


def regrade(
    image_bgr: Pixels,
    *,
    gain: float = 1,
    tint_bgr: Colour = (1, 1, 1),
    saturation: float = 1,
    gamma: float = 1,
    s_curve: float = 0,
    black: float = 0,
    white: float = 1,
) -> Pixels:
    """Mix the colours, clip, bend the tones, and squeeze them between `black` and `white`."""
    mixing = gain * np.diag(tint_bgr) @ (saturation * np.eye(3) + (1 - saturation) * _LUMA_BGR)
    tones = np.linspace(0, 1, 256) ** gamma
    tones += s_curve * (tones * tones * (3 - 2 * tones) - tones)
    curve = np.clip(255 * (black + (white - black) * tones) + 0.5, 0, 255).astype(np.uint8)
    return cv2.LUT(cv2.transform(image_bgr, mixing), curve)


def light_tint(dice: Dice, strength: float, coolness: float = 0) -> Colour:
    """Mostly along the line from warm to cool light, and a little towards green or magenta."""
    cool, green = dice.gauss(coolness, strength), dice.gauss(0, strength * 0.4)
    return math.exp(cool), math.exp(green), math.exp(-cool)


def blur(image: Pixels, sigma_px: float) -> Pixels:
    if sigma_px < 3:
        return cv2.GaussianBlur(image, (0, 0), sigma_px)
    small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_px / 4), image.shape[1::-1])


def face_colour(image_bgr: Pixels, face: Face) -> Field:
    core = cv2.getRectSubPix(image_bgr, (max(1, round(face.size_px * 0.6)),) * 2, (face.centre_x, face.centre_y))
    return np.maximum(cv2.mean(core)[:3], 4)


def face_brightness(image_bgr: Pixels, face: Face) -> float:
    return float(_LUMA_BGR @ face_colour(image_bgr, face))


def smooth_fields(canvas: Canvas, formula: Callable[[Field, Field], tuple[Field, ...]]) -> list[Field]:
    """Smooth functions of x and y, measured in faces from the face's centre along its own axes.

    They are computed on a coarse grid and enlarged, which is several times faster.
    """
    face, step = canvas.face, _GRID_STEP_PX
    columns, rows = canvas.width_px // step + 3, canvas.height_px // step + 3
    right = ((np.arange(columns, dtype=np.float32) - 0.5) * step - 0.5 - face.centre_x) / face.size_px
    down = ((np.arange(rows, dtype=np.float32)[:, None] - 0.5) * step - 0.5 - face.centre_y) / face.size_px
    cos, sin = math.cos(math.radians(face.roll_deg)), math.sin(math.radians(face.roll_deg))
    inside = slice(step, step + canvas.height_px), slice(step, step + canvas.width_px)
    return [
        cv2.resize(field.astype(np.float32), None, fx=step, fy=step)[inside]
        for field in formula(cos * right + sin * down, cos * down - sin * right)
    ]
