"""Paper masks that fit: the wearer keeps real hair, shoulders and surroundings, so only the paper gives it away."""

from dataclasses import replace

import cv2
import numpy as np

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate import sheets
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.holding import cast_shadow, hold_up, light_paper, tilt
from livegate_train.simulate.material import Material, Picture
from livegate_train.simulate.paint import EYES, Canvas, Field, face_colour, regrade, rounded, shade, smooth_fields
from livegate_train.simulate.staging import draw_person, in_front, place, wall


def wear_mask(material: Material, wearer: Picture, dice: Dice) -> Pixels:
    face, (height, width) = wearer.face, wearer.image_bgr.shape[:2]
    x, y = (centre + dice.gauss(0, 0.03) * face.size_px for centre in (face.centre_x, face.centre_y))
    worn = Face(x, min(y, height - 1), face.size_px * dice.uniform(0.92, 1.25), roll_deg=face.roll_deg / 2)
    canvas = Canvas(width, height, worn)
    sheet = tilt(_mask(material, wearer, worn.size_px, dice), canvas, dice, bend=dice.choice((0.1, 0.4, 0.9)))
    # The same light falls on both, and a careful attacker matches the skin.
    match_bgr = (face_colour(wearer.image_bgr, face) / face_colour(sheet.image_bgr, worn)) ** dice.uniform(0.35, 1)
    image_bgr = regrade(sheet.image_bgr, gain=dice.between(0.85, 1.25), tint_bgr=tuple(match_bgr))
    if dice.chance(0.4):
        # Wrapped round the face, it darkens towards the sides as a head does.
        lit_x, fall = dice.gauss(0, 0.2), dice.uniform(0.2, 1)
        image_bgr = shade(image_bgr, smooth_fields(canvas, lambda x, _: (1 / (1 + fall * (x - lit_x) ** 2),))[0])
    behind_bgr = wearer.image_bgr
    if dice.chance(0.6):
        behind_bgr = cast_shadow(behind_bgr, sheet.alpha, worn.size_px * dice.between(0.015, 0.07), dice)
    lit = replace(sheet, image_bgr=light_paper(image_bgr, canvas, dice))
    return hold_up(material, lit, behind_bgr, dice, hand_chance=0.4)


def _mask(material: Material, wearer: Picture, face_px: float, dice: Dice) -> sheets.Sheet:
    side_px = round(3 * face_px)
    canvas = Canvas(side_px, side_px, Face(side_px / 2, side_px / 2, face_px))
    # At times the wearer's own face, so that a mismatch of two people is not all there is to learn.
    shown = place(wearer if dice.chance(0.15) else draw_person(material, dice, portrait_chance=0.5), canvas, dice)
    if dice.chance(0.5):
        shown = replace(shown, image_bgr=in_front(shown, wall(canvas, dice)))
    style = dice.choices(("face", "half", "head", "trimmed"), (4, 1.4, 4, 1.6))[0]
    if style == "head":
        sheet = sheets.cut_out(shown, dice)
    else:
        outline = _trimmed_outline(dice) if style == "trimmed" else _face_outline(dice)
        sheet = sheets.cut_along(shown.image_bgr, shown.face, side_px / 2 + face_px * outline, dice)
    if style == "half":
        eyes_row = round(side_px / 2 + EYES[0][1] * face_px)
        upper = slice(eyes_row + round(dice.uniform(0.1, 0.16) * face_px))
        lower = slice(eyes_row + round(dice.uniform(0.3, 0.45) * face_px), side_px)
        sheet.alpha[dice.choice((upper, lower))] = 0
    elif dice.chance(0.3):
        nose, mouth = ((0, 0), (dice.uniform(0.08, 0.13), dice.uniform(0.08, 0.13))), ((0, 0.25), (0.17, 0.07))
        for at, radii in dice.choice(((nose,), (nose,), (mouth,), (nose, mouth))):
            sheets.cut_hole(sheet, at, radii, dice)
    # A good printer changes little.
    faithful = dice.uniform(0, 0.8)
    return replace(sheet, image_bgr=cv2.addWeighted(shown.image_bgr, faithful, sheet.image_bgr, 1 - faithful, 0))


def _face_outline(dice: Dice) -> Field:
    """Between an egg and a rounded box, in faces from the centre."""
    half_width, above, below = dice.uniform(0.41, 0.58), dice.uniform(0.5, 0.9), dice.uniform(0.48, 0.62)
    x, y = rounded((0, 0), (1, 1), dice.uniform(0.7, 1.05)).T
    x *= 1 - dice.uniform(0, 0.25) * np.maximum(y, 0)
    return np.column_stack([half_width * x, (below - above + (below + above) * y) / 2])


def _trimmed_outline(dice: Dice) -> Field:
    """A photo cut straight, close round the head."""
    left, right = (dice.uniform(0.45, 0.8) for _ in range(2))
    above, below = dice.uniform(0.55, 1.2), dice.uniform(0.5, 1.1)
    return np.array([(-left, -above), (right, -above), (right, below), (-left, below)])
