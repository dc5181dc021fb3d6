"""A sheet as the camera sees it: tilted, bent, catching the light, and held."""

import math

import cv2
import numpy as np

from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.material import Material
from livegate_train.simulate.paint import Canvas, Field, blur, over, shade, smooth_fields, veil
from livegate_train.simulate.sheets import Sheet
from livegate_train.simulate.staging import Hands


def tilt(sheet: Sheet, canvas: Canvas, dice: Dice, *, bend: float) -> Sheet:
    """The sheet on the canvas, in perspective. `bend` is 0 for glass and about 1 for loose paper."""
    lean_x, lean_y = dice.gauss(0, 0.05), dice.gauss(0, 0.06)
    squeeze, shear = math.exp(dice.gauss(0, 0.07)), dice.gauss(0, 0.05)
    sag, flare, roll, curl = (bend * dice.gauss(0, spread) for spread in (0.09, 0.08, 0.05, 0.04))

    def sheet_px(x: Field, y: Field) -> tuple[Field, ...]:
        depth = np.maximum(1 + lean_x * x + lean_y * y, 0.3)
        x, y = (x * squeeze + shear * y) / depth, y / squeeze / depth
        x_squared, y_squared = np.minimum(x * x, 2.5), np.minimum(y * y, 2.5)
        x, y = x * (1 + abs(roll) * x_squared) + curl * y_squared, y + (sag + flare * y) * x_squared
        return sheet.face.centre_x + x * sheet.face.size_px, sheet.face.centre_y + y * sheet.face.size_px

    map_x, map_y = smooth_fields(canvas, sheet_px)
    image_bgr = cv2.remap(sheet.image_bgr, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return Sheet(image_bgr, cv2.remap(sheet.alpha, map_x, map_y, cv2.INTER_LINEAR), canvas.face)


def _gleam(canvas: Canvas, dice: Dice) -> Field:
    """A lamp's reflection, from a spot to a long streak, between 0 and 1."""
    centre_x, centre_y, angle = dice.gauss(0, 0.7), dice.gauss(-0.2, 0.8), dice.uniform(0, math.pi)
    narrow, edge = dice.between(0.05, 0.7), dice.choice((0.6, 1, 3))
    long = narrow * dice.between(1, 12)

    def gleam(x: Field, y: Field) -> tuple[Field, ...]:
        x, y = x - centre_x, y - centre_y
        along, across = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
        return (np.exp(-np.minimum(((along / long) ** 2 + (across / narrow) ** 2) ** edge, 30)),)

    return smooth_fields(canvas, gleam)[0]


def light_glass(image_bgr: Pixels, canvas: Canvas, reflected_bgr: Pixels, dice: Dice, strength: float) -> Pixels:
    """Fall-off with the viewing angle, moiré, the room's reflection and glare."""
    image_bgr = shade(image_bgr, 1 + dice.uniform(0.02, 0.16) * dice.waves(*canvas.size, 2))
    if dice.chance(0.25 * strength):
        angle, period = dice.uniform(0, math.pi), dice.between(0.04, 0.4)
        bow, depth = dice.gauss(0, 0.15), dice.uniform(0.015, 0.07)
        (phase,) = smooth_fields(
            canvas, lambda x, y: ((x * math.cos(angle) + y * math.sin(angle) + bow * (x * x + y * y)) * 6.28 / period,)
        )
        shift = dice.choice((0, 2.1))
        image_bgr = shade(image_bgr, cv2.merge([1 + depth * np.sin(phase + channel * shift) for channel in range(3)]))
    if dice.chance(0.6 * strength):
        share = dice.uniform(0.04, 0.28)
        image_bgr = cv2.addWeighted(image_bgr, 1 - share / 2, blur(reflected_bgr, dice.between(0.8, 6)), share, 0)
    for _ in range(dice.choice((1, 1, 2, 3)) if dice.chance(0.5 * strength) else 0):
        image_bgr = veil(image_bgr, _gleam(canvas, dice) * dice.uniform(0.15, 0.9), dice.grey(220, 255))
    return image_bgr


def light_paper(image_bgr: Pixels, canvas: Canvas, dice: Dice) -> Pixels:
    """Shading over the bends and folds, and the sheen of glossy paper."""
    gain = 1 + dice.uniform(0.02, 0.15) * dice.waves(*canvas.size, dice.choice((2, 3, 4)))
    if dice.chance(0.12):
        at, depth, upright = dice.gauss(0, 0.4), dice.gauss(0, 0.1), dice.chance(0.5)
        gain += smooth_fields(
            canvas, lambda x, y: (depth * np.sign(gap := (x if upright else y) - at) / (1 + abs(gap)),)
        )[0]
    image_bgr = shade(image_bgr, gain)
    if dice.chance(0.35):
        image_bgr = veil(image_bgr, _gleam(canvas, dice) * dice.uniform(0.1, 0.7), dice.grey(200, 255))
    return image_bgr


def cast_shadow(behind_bgr: Pixels, alpha: Pixels, gap_px: float, dice: Dice) -> Pixels:
    offset_px = round(gap_px * dice.uniform(0, 1.6)), round(gap_px * dice.uniform(-1.2, 1.2))
    shadow = np.roll(blur(alpha, gap_px), offset_px, (0, 1))
    return shade(behind_bgr, 1 - shadow * np.float32(dice.uniform(0.15, 0.5) / 255))


def hold_up(material: Material, sheet: Sheet, behind_bgr: Pixels, dice: Dice, *, hand_chance: float) -> Pixels:
    """The sheet in front of the background, with fingers over its edges or a palm behind it."""
    if dice.chance(0.3):
        behind_bgr = cast_shadow(behind_bgr, sheet.alpha, dice.uniform(2, 8), dice)
    if not (material.hands and dice.chance(hand_chance)):
        return over(sheet.image_bgr, sheet.alpha, behind_bgr)

    face = sheet.face
    hands = Hands(material, dice, max(np.mean(cv2.mean(behind_bgr)[:3]).item(), 25) * dice.uniform(0.5, 1.3))
    sheet_width_px = max(float(np.count_nonzero(sheet.alpha[int(face.centre_y)])), face.size_px)
    palm_px = min(sheet_width_px * dice.between(0.3, 0.95), 2 * face.size_px)
    grips = dice.choice(((-1, 1), (-1, 1), (-1,), (1,), (0,)))
    drop, overlap, arm_deg = dice.uniform(-0.5, 0.8), dice.uniform(0.05, 0.35), dice.uniform(15, 95)
    in_front = []
    for side in grips:
        towards = (side, drop + dice.gauss(0, 0.15)) if side else (dice.gauss(0, 0.4), 1)
        edge = _find_edge(sheet, towards)
        angle = side * arm_deg + dice.gauss(0, 12)
        inwards = -np.array([math.sin(math.radians(angle)), math.cos(math.radians(angle))])
        if dice.chance(0.6):
            tip = edge + inwards * palm_px * dice.uniform(0.3, 1.1)
            behind_bgr = hands.draw(behind_bgr, tuple(tip), angle, palm_px, side or 1)
            if dice.chance(0.5):
                continue
        tip = edge + inwards * min(palm_px * overlap, 0.35 * face.size_px)
        in_front.append((tuple(tip), angle, palm_px, side or 1))
    image_bgr = over(sheet.image_bgr, sheet.alpha, behind_bgr)
    for pose in in_front:
        image_bgr = hands.draw(image_bgr, *pose)
    return image_bgr


def _find_edge(sheet: Sheet, towards: tuple[float, float]) -> Field:
    """Where a line from the face leaves the sheet; beyond the canvas if the sheet fills it that way."""
    face, (height, width) = sheet.face, sheet.alpha.shape
    steps = np.arange(0.45, 3, 0.03)[:, None] * face.size_px / math.hypot(*towards)
    points = (face.centre_x, face.centre_y) + steps * towards
    columns, rows = points.astype(np.intp).clip(0, (width - 1, height - 1)).T
    off_sheet = np.flatnonzero(sheet.alpha[rows, columns] < 128)
    return points[off_sheet[0] if len(off_sheet) else -1]
