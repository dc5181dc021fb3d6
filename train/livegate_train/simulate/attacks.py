"""Whole attacks: a picture, on a sheet, in a room, in someone's hands."""

from dataclasses import replace

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate import sheets
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.holding import hold_up, light_glass, light_paper, tilt
from livegate_train.simulate.material import Material, Picture
from livegate_train.simulate.paint import Canvas, blur, face_brightness, light_tint, regrade
from livegate_train.simulate.staging import bystander, draw_person, in_front, place, room, wall


def _shown_picture(
    material: Material, canvas: Canvas, dice: Dice, portrait_chance: float, plain_chance: float
) -> Picture:
    """The same people as are shown live, so that who it is tells nothing."""
    person = place(draw_person(material, dice, portrait_chance), canvas, dice)
    if dice.chance(plain_chance):
        return replace(person, image_bgr=in_front(person, wall(canvas, dice)))
    if dice.chance(0.3):
        return replace(person, image_bgr=in_front(person, room(material, canvas, dice)))
    return person


def _behind(material: Material, canvas: Canvas, dice: Dice, *, worn_chance: float) -> Pixels:
    """The attacker wearing the sheet, holding it before the chest or beside the head, or out of view."""
    face = canvas.face
    if dice.chance(worn_chance):
        right, down, size = dice.gauss(0, 0.05), dice.gauss(0.04, 0.07), dice.uniform(0.8, 1.08)
    elif dice.chance(0.3):
        size = dice.between(0.8, 1.7)
        right, down = dice.gauss(0, 0.5), -size * dice.uniform(0.6, 1.5)
    elif dice.chance(0.35):
        right, down, size = dice.sign() * dice.uniform(1.1, 2.4), dice.gauss(0, 0.5), dice.uniform(0.6, 1.1)
    else:
        return room(material, canvas, dice)
    holder = Face(face.centre_x + right * face.size_px, face.centre_y + down * face.size_px, size * face.size_px)
    return bystander(material, canvas, holder, dice)


def _is_close(canvas: Canvas) -> bool:
    """Whether the face is so near that a sheet's edges are often out of view."""
    return canvas.face.size_px > 0.42 * min(canvas.size)


def _filling_picture(canvas: Canvas) -> Canvas:
    """A picture so large that its edges are out of view."""
    side_px = round(1.5 * max(canvas.size))
    return Canvas(side_px, side_px, Face(side_px / 2, side_px / 2, canvas.face.size_px))


def replay_attack(material: Material, canvas: Canvas, dice: Dice) -> Picture:
    """Its matte is the screen's."""
    face_px, edgeless = canvas.face.size_px, dice.chance(0.4 if _is_close(canvas) else 0.16)
    if edgeless:
        # With no edge in view only the look of the screen is left, so it is never faint.
        strength, picture_canvas = dice.uniform(0.55, 1.2), _filling_picture(canvas)
    else:
        strength, picture_canvas = dice.uniform(0.15, 1), sheets.picture_canvas(face_px, dice, widest=2.5)
    # Such a screen with a webcam's picture on it would be the same image as a live one, and teach nothing.
    portrait_chance = 0.75 if edgeless else 0.55
    picture = _shown_picture(material, picture_canvas, dice, portrait_chance, plain_chance=0.12)
    sheet = tilt(sheets.screen(picture, dice, strength), canvas, dice, bend=0)
    lit_bgr = light_glass(sheet.image_bgr, canvas, room(material, canvas, dice), dice, strength + 0.5 * edgeless)
    if dice.chance(0.6 if edgeless else 0.25):
        # A phone that fills the view is nearer than a fixed lens can focus.
        lit_bgr = blur(lit_bgr, canvas.width_px * dice.between(0.003, 0.008))
    behind_bgr = blur(_behind(material, canvas, dice, worn_chance=0.15), dice.between(0.3, 1.6))
    behind_bgr = regrade(
        behind_bgr, gain=dice.choice((dice.between(0.15, 1), 1, 1.2, 1.5)), tint_bgr=light_tint(dice, 0.05)
    )
    held_bgr = hold_up(material, replace(sheet, image_bgr=lit_bgr), behind_bgr, dice, hand_chance=0.65)
    return Picture(held_bgr, canvas.face, sheet.alpha)


def print_attack(material: Material, canvas: Canvas, dice: Dice) -> Picture:
    """Its matte is the paper's."""
    face_px, cut = canvas.face.size_px, dice.chance(0.33)
    if cut:
        side_px = round(3.2 * face_px)
        picture_canvas = Canvas(side_px, side_px, Face(side_px / 2, side_px / 2, face_px))
    elif dice.chance(0.2 if _is_close(canvas) else 0.03):
        picture_canvas = _filling_picture(canvas)
    else:
        picture_canvas = sheets.picture_canvas(face_px, dice, widest=dice.choice((1.1, 1.8)))
    picture = _shown_picture(material, picture_canvas, dice, portrait_chance=0.55, plain_chance=0.35)
    sheet = (sheets.cut_out if cut else sheets.paper_print)(picture, dice)
    sheet = tilt(sheet, canvas, dice, bend=dice.choice((0.2, 0.6, 1.4)))
    behind_bgr = blur(_behind(material, canvas, dice, worn_chance=0.7 if cut else 0.35), dice.between(0.3, 1.2))
    # Paper has no light of its own, so it is about as bright as what is behind it.
    gain = (face_brightness(behind_bgr, canvas.face) / face_brightness(sheet.image_bgr, canvas.face)) ** 0.35
    lit_bgr = light_paper(regrade(sheet.image_bgr, gain=gain * dice.between(0.8, 1.2)), canvas, dice)
    held_bgr = hold_up(material, replace(sheet, image_bgr=lit_bgr), behind_bgr, dice, hand_chance=0.6 if cut else 0.8)
    return Picture(held_bgr, canvas.face, sheet.alpha)
