"""What a network sees of a face. Training and the door both come through here."""

from typing import Annotated

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from livegate.vision.colour import Colour, convert_colours, count_channels
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels, resize

_MAX_ASPECT = 4 / 3
# A magnified face keeps most of its shape when the window is squeezed, so that window may be longer.
_MAX_MAGNIFIED_ASPECT = 16 / 9
# Along one axis, in faces from the centre: how much of the magnified part lies before each point.
_OFFSETS = np.array([-1e4, *np.linspace(-1.5, 1.5, 61), 1e4])
_MAGNIFIED_BEFORE = 0.05 * np.exp(-((_OFFSETS / 0.75) ** 4)).cumsum()

CropScale = Annotated[float, msgspec.Meta(ge=0.5, le=8)]


def crop_window(
    width_px: int, height_px: int, face: Face, scale: float, max_aspect: float = _MAX_ASPECT
) -> tuple[int, int, int, int]:
    """Left, top, width and height of a window `scale` times the face.

    The window is moved and shrunk to stay inside the image, because padding looks like a screen's bezel.
    """
    side = max(1.0, face.size_px * scale)
    width = round(min(side, width_px, height_px * max_aspect))
    height = round(min(side, height_px, width_px * max_aspect))
    left = min(max(round(face.centre_x - width / 2), 0), width_px - width)
    top = min(max(round(face.centre_y - height / 2), 0), height_px - height)
    return left, top, width, height


def crop_face(image_bgr: Pixels, face: Face, scale: float, size_px: int) -> Pixels:
    left, top, width, height = crop_window(image_bgr.shape[1], image_bgr.shape[0], face, scale)
    return resize(image_bgr[top : top + height, left : left + width], size_px, size_px)


def _sample_axis(length_px: int, centre_px: float, face_px: float, magnify: float, count: int) -> NDArray[np.float32]:
    """`count` pixel positions along `length_px`, which lie `magnify` times closer together on the face."""
    knots_px = (centre_px + face_px * _OFFSETS).clip(0, length_px)
    magnified = np.interp((knots_px - centre_px) / face_px, _OFFSETS, _MAGNIFIED_BEFORE)
    stretched = knots_px + (magnify - 1) * face_px * magnified
    step = (stretched[-1] - stretched[0]) / count
    return np.interp(stretched[0] + step * np.arange(0.5, count), stretched, knots_px - 0.5).astype(np.float32)


class View(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A network's input: a crop `crop_scale` times the face, `size_px` square, in the named colour spaces.

    The face is drawn `magnify` times larger than its surroundings, so that one picture shows both a mask's fine edge
    and a bezel far away. Rows and columns are stretched whole, which keeps upright and level edges straight.
    """

    size_px: Annotated[int, msgspec.Meta(ge=16, le=512)]
    crop_scale: CropScale
    colours: Annotated[tuple[Colour, ...], msgspec.Meta(min_length=1, max_length=4)]
    magnify: Annotated[float, msgspec.Meta(ge=1, le=4)] = 1.0

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size_px, self.size_px, count_channels(self.colours)

    def window(self, width_px: int, height_px: int, face: Face) -> tuple[int, int, int, int]:
        max_aspect = _MAX_ASPECT if self.magnify == 1 else _MAX_MAGNIFIED_ASPECT
        return crop_window(width_px, height_px, face, self.crop_scale, max_aspect)

    def places(self, width_px: int, height_px: int, face: Face) -> tuple[NDArray[np.float32], ...]:
        """Where in an image of this size the crop's columns lie, and where its rows do."""
        left, top, width, height = self.window(width_px, height_px, face)
        return tuple(
            start + _sample_axis(length, centre - start, face.size_px, self.magnify, self.size_px)
            for start, length, centre in ((left, width, face.centre_x), (top, height, face.centre_y))
        )

    def squeeze(self, window_bgr: Pixels, face: Face) -> Pixels:
        """A whole window, with the face at `face` in it, as a square of this view's size."""
        if self.magnify == 1:
            return resize(window_bgr, self.size_px, self.size_px)
        height, width = window_bgr.shape[:2]
        # Sampled twice as finely and then halved, against aliasing.
        count = 2 * self.size_px
        columns = _sample_axis(width, face.centre_x, face.size_px, self.magnify, count)
        rows = _sample_axis(height, face.centre_y, face.size_px, self.magnify, count)
        places = cv2.repeat(columns[None], count, 1), rows.repeat(count).reshape(count, count)
        fine_bgr = cv2.remap(window_bgr, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(fine_bgr, (self.size_px, self.size_px), interpolation=cv2.INTER_AREA)

    def crop(self, image_bgr: Pixels, face: Face) -> Pixels:
        left, top, width, height = self.window(image_bgr.shape[1], image_bgr.shape[0], face)
        moved = Face(face.centre_x - left, face.centre_y - top, face.size_px)
        return self.squeeze(image_bgr[top : top + height, left : left + width], moved)

    def of(self, image_bgr: Pixels, face: Face) -> Pixels:
        return convert_colours(self.crop(image_bgr, face), self.colours)

    def of_crops(self, crops_bgr: Pixels) -> Pixels:
        """For a batch that is already cut to size."""
        return convert_colours(crops_bgr.reshape(-1, self.size_px, 3), self.colours).reshape(-1, *self.shape)
