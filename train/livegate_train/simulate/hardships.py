"""Bad light and bad links. They befall live people and attacks alike, so that none is a clue."""

import math

import cv2
import numpy as np

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate.camera import compress
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.paint import Canvas, Field, light_tint, over, regrade, shade, smooth_fields, veil


def _flare(image_bgr: Pixels, canvas: Canvas, dice: Dice) -> Pixels:
    lamp_x, lamp_y, reach = dice.gauss(0, 1.2), dice.gauss(-0.7, 0.7), dice.between(0.4, 1.6)
    (glow,) = smooth_fields(canvas, lambda x, y: (1 / (1 + ((x - lamp_x) ** 2 + (y - lamp_y) ** 2) / reach**2),))
    return veil(image_bgr, glow * dice.uniform(0.3, 0.9), dice.grey(215, 255))


def _backlight(image_bgr: Pixels, canvas: Canvas, dice: Dice) -> Pixels:
    """A dim figure before a blown-out room, whose light bleeds round it."""
    head, shoulders, sharpness = dice.uniform(0.55, 0.8), dice.uniform(1.2, 1.8), dice.between(3, 12)

    def figure(x: Field, y: Field) -> tuple[Field, ...]:
        outside = np.minimum(np.hypot(x / head, (y + 0.15) / (1.35 * head)), np.hypot(x / shoulders, (y - 3) / 2.4))
        return (127.5 * (1 + np.tanh(sharpness * (1 - outside))),)

    dim_bgr = regrade(image_bgr, gain=dice.uniform(0.4, 0.95), black=dice.uniform(0, 0.12))
    blown_bgr = regrade(image_bgr, gain=dice.uniform(1.2, 2.6), black=dice.uniform(0.05, 0.5))
    return over(dim_bgr, smooth_fields(canvas, figure)[0].astype(np.uint8), blown_bgr)


def _overexposure(image_bgr: Pixels, _: Canvas, dice: Dice) -> Pixels:
    return regrade(image_bgr, gain=dice.uniform(1.2, 1.9))


def _crushed_shadows(image_bgr: Pixels, canvas: Canvas, dice: Dice) -> Pixels:
    angle, edge = dice.uniform(0, math.tau), dice.between(1, 8)
    (side,) = smooth_fields(canvas, lambda x, y: (np.tanh(edge * (x * math.cos(angle) + y * math.sin(angle))),))
    lit_bgr = shade(image_bgr, np.exp(dice.uniform(0, 0.5) * side))
    return regrade(lit_bgr, gamma=dice.uniform(1, 1.5), s_curve=dice.uniform(0.2, 1), black=dice.uniform(-0.15, 0))


def _flicker(image_bgr: Pixels, canvas: Canvas, dice: Dice) -> Pixels:
    """A rolling shutter under a pulsing lamp. The bands cross the whole picture, where a screen's end at its edge."""
    phase = np.linspace(0, math.tau * dice.between(1.5, 8), canvas.height_px) + dice.uniform(0, math.tau)
    bands = 1 - dice.uniform(0.08, 0.4) * np.abs(np.sin(phase / 2)) ** dice.uniform(1, 3)
    return shade(image_bgr, np.repeat(bands[:, None], canvas.width_px, 1))


def _colour_cast(image_bgr: Pixels, _: Canvas, dice: Dice) -> Pixels:
    return regrade(image_bgr, tint_bgr=light_tint(dice, 0.18))


def _starved_stream(image_bgr: Pixels, canvas: Canvas, dice: Dice) -> Pixels:
    """Compressed at a camera's size, which is larger than the canvas."""
    zoom = dice.uniform(1, 2.2)
    compressed_bgr = compress(cv2.resize(image_bgr, None, fx=zoom, fy=zoom), round(dice.between(7, 30)))
    return cv2.resize(compressed_bgr, canvas.size, interpolation=cv2.INTER_AREA)


_WEIGHTS = {
    _flare: 1,
    _backlight: 1.5,
    _overexposure: 1.5,
    _crushed_shadows: 1.5,
    _flicker: 1.2,
    _colour_cast: 0.8,
    _starved_stream: 1.5,
}


def afflict(image_bgr: Pixels, face: Face, dice: Dice) -> Pixels:
    return dice.weighted(_WEIGHTS)(image_bgr, Canvas.of(image_bgr, face), dice)
