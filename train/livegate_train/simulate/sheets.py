"""The flat things that an attacker holds up: screens, prints and paper cut-outs, seen head-on."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Colour, Dice
from livegate_train.simulate.material import Picture
from livegate_train.simulate.paint import (
    EYES,
    Canvas,
    Field,
    blur,
    face_brightness,
    flat,
    light_tint,
    over,
    regrade,
    shade,
)

_LETTERS = "abcdefghijklmnopqrstuvwxyzaeiouABCDEFGHKMNPRST0123456789     "
# In faces from the centre: half the width, the reach above and the reach below.
_CUT_SHAPES = {"face": (0.5, 0.7, 0.54), "head": (0.72, 1.2, 0.58), "neck": (0.75, 1.25, 0.9), "bust": (1.5, 1.3, 1.1)}


@dataclass(frozen=True)
class Sheet:
    image_bgr: Pixels
    alpha: Pixels
    face: Face


def picture_canvas(face_px: float, dice: Dice, *, widest: float) -> Canvas:
    """The picture on a sheet, from a passport photo up to `widest` faces either side of the face."""
    half = dice.between(0.62, widest)
    left, right = (max(0.55, half * math.exp(dice.gauss(0, 0.18))) for _ in range(2))
    above, below = dice.between(0.72, 0.55 + 0.75 * half), dice.between(0.65, 0.6 + 1.0 * half)
    face = Face(left * face_px, above * face_px, face_px, roll_deg=dice.gauss(0, 4))
    return Canvas(round((left + right) * face_px), round((above + below) * face_px), face)


def _opaque(picture_bgr: Pixels, face: Face) -> Sheet:
    return Sheet(picture_bgr, np.full(picture_bgr.shape[:2], 255, np.uint8), face)


def _surround(sheet: Sheet, colour_bgr: Colour, widths: tuple[float, float, float, float], radius: float = 0) -> Sheet:
    """Add a border, with rounded corners. Top, bottom, left, right and the radius are in faces."""
    face = sheet.face
    top, bottom, left, right = (round(width * face.size_px) for width in widths)
    inner_bgr = over(sheet.image_bgr, sheet.alpha, flat(sheet.alpha.shape[::-1], colour_bgr))
    image_bgr = cv2.copyMakeBorder(inner_bgr, top, bottom, left, right, cv2.BORDER_CONSTANT, value=colour_bgr)
    alpha = np.full(image_bgr.shape[:2], 255, np.uint8)
    if radius_px := min(round(radius * face.size_px), min(alpha.shape) // 3):
        corner = cv2.circle(np.zeros((radius_px,) * 2, np.uint8), (radius_px,) * 2, radius_px, 255, -1, cv2.LINE_AA)
        for turned in (alpha, alpha[::-1], alpha[:, ::-1], alpha[::-1, ::-1]):
            turned[:radius_px, :radius_px] = corner
    return Sheet(image_bgr, alpha, Face(face.centre_x + left, face.centre_y + top, face.size_px))


def _scribble(image_bgr: Pixels, top_px: float, height_px: float, dice: Dice) -> None:
    """A row of an app's icons, or a line of text."""
    width_px = image_bgr.shape[1]
    dark = image_bgr[min(max(round(top_px), 0), len(image_bgr) - 1)].mean() < 128
    ink_bgr = dice.colour() if dice.chance(0.2) else dice.grey(190, 250) if dark else dice.grey(10, 90)
    if dice.chance(0.35):
        for x in np.linspace(0.12, 0.88, dice.randint(2, 5)) * width_px:
            centre = round(x), round(top_px + height_px / 2)
            cv2.circle(image_bgr, centre, round(height_px * 0.4), ink_bgr, dice.choice((1, 1, -1)), cv2.LINE_AA)
    else:
        text = "".join(dice.choices(_LETTERS, k=dice.randint(5, 30)))
        origin = round(dice.uniform(0.02, 0.4) * width_px), round(top_px + height_px)
        cv2.putText(image_bgr, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height_px / 26, ink_bgr, 1, cv2.LINE_AA)


def _label_margins(sheet: Sheet, above: float, below: float, dice: Dice) -> None:
    face_px, height_px = sheet.face.size_px, len(sheet.alpha)
    for start_px, length in ((0, above), (height_px - below * face_px, below)):
        for _ in range(dice.randint(0, 3) if length > 0.15 else 0):
            top_px = start_px + dice.uniform(0, length - 0.15) * face_px
            _scribble(sheet.image_bgr, top_px, dice.uniform(0.06, 0.15) * face_px, dice)


