"""People, rooms and hands, placed on a canvas."""

import math
from dataclasses import replace

import cv2
import numpy as np

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate.accessories import dress
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.material import Material, Picture
from livegate_train.simulate.paint import Canvas, Field, blur, flat, light_tint, over, regrade, shade, smooth_fields

# In faces from the centre: the head keeps its shape, and only what lies beyond is stretched.
_HEAD_REACH = 0.72


def _stretch_to_fit(offset: Field, before: float, after: float) -> Field:
    """Offsets into a photograph that reaches `before` and `after` the face; one that is too small is stretched."""
    low, high = min(float(offset.min()), -before), max(float(offset.max()), after)
    head = -min(_HEAD_REACH, 0.85 * before), min(_HEAD_REACH, 0.85 * after)
    return np.interp(offset, (low, *head, high), (-before, *head, after))


def place(picture: Picture, canvas: Canvas, dice: Dice) -> Picture:
    """The picture filling the canvas, with its face on the canvas's face, and mirrored half the time."""
    face, (height, width), mirror = picture.face, picture.image_bgr.shape[:2], dice.sign()

    def source_px(x: Field, y: Field) -> tuple[Field, ...]:
        x = _stretch_to_fit(mirror * x, face.centre_x / face.size_px, (width - face.centre_x) / face.size_px)
        # Stretching upwards would draw the hair into a cone; the top row is repeated instead.
        y = np.minimum(y, _stretch_to_fit(y, 99, (height - face.centre_y) / face.size_px))
        return face.centre_x + face.size_px * x, face.centre_y + face.size_px * y

    map_x, map_y = smooth_fields(canvas, source_px)

    def warp(image: Pixels) -> Pixels:
        return cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    matte = None if picture.matte is None else warp(picture.matte) * (map_y >= 0)
    return Picture(warp(picture.image_bgr), canvas.face, matte)


def draw_person(material: Material, dice: Dice, portrait_chance: float) -> Picture:
    """Someone from the material, at times with darker skin, which the open data has too little of."""
    person = (material.portraits if dice.chance(portrait_chance) else material.frames).draw(dice).decode()
    person = dress(_darken(person, dice) if person.matte is not None and dice.chance(0.2) else person, dice)
    # Dice of its own, so that the rest of the scene is the same with the covering and without.
    own_dice = Dice(dice.getrandbits(63))
    return material.covering(person, own_dice) if material.covering else person


def _darken(person: Picture, dice: Dice) -> Picture:
    assert person.matte is not None
    skin = cv2.inRange(cv2.cvtColor(person.image_bgr, cv2.COLOR_BGR2YCrCb), (20, 133, 70), (255, 185, 132))
    tint_bgr = dice.uniform(0.8, 1.05), dice.uniform(0.88, 1), 1
    darker_bgr = regrade(
        person.image_bgr, gain=dice.uniform(0.55, 0.85), tint_bgr=tint_bgr, gamma=dice.uniform(1.1, 1.5)
    )
    return replace(person, image_bgr=over(darker_bgr, np.minimum(blur(skin, 2), person.matte), person.image_bgr))


def wall(canvas: Canvas, dice: Dice) -> Pixels:
    colour_bgr = dice.grey(90, 250) if dice.chance(0.75) else dice.colour(50, 240)
    return shade(flat(canvas.size, colour_bgr), 1 + dice.uniform(0.01, 0.12) * dice.waves(*canvas.size, 3))


def room(material: Material, canvas: Canvas, dice: Dice) -> Pixels:
    """A background with nobody in it."""
    if not material.scenes or dice.chance(0.15):
        return wall(canvas, dice)
    scene_bgr = material.scenes.draw(dice).decode().image_bgr
    height, width = scene_bgr.shape[:2]
    zoom = max(canvas.width_px / width, canvas.height_px / height) * dice.between(1, 1.9)
    centre = [
        zoom * length / 2 + dice.uniform(-0.5, 0.5) * (zoom * length - shown)
        for length, shown in ((width, canvas.width_px), (height, canvas.height_px))
    ]
    mirror = dice.sign()
    matrix = [[mirror * zoom, 0, canvas.width_px / 2 - mirror * centre[0]], [0, zoom, canvas.height_px / 2 - centre[1]]]
    scene_bgr = cv2.warpAffine(scene_bgr, np.array(matrix), canvas.size, borderMode=cv2.BORDER_REFLECT)
    return regrade(
        scene_bgr, gain=dice.between(0.7, 1.6), tint_bgr=light_tint(dice, 0.04), saturation=dice.uniform(0.5, 1.1)
    )


def in_front(person: Picture, background_bgr: Pixels) -> Pixels:
    return person.image_bgr if person.matte is None else over(person.image_bgr, person.matte, background_bgr)


def bystander(material: Material, canvas: Canvas, face: Face, dice: Dice) -> Pixels:
    """A room with someone in it whose face is at `face`, which may be off the canvas."""
    photo = (material.portraits if dice.chance(0.12) else material.frames).draw(dice)
    person = place(photo.decode(), canvas._replace(face=face), dice)
    if photo.kind == "frame" and dice.chance(0.7):
        return person.image_bgr
    return in_front(person, room(material, canvas, dice))


class Hands:
    """One person's hands: the same photograph and skin for each one that is drawn."""

    def __init__(self, material: Material, dice: Dice, brightness: float) -> None:
        hand = material.hands.draw(dice).decode()
        assert hand.matte is not None
        self._matte = hand.matte
        level = max(float(np.mean(cv2.mean(hand.image_bgr, hand.matte)[:3])), 10)
        self._image_bgr = regrade(
            hand.image_bgr,
            gain=brightness / level,
            tint_bgr=light_tint(dice, 0.04),
            saturation=dice.uniform(0.5, 1.2),
            gamma=dice.uniform(0.9, 1.3),
        )
        # Twice the largest circle that fits in the outline is about the width of the palm.
        self._palm_px = 2 * max(float(cv2.distanceTransform(hand.matte // 128, cv2.DIST_L2, 3).max()), 4)
        self._tip_x = float(hand.matte[: len(hand.matte) // 6 + 1].sum(0).argmax())

    def draw(self, below_bgr: Pixels, tip: tuple[float, float], arm_deg: float, palm_px: float, mirror: int) -> Pixels:
        """A hand whose fingertips are at `tip`. The arm leaves at `arm_deg`: 0 is down, 90 to the right."""
        scale = palm_px / self._palm_px
        cos, sin = scale * math.cos(math.radians(arm_deg)), scale * math.sin(math.radians(arm_deg))
        turn = np.array([[mirror * cos, sin], [-mirror * sin, cos]])
        matrix, size = np.column_stack([turn, tip - turn @ (self._tip_x, 0)]), below_bgr.shape[1::-1]
        # Repeating the last row carries the wrist on as an arm.
        matte = cv2.copyMakeBorder(self._matte[:-3], 0, 0, 0, 1, cv2.BORDER_CONSTANT)
        matte[0] = matte[:, 0] = 0
        alpha = cv2.warpAffine(matte, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        hand_bgr = cv2.warpAffine(self._image_bgr[:-3], matrix, size, borderMode=cv2.BORDER_REPLICATE)
        return over(hand_bgr, alpha, below_bgr)
