"""What covers a head or a face. A face in a ring of cloth looks much like one cut out of paper."""

import cv2
import numpy as np

from livegate.vision.pixels import Pixels
from livegate_train.simulate.accessories import stencil, white_beside
from livegate_train.simulate.dice import Colour, Dice
from livegate_train.simulate.material import Covering, Picture
from livegate_train.simulate.paint import (
    EYES,
    Canvas,
    Field,
    blur,
    face_brightness,
    flat,
    over,
    rounded,
    shade,
    smooth_fields,
)


def _canvas(person: Picture) -> Canvas:
    return Canvas.of(person.image_bgr, person.face)


def _dye(person: Picture, dice: Dice) -> Colour:
    light = min(face_brightness(person.image_bgr, person.face) / 140, 1.2)
    dyed = dice.colour(15 * light, 210 * light)
    pastel = dice.colour(130 * light, 210 * light)
    return dice.choices((dice.grey(6, 40), white_beside(person, dice), dyed, pastel), (3, 1.2, 4, 2))[0]


def _fabric(person: Picture, dice: Dice, pattern_chance: float) -> Pixels:
    size = _canvas(person).size
    fabric_bgr = flat(size, _dye(person, dice))
    cells = max(2, round(max(size) / person.face.size_px * dice.between(3, 18)))
    for _ in range(dice.randint(1, 3) if dice.chance(pattern_chance) else 0):
        motif = cv2.resize(dice.normals(cells, cells), size, interpolation=cv2.INTER_CUBIC) > dice.uniform(0.2, 1)
        fabric_bgr = over(flat(size, _dye(person, dice)), blur(motif * np.uint8(255), 0.7), fabric_bgr)
    return fabric_bgr


def _fold(fabric_bgr: Pixels, person: Picture, dice: Dice) -> Pixels:
    """Folds that run round the face, and hang lower below it."""
    sag, lean, tightness = dice.uniform(0.5, 0.9), dice.gauss(0, 0.25), dice.uniform(7, 20)

    def place_in_noise(x: Field, y: Field) -> tuple[Field, ...]:
        radius = np.hypot(x + lean * np.maximum(y - 0.4, 0), y * np.where(y > 0, sag, 0.85))
        return tightness * radius, 4 + 1.5 * (x + 0.5 * y) / (0.5 + radius)

    places = smooth_fields(_canvas(person), place_in_noise)
    folds = cv2.remap(dice.normals(9, 64), *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)  # type: ignore[call-overload]
    gain = np.exp(dice.uniform(0.06, 0.3) * (folds - 0.7 * np.abs(folds)) + 0.15 * dice.waves(*_canvas(person).size, 5))
    # Even black cloth has a sheen on its ridges.
    return cv2.add(shade(fabric_bgr, gain), cv2.merge([np.maximum(folds, 0) * dice.uniform(1, 8)] * 3), dtype=cv2.CV_8U)


def _put_on(person: Picture, paint_bgr: Pixels, alpha: Pixels, dice: Dice) -> Picture:
    """Darker towards its edges, as a round thing is, and with a shadow on the wearer."""
    face_px, alpha = person.face.size_px, blur(alpha, dice.uniform(0.5, 1.1))
    rounding = dice.uniform(0.1, 0.7)
    paint_bgr = shade(paint_bgr, 1 - rounding + blur(alpha, 0.08 * face_px) * np.float32(rounding / 255))
    shadow = np.roll(blur(alpha, face_px * dice.between(0.02, 0.08)), round(face_px * dice.uniform(0, 0.06)), 0)
    if person.matte is not None:
        shadow = np.minimum(shadow, person.matte)
    below_bgr = shade(person.image_bgr, 1 - shadow * np.float32(dice.uniform(0.2, 0.9) / 255))
    matte = None if person.matte is None else np.maximum(person.matte, alpha)
    return Picture(over(paint_bgr, alpha, below_bgr), person.face, matte)


def _opening(half_width: float, above: float, below: float, dice: Dice) -> Field:
    """An oval that narrows to the chin, and often to a peak over the brow."""
    x, y = rounded((0, 0), (1, 1), dice.uniform(0.85, 1.1)).T
    x *= 1 - dice.uniform(0, 0.2) * np.maximum(y, 0) - dice.uniform(0, 0.45) * np.maximum(-y, 0) ** 2
    return np.column_stack([half_width * x + dice.gauss(0, 0.015), (below - above + (below + above) * y) / 2])


