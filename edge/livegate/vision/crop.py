"""What a network sees of a face. Training and the door both come through here."""

from typing import Annotated

import msgspec

from livegate.vision.colour import Colour, convert_colours, count_channels
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels, resize

_MAX_ASPECT = 4 / 3

CropScale = Annotated[float, msgspec.Meta(ge=0.5, le=8)]


def crop_window(width_px: int, height_px: int, face: Face, scale: float) -> tuple[int, int, int, int]:
    """Left, top, width and height of a window `scale` times the face.

    The window is moved and shrunk to stay inside the image, because padding looks like a screen's bezel.
    """
    side = max(1.0, face.size_px * scale)
    width = round(min(side, width_px, height_px * _MAX_ASPECT))
    height = round(min(side, height_px, width_px * _MAX_ASPECT))
    left = min(max(round(face.centre_x - width / 2), 0), width_px - width)
    top = min(max(round(face.centre_y - height / 2), 0), height_px - height)
    return left, top, width, height


def crop_face(image_bgr: Pixels, face: Face, scale: float, size_px: int) -> Pixels:
    left, top, width, height = crop_window(image_bgr.shape[1], image_bgr.shape[0], face, scale)
    return resize(image_bgr[top : top + height, left : left + width], size_px, size_px)


class View(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A network's input: a crop `crop_scale` times the face, `size_px` square, in the named colour spaces."""

    size_px: Annotated[int, msgspec.Meta(ge=16, le=512)]
    crop_scale: CropScale
    colours: Annotated[tuple[Colour, ...], msgspec.Meta(min_length=1, max_length=4)]

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size_px, self.size_px, count_channels(self.colours)

    def of(self, image_bgr: Pixels, face: Face) -> Pixels:
        return convert_colours(crop_face(image_bgr, face, self.crop_scale, self.size_px), self.colours)

    def of_crops(self, crops_bgr: Pixels) -> Pixels:
        """For a batch that is already cut to size."""
        return convert_colours(crops_bgr.reshape(-1, self.size_px, 3), self.colours).reshape(-1, *self.shape)
