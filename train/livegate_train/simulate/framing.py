"""Where a face lies in the camera's picture, and so in the window that the door cuts from it."""

import math

import cv2

from livegate.vision.crop import View, crop_window
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.material import Picture
from livegate_train.simulate.paint import Canvas

# Scenes are drawn larger than the crop, as a camera sees more than the network does.
_OVERSAMPLING = 1.35
_CAMERA_WEIGHTS = {(640, 480): 6, (854, 480): 3, (480, 640): 1.5, (360, 640): 1}


class Framing:
    def __init__(self, view: View, dice: Dice) -> None:
        self._view, self._dice = view, dice

    def any_canvas(self) -> Canvas:
        """One spread of sizes and places for every class, so that neither gives the label away."""
        dice = self._dice
        width_px, height_px = dice.weighted(_CAMERA_WEIGHTS)
        size_px = min(480 * dice.triangular(0.13, 0.66, 0.28), 0.8 * width_px)
        x, y = (
            min(max(dice.gauss(0.5, 0.15) * length, 0.5 * size_px), length - 0.5 * size_px)
            for length in (width_px, height_px)
        )
        return self._window(width_px, height_px, Face(x, y, size_px))

    def reframe(self, picture: Picture) -> Picture:
        """A real frame's window, at times as a camera with a narrower view, or an upright one, would give it."""
        face, (height, width), dice = picture.face, picture.image_bgr.shape[:2], self._dice
        left = top = 0
        if dice.chance(0.4):
            left, top, width, height = crop_window(width, height, face, dice.uniform(1.7, 3.6))
        elif dice.chance(0.15):
            upright_px = min(width, round(max(1.25 * face.size_px, dice.uniform(0.55, 0.75) * height)))
            left, width = min(max(round(face.centre_x - upright_px / 2), 0), width - upright_px), upright_px
        canvas = self._window(width, height, Face(face.centre_x - left, face.centre_y - top, face.size_px))
        matrix = cv2.getRotationMatrix2D(
            (face.centre_x, face.centre_y), canvas.face.roll_deg / 2, canvas.face.size_px / face.size_px
        )
        matrix[0, 2] += canvas.face.centre_x - face.centre_x
        matrix[1, 2] += canvas.face.centre_y - face.centre_y

        def warp(image: Pixels) -> Pixels:
            return cv2.warpAffine(image, matrix, canvas.size, borderMode=cv2.BORDER_REFLECT)

        return Picture(warp(picture.image_bgr), canvas.face, None if picture.matte is None else warp(picture.matte))

    def _window(self, width_px: int, height_px: int, face: Face) -> Canvas:
        """The door's window for a detector that is a little off."""
        dice, view = self._dice, self._view
        x, y = (centre + dice.gauss(0, 0.04) * face.size_px for centre in (face.centre_x, face.centre_y))
        found = Face(x, y, face.size_px * math.exp(dice.gauss(0, 0.08)))
        left, top, width, height = view.window(width_px, height_px, found)
        zoom = _OVERSAMPLING * view.size_px / math.sqrt(width * height)
        # A magnified face needs finer pixels, unless it is already large in the window.
        zoom *= min(max(0.4 * view.size_px * view.magnify**0.5 / (zoom * face.size_px), 1), view.magnify**0.5)
        roll_deg = dice.gauss(0, dice.choice((3, 3, 7, 15)))
        moved = Face(
            (face.centre_x - left) * zoom, (face.centre_y - top) * zoom, face.size_px * zoom, roll_deg=roll_deg
        )
        return Canvas(round(width * zoom), round(height * zoom), moved)
