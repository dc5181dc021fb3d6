"""What a cheap camera does to any scene, live or not."""

import cv2
import numpy as np

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.paint import blur, face_brightness, light_tint, regrade, shade, veil


def film(scene_bgr: Pixels, face: Face, dice: Dice, strength: float) -> Pixels:
    """`strength` runs from 0, which changes almost nothing, to 1."""
    height, width = scene_bgr.shape[:2]
    image_bgr = shade(scene_bgr, 1 + strength * dice.uniform(0, 0.16) * dice.waves(width, height, dice.randint(2, 4)))
    if dice.chance(0.15 * strength):
        flare = np.clip(dice.uniform(0.03, 0.15) * (1 + dice.waves(width, height, 2)), 0, 1)
        image_bgr = veil(image_bgr, flare, dice.grey(180, 255))
    exposure = dice.choices((dice.uniform(38, 80), dice.uniform(80, 160), dice.uniform(160, 230)), (2.5, 6, 1.3))[0]
    # Automatic exposure leaves a face dark only when something else in view is bright.
    lowest_gain = dice.uniform(90, 220) / max(int(image_bgr[::16, ::16, 1].max()), 90)
    image_bgr = regrade(
        image_bgr,
        gain=min(max(exposure / face_brightness(image_bgr, face), lowest_gain), 2.4) ** strength,
        tint_bgr=light_tint(dice, strength * dice.choice((0.04, 0.07, 0.14))),
        saturation=dice.between(0.55, 1.4) ** strength,
        gamma=dice.between(0.8, 1.3) ** strength,
        s_curve=strength * dice.uniform(-0.3, 0.7),
        black=strength * dice.choice((0, dice.uniform(-0.05, 0.12))),
        white=1 - strength * dice.choice((0, 0, dice.uniform(0, 0.3))),
    )
    image_bgr = _soften(image_bgr, dice, strength)
    if dice.chance(0.7):
        coarse = dice.normals(round(height / dice.uniform(1, 2)), round(width / 1.5), dice.choice((1, 3)))
        grain = cv2.resize(coarse * np.float32(strength * dice.between(0.8, 7)), (width, height))
        image_bgr = cv2.add(image_bgr, grain if grain.ndim == 3 else cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    if dice.chance(0.6):
        image_bgr = compress(image_bgr, round(98 - strength * dice.uniform(0, 50)))
    return image_bgr


def compress(image_bgr: Pixels, jpeg_quality: int) -> Pixels:
    jpeg = cv2.imencode(".jpg", image_bgr, [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _soften(image_bgr: Pixels, dice: Dice, strength: float) -> Pixels:
    """Poor focus or movement, and then the camera's own sharpening."""
    if dice.chance(0.08 * strength):
        streak = cv2.line(np.zeros((7, 7), np.float32), (3, 3), (dice.randint(0, 6), dice.randint(0, 6)), 1)
        image_bgr = cv2.filter2D(image_bgr, -1, streak / streak.sum())
    elif dice.chance(0.6):
        image_bgr = blur(image_bgr, 0.3 + strength * dice.between(0.1, 1.1))
    if dice.chance(0.3):
        amount = strength * dice.uniform(0.2, 1.3)
        image_bgr = cv2.addWeighted(image_bgr, 1 + amount, blur(image_bgr, dice.uniform(0.8, 2)), -amount, 0)
    return image_bgr


def disguise(image_bgr: Pixels, face: Face, dice: Dice) -> Pixels:
    """A change that no working camera makes. Only attacks get one, so that it can never help to pass."""
    match dice.choice(("swapped", "swapped", "turned", "grey", "blurred")):
        case "swapped":
            return cv2.cvtColor(image_bgr, cv2.COLOR_BGR2RGB)
        case "turned":
            turn = cv2.getRotationMatrix2D((face.centre_x, face.centre_y), 90 * dice.sign(), 1)
            return cv2.warpAffine(image_bgr, turn, image_bgr.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
        case "grey":
            return regrade(image_bgr, saturation=0)
        case _:
            return blur(image_bgr, dice.uniform(1.6, 3.5))