def _over_the_head(person: Picture, half_width: float, drop: float, dice: Dice) -> Pixels:
    """The head and its hair, and the shoulders down to `drop` faces below the centre."""
    spread, slant = dice.uniform(0.7, 1.35), dice.gauss(0, 0.2)
    right = [(0.92 * half_width, 0), (dice.uniform(0.8, 1.05) * half_width, 0.55), (spread, 0.5 + 0.55 * min(drop, 1))]
    hem = [(0.7 * spread, drop + slant), (0, drop + 0.2), (-0.7 * spread, drop - slant)]
    drape = np.array([*right, *hem, *[(-x, y) for x, y in reversed(right)]])
    head = rounded((0, -0.15), (half_width, dice.uniform(0.72, 0.9)), 0.95)
    alpha = np.maximum(stencil(person, [head]), stencil(person, [drape]))
    if person.matte is not None:
        alpha = np.maximum(alpha, np.minimum(person.matte, stencil(person, [rounded((0, -0.1), (0.9, 1.15), 0.8)])))
    # Blurring and cutting again rounds the corners.
    return (blur(alpha, 0.07 * person.face.size_px) > 110) * np.uint8(255)


def headscarf(person: Picture, dice: Dice) -> Picture:
    cloth = _over_the_head(person, dice.uniform(0.52, 0.68), dice.between(0.85, 2.4), dice)
    half_width, above, below = dice.uniform(0.36, 0.46), dice.uniform(0.42, 0.7), dice.uniform(0.46, 0.58)
    if dice.chance(0.35):
        cap = cv2.subtract(cloth, stencil(person, [rounded((0, 0.3), (0.75, 0.2 + above), 0.8)]))
        person = _put_on(person, _fabric(person, dice, 0), cap, dice)
        above += 0.08
    alpha = cv2.subtract(cloth, stencil(person, [_opening(half_width, above, below, dice)]))
    return _put_on(person, _fold(_fabric(person, dice, 0.3), person, dice), alpha, dice)


def hood(person: Picture, dice: Dice) -> Picture:
    cloth = _over_the_head(person, dice.uniform(0.65, 0.85), dice.uniform(1.5, 3), dice)
    opening = _opening(dice.uniform(0.46, 0.6), dice.uniform(0.5, 0.8), dice.uniform(0.6, 0.85), dice)
    inside = cv2.subtract(stencil(person, [opening]), stencil(person, [rounded((0, 0), (0.44, 0.75), 1)]))
    person = _put_on(person, flat(_canvas(person).size, dice.grey(5, 35)), blur(inside, 2), dice)
    alpha = cv2.subtract(cloth, stencil(person, [opening]))
    return _put_on(person, _fold(_fabric(person, dice, 0.08), person, dice), alpha, dice)


def _crown(person: Picture, half_width: float, brow: float, dice: Dice) -> Pixels:
    dome = rounded((0, -0.42), (half_width, dice.uniform(0.52, 0.75)), dice.uniform(0.7, 1))
    return cv2.subtract(stencil(person, [dome]), stencil(person, [rounded((0, brow + 0.6), (0.95, 0.6), 0.8)]))


def hat(person: Picture, dice: Dice) -> Picture:
    """A woollen hat or a turban, or with a brim, a cap or a sun hat."""
    brow, fabric_bgr = dice.uniform(-0.58, -0.38), _fold(_fabric(person, dice, 0.25), person, dice)
    person = _put_on(person, fabric_bgr, _crown(person, dice.uniform(0.5, 0.66), brow, dice), dice)
    if dice.chance(0.4):
        return person
    brim = rounded((dice.gauss(0, 0.06), brow - 0.04), (dice.between(0.48, 1), dice.uniform(0.07, 0.16)), 1)
    return _put_on(person, fabric_bgr, stencil(person, [brim]), dice)


def helmet(person: Picture, dice: Dice) -> Picture:
    """A shining shell: a hard hat with a strap, or a rider's with cheek pieces."""
    canvas, half_width, brow = _canvas(person), dice.uniform(0.6, 0.76), dice.uniform(-0.52, -0.38)
    bright_bgr = dice.choice(((20, 200, 240), (20, 110, 240), (190, 90, 20), _dye(person, dice), _dye(person, dice)))
    shine = stencil(person, [rounded((dice.gauss(0, 0.25), dice.uniform(-0.95, -0.65)), (0.14, 0.06), 1)])
    shell_bgr = over(flat(canvas.size, (250, 250, 250)), blur(shine, dice.uniform(1, 5)), flat(canvas.size, bright_bgr))
    if dice.chance(0.4):
        shell = stencil(person, [rounded((0, -0.2), (half_width, 0.85), 0.85)])
        opening = stencil(person, [rounded((0, brow + 0.65), (0.42, 0.65), 0.5)])
        return _put_on(person, shell_bgr, cv2.subtract(shell, opening), dice)
    strap = stencil(person, [rounded((0, -0.1), (0.46, 0.63), 1)], 0.04)
    person = _put_on(person, flat(canvas.size, dice.grey(8, 50)), strap, dice)
    return _put_on(person, shell_bgr, _crown(person, half_width, brow, dice), dice)


