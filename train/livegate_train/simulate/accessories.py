"""What people wear that looks like paper: a cord is like a cut edge, and a shining lens like an eye hole."""

import cv2
import numpy as np

from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Colour, Dice
from livegate_train.simulate.material import Picture
from livegate_train.simulate.paint import EYES, Field, blur, face_brightness, flat, over, rounded, shade

# OpenCV draws at fractions of a pixel with this many bits.
_SHIFT = 3


def dress(person: Picture, dice: Dice) -> Picture:
    for chance, put_on in ((0.15, _cords), (0.16, _glasses), (0.1, _hard_shadow)):
        if dice.chance(chance):
            person = Picture(put_on(person, dice), person.face, person.matte)
    return person


def stencil(person: Picture, lines: list[Field], width: float = 0) -> Pixels:
    """Lines through points given in faces from the centre; with no `width`, the areas that they enclose."""
    face, alpha = person.face, np.zeros(person.image_bgr.shape[:2], np.uint8)
    points = [(((face.centre_x, face.centre_y) + face.size_px * line) * 2**_SHIFT).astype(np.int32) for line in lines]
    if width:
        return cv2.polylines(alpha, points, False, 255, max(1, round(width * face.size_px)), cv2.LINE_AA, _SHIFT)
    return cv2.fillPoly(alpha, points, 255, cv2.LINE_AA, _SHIFT)


def _paint(below_bgr: Pixels, alpha: Pixels, colour_bgr: Colour, opacity: float, dice: Dice) -> Pixels:
    height, width = alpha.shape
    paint_bgr = shade(flat((width, height), colour_bgr), 1 + 0.15 * dice.waves(width, height, 12))
    return over(paint_bgr, cv2.convertScaleAbs(blur(alpha, 0.6), alpha=opacity), below_bgr)


def white_beside(person: Picture, dice: Dice) -> Colour:
    """White, in the light that falls on this face."""
    level = min(face_brightness(person.image_bgr, person.face) * dice.uniform(1.3, 2.6), 245)
    return dice.grey(level, level)


def _cords(person: Picture, dice: Dice) -> Pixels:
    """Earphones, or the strings of a hood."""
    down, meeting_x, cords = np.linspace(0, 1, 24), dice.gauss(0, 0.2), []
    for side in dice.choice(((-1, 1), (-1, 1), (-1,), (1,))):
        ear_x, length = side * dice.uniform(0.38, 0.52), dice.uniform(1, 2.2)
        x = ear_x + (meeting_x - ear_x) * down ** dice.uniform(0.9, 2.2) + dice.gauss(0, 0.03) * np.sin(9 * down)
        cords.append(np.column_stack([x, dice.uniform(-0.1, 0.1) + length * down]))
    colour_bgr = white_beside(person, dice) if dice.chance(0.7) else dice.grey(5, 50)
    return _paint(person.image_bgr, stencil(person, cords, dice.uniform(0.008, 0.025)), colour_bgr, 0.85, dice)


def _glasses(person: Picture, dice: Dice) -> Pixels:
    """Frames, and the reflection of a screen or a window in both lenses."""
    radii, roundness = (dice.uniform(0.14, 0.18), dice.uniform(0.08, 0.14)), dice.uniform(0.45, 1)
    lenses = [rounded(eye, radii, roundness) for eye in EYES]
    image_bgr, glass = person.image_bgr, stencil(person, lenses)
    if dice.chance(0.75):
        right, down = dice.gauss(0, 0.04), dice.gauss(0, 0.03)
        glint = dice.between(0.04, 0.16), dice.between(0.02, 0.09)
        glints = stencil(person, [rounded((x + right, y + down), glint, 0.4) for x, y in EYES])
        colour_bgr = dice.choice(((255, 130, 70), (255, 110, 150), (150, 230, 130), dice.grey(200, 255)))
        image_bgr = _paint(image_bgr, np.minimum(blur(glints, 1), glass), colour_bgr, dice.uniform(0.25, 0.95), dice)
    struts = [
        np.array([(x0, EYES[0][1] - 0.02), (x1, EYES[0][1] - 0.03)])
        for x0, x1 in ((-0.04, 0.04), (0.36, 0.46), (-0.36, -0.46))
    ]
    colour_bgr = dice.grey(5, 60) if dice.chance(0.65) else white_beside(person, dice)
    frame = stencil(person, lenses + struts, dice.between(0.008, 0.035))
    return _paint(image_bgr, frame, colour_bgr, dice.uniform(0.4, 0.95), dice)


def _hard_shadow(person: Picture, dice: Dice) -> Pixels:
    """Of a cap's peak, or of the chin under a lamp."""
    if dice.chance(0.5):
        shadow = stencil(person, [rounded((dice.gauss(0, 0.1), -0.7), (0.7, dice.uniform(0.25, 0.65)), 0.8)])
    else:
        neck = stencil(person, [rounded((dice.gauss(0, 0.1), dice.uniform(0.35, 0.55)), (0.45, 0.4), 1)])
        shadow = cv2.subtract(neck, stencil(person, [rounded((0, 0), (0.46, 0.52), 1)]))
    shadow = blur(shadow, person.face.size_px * dice.between(0.015, 0.06))
    if person.matte is not None:
        shadow = np.minimum(shadow, person.matte)
    return shade(person.image_bgr, 1 - shadow * np.float32(dice.uniform(0.2, 0.55) / 255))