def as_filmed_from_screen(picture: Picture, dice: Dice, strength: float) -> Pixels:
    """A lit screen is cooler, harder and more saturated than the room, and clips. `strength` runs from 0 to 1."""
    image_bgr = regrade(
        picture.image_bgr,
        gain=(dice.uniform(120, 225) / face_brightness(picture.image_bgr, picture.face)) ** strength,
        tint_bgr=light_tint(dice, 0.03 + 0.07 * strength, 0.09 * strength),
        saturation=dice.between(0.7, 1.9) ** strength,
        gamma=dice.between(0.8, 1.7) ** strength,
        s_curve=dice.uniform(0, 1) * strength,
        black=dice.uniform(0, 0.18) * strength,
    )
    bloom_bgr = blur(image_bgr, picture.face.size_px * dice.uniform(0.03, 0.12))
    share = dice.uniform(0, 0.4) * strength
    return cv2.addWeighted(image_bgr, 1 - share, cv2.max(image_bgr, bloom_bgr), share, 0)


def screen(picture: Picture, dice: Dice, strength: float) -> Sheet:
    """A phone, tablet or monitor that shows the picture, in an app or full screen."""
    sheet = _opaque(as_filmed_from_screen(picture, dice, strength), picture.face)
    height, width = (length / picture.face.size_px for length in sheet.alpha.shape)
    upright = dice.chance(0.7 if width < 2.8 else 0.3)
    spare_height = max(0, width * dice.uniform(1.4, 2.2) - height) if upright else 0
    spare_width = 0 if upright else max(0, height * dice.uniform(1.3, 2.1) - width)
    if dice.chance(0.3):
        spare_height = spare_width = 0
    above = min(spare_height * dice.uniform(0.2, 0.6), 1.8)
    below, beside = min(spare_height - above, 1.8), min(spare_width / 2, 1.5)
    page_bgr = dice.choices((dice.grey(4, 45), dice.grey(190, 255), dice.colour(20, 200)), (6, 3, 1))[0]
    rounding = dice.choice((0, 0.06, 0.1)) * min(width, height)
    sheet = _surround(sheet, page_bgr, (above, below, beside, beside), rounding)
    overlay = 0.35 * dice.chance(0.3)
    _label_margins(sheet, max(above, overlay), max(below, overlay), dice)

    bezel_bgr = dice.grey(3, 40) if dice.chance(0.93) else dice.grey(150, 240)
    if upright and dice.chance(0.5):
        notch = sheet.alpha.shape[1] // 2, round(dice.uniform(0, 0.1) * sheet.face.size_px)
        axes = round(dice.between(0.03, 0.3) * sheet.face.size_px), round(0.045 * sheet.face.size_px)
        cv2.ellipse(sheet.image_bgr, notch, axes, 0, 0, 360, bezel_bgr, -1, cv2.LINE_AA)
    bezel = min(width, height) * dice.between(0.012, 0.08)
    ends = bezel * dice.choice((1, 1, 1.5, 3))
    widths = (ends, ends, bezel, bezel) if upright else (bezel, bezel, ends, ends)
    rounding += bezel
    sheet = _surround(sheet, bezel_bgr, widths, rounding)
    if dice.chance(0.5):
        rim = dice.uniform(0.015, 0.06)
        case_bgr = dice.grey(40, 200) if dice.chance(0.7) else dice.colour(20, 180)
        sheet = _surround(sheet, case_bgr, (rim, rim, rim, rim), rounding + rim)
    return sheet