def medical_mask(person: Picture, dice: Dice) -> Picture:
    white_bgr, canvas = white_beside(person, dice), _canvas(person)
    blue_bgr = white_bgr[0], dice.uniform(0.8, 1) * white_bgr[1], dice.uniform(0.5, 0.8) * white_bgr[2]
    paper_bgr = flat(canvas.size, dice.choice((blue_bgr, blue_bgr, white_bgr, dice.grey(8, 45), _dye(person, dice))))
    side, top, chin, nose = (
        dice.uniform(0.37, 0.46),
        dice.uniform(-0.13, 0),
        dice.uniform(0.5, 0.64),
        dice.gauss(0, 0.04),
    )
    right = [(0.08, top), (0.25, top + 0.07), (side, top + 0.1), (0.92 * side, 0.33), (0.22, chin - 0.05)]
    outline = np.array([(nose, top - 0.01), *right, (nose, chin), *[(-x, y) for x, y in reversed(right)]])
    pleats, depth = dice.uniform(25, 55), dice.choice((0.02, 0.06, 0.12))
    (gain,) = smooth_fields(canvas, lambda x, y: (1 + depth * np.sin(pleats * (y + 0.5 * y * x * x)) - 0.25 * y,))
    loops = [
        np.array([(sign * 0.9 * side, y), (sign * 0.5, ear_y)])
        for sign in (-1, 1)
        for y, ear_y in ((top + 0.11, -0.17), (0.33, 0.1))
    ]
    alpha = np.maximum(stencil(person, [outline]), stencil(person, loops, 0.015))
    return _put_on(person, shade(paper_bgr, gain + 0.07 * dice.waves(*canvas.size, 14)), alpha, dice)


def sunglasses(person: Picture, dice: Dice) -> Picture:
    radii, roundness, size = (
        (dice.uniform(0.15, 0.2), dice.uniform(0.1, 0.16)),
        dice.uniform(0.5, 1),
        _canvas(person).size,
    )
    lenses = stencil(person, [rounded((x, y + 0.02), radii, roundness) for x, y in EYES])
    bar = stencil(
        person, [np.array([(-0.46, EYES[0][1] - 0.04), (0.46, EYES[0][1] - 0.04)])], dice.uniform(0.015, 0.05)
    )
    tint_bgr = dice.grey(8, 45) if dice.chance(0.8) else dice.colour(20, 170)
    glass_bgr = shade(flat(size, tint_bgr), np.exp(0.5 * dice.waves(*size, 24)))
    return _put_on(person, glass_bgr, cv2.convertScaleAbs(np.maximum(lenses, bar), alpha=dice.uniform(0.8, 1)), dice)


def handset(person: Picture, dice: Dice) -> Picture:
    """A phone, a microphone or one side of a headset, by the cheek."""
    turn, side = dice.gauss(0.25, 0.25), dice.sign()
    body = rounded((0, 0), (dice.uniform(0.07, 0.2), dice.uniform(0.22, 0.55)), dice.uniform(0.2, 0.6))
    body = body @ [[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]
    body = (body + np.array([dice.uniform(0.42, 0.6), dice.uniform(-0.1, 0.3)])) * (side, 1)
    return _put_on(person, flat(_canvas(person).size, dice.grey(8, 60)), stencil(person, [body]), dice)


def _masked_in_headscarf(person: Picture, dice: Dice) -> Picture:
    return headscarf(medical_mask(person, dice), dice)


def _masked_in_hat(person: Picture, dice: Dice) -> Picture:
    return hat(medical_mask(person, dice), dice)


_WEIGHTS: dict[Covering, float] = {
    headscarf: 12,
    hood: 2.5,
    hat: 3,
    helmet: 1.5,
    medical_mask: 6,
    sunglasses: 2,
    handset: 2,
    _masked_in_headscarf: 1,
    _masked_in_hat: 1,
}


def choose_covering(dice: Dice) -> Covering:
    return dice.weighted(_WEIGHTS)