def _ink(image_bgr: Pixels, dice: Dice) -> Pixels:
    """Ink has no true black and fewer colours, and an office printer leaves bands."""
    image_bgr = regrade(
        blur(image_bgr, dice.between(0.3, 1.0)),
        tint_bgr=light_tint(dice, 0.05),
        saturation=0 if dice.chance(0.06) else dice.uniform(0.55, 1.3),
        gamma=dice.between(0.7, 1.4),
        s_curve=dice.uniform(-0.2, 0.6),
        black=dice.triangular(0, 0.25, 0.05),
        white=dice.uniform(0.82, 1),
    )
    if dice.chance(0.2):
        bands = 1 + dice.uniform(0.01, 0.035) * dice.normals(len(image_bgr) // 2, 1)
        image_bgr = shade(image_bgr, cv2.resize(bands, image_bgr.shape[1::-1]))
    return image_bgr


def cut_hole(sheet: Sheet, at: tuple[float, float], radii: tuple[float, float], dice: Dice) -> None:
    """`at` and `radii` are in faces."""
    face = sheet.face
    centre = round(face.centre_x + at[0] * face.size_px), round(face.centre_y + at[1] * face.size_px)
    axes = [round(radius * face.size_px) for radius in radii]
    cv2.ellipse(sheet.alpha, centre, axes, dice.gauss(0, 8), 0, 360, 0, -1, cv2.LINE_AA)


def _cut_eye_holes(sheet: Sheet, dice: Dice) -> None:
    radii = dice.uniform(0.08, 0.13), dice.uniform(0.04, 0.07)
    for eye in EYES:
        cut_hole(sheet, eye, radii, dice)


def paper_print(picture: Picture, dice: Dice) -> Sheet:
    """A photo or a page, with a white margin or none, or a card with writing on it."""
    sheet = _opaque(picture.image_bgr, picture.face)
    paper_bgr = dice.grey(225, 250)
    style = dice.choices(("borderless", "margin", "page", "card"), (5, 2.5, 2, 0.7))[0]
    if style == "margin":
        margin = dice.between(0.03, 0.25)
        sheet = _surround(sheet, paper_bgr, (margin, margin * dice.choice((1, 1, 3)), margin, margin))
    elif style != "borderless":
        above, below, left, right = (dice.between(0.05, 1.1) for _ in range(4))
        card = style == "card"
        sheet = _surround(sheet, dice.colour(150, 250) if card else paper_bgr, (above, below, left, right), 0.15 * card)
        if card or dice.chance(0.2):
            _label_margins(sheet, above, below, dice)
    sheet = Sheet(_ink(sheet.image_bgr, dice), sheet.alpha, sheet.face)
    if dice.chance(0.08):
        _cut_eye_holes(sheet, dice)
    return sheet


def cut_out(picture: Picture, dice: Dice) -> Sheet:
    """A printed face, head or bust, cut out with scissors."""
    face, alpha = picture.face, np.zeros(picture.image_bgr.shape[:2], np.uint8)
    shape = "face" if picture.matte is None else dice.choice(("face", "head", "head", "neck", "bust"))
    half_width, above, below = _CUT_SHAPES[shape]
    centre = round(face.centre_x), round(face.centre_y + (below - above) / 2 * face.size_px)
    axes = [round(face.size_px * half * dice.uniform(0.92, 1.12)) for half in (half_width, (above + below) / 2)]
    cv2.ellipse(alpha, centre, axes, 0, 0, 360, 255, -1)
    image_bgr = picture.image_bgr
    if picture.matte is not None and shape != "face":
        spare_px = 1 + 2 * round(face.size_px * dice.choice((0, 0, 0.02, 0.05, 0.1)))
        alpha = np.minimum(alpha, cv2.dilate(picture.matte, np.ones((spare_px, spare_px), np.uint8)))
        if dice.chance(0.6):
            image_bgr = over(image_bgr, picture.matte, flat(alpha.shape[::-1], dice.grey(225, 250)))
    outline = max(cv2.findContours(alpha // 128, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    return cut_along(image_bgr, face, outline, dice)


def cut_along(picture_bgr: Pixels, face: Face, outline_px: Field, dice: Dice) -> Sheet:
    """Print the picture and follow the outline in straight snips, which may show the paper's white edge."""
    snips = [cv2.approxPolyDP(outline_px.astype(np.int32), face.size_px * dice.between(0.005, 0.04), True)]
    if dice.chance(0.4):
        picture_bgr = cv2.polylines(
            picture_bgr.copy(), snips, True, dice.grey(170, 250), dice.randint(1, 2), cv2.LINE_AA
        )
    alpha = cv2.fillPoly(np.zeros(picture_bgr.shape[:2], np.uint8), snips, 255, cv2.LINE_AA)
    sheet = Sheet(_ink(picture_bgr, dice), alpha, face)
    if dice.chance(0.35):
        _cut_eye_holes(sheet, dice)
    return sheet
