"""The photographs that the simulator draws on."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from livegate.datasets.samples import Sample
from livegate.parallel import map_in_order, one_per_thread
from livegate.vision.crop import crop_window
from livegate.vision.faces import Face, FaceFinder
from livegate.vision.pixels import Pixels
from livegate_train.simulate.dice import Dice
from livegate_train.simulate.mattes import PersonCutter, hand_matte

_SURROUNDINGS_SCALE = 4.6
# Enough for the largest face that a crop shows; more would only cost memory.
_FACE_PX = 104
# Below this the detector finds posters and printed shirts, which would be learnt as live people.
_MIN_CONFIDENCE = 0.7
_PROP_PX = {"scene": 420, "hand": 260}
_SMALL_PNG = [cv2.IMWRITE_PNG_COMPRESSION, 6]


@dataclass(frozen=True)
class Picture:
    """`matte` is the alpha of the person or the hand."""

    image_bgr: Pixels
    face: Face
    matte: Pixels | None = None


Covering = Callable[[Picture, Dice], Picture]


@dataclass(frozen=True)
class Photo:
    """A picture kept compressed, so that thousands fit in memory."""

    label: str
    kind: str
    person: str
    jpeg: bytes
    face: Face
    matte_png: bytes | None

    def decode(self) -> Picture:
        image_bgr = cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR)
        matte = cv2.imdecode(np.frombuffer(self.matte_png, np.uint8), cv2.IMREAD_GRAYSCALE) if self.matte_png else None
        assert image_bgr is not None
        return Picture(image_bgr, self.face, matte)


class Pile:
    """Photos to draw from. More frames of one person count for little, so one long clip does not drown the rest."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self._photos = photos
        sizes = Counter(photo.person for photo in photos if photo.kind == "frame")
        self._cumulative = np.cumsum([max(sizes[photo.person], 1) ** -0.65 for photo in photos])

    def __len__(self) -> int:
        return len(self._photos)

    def draw(self, dice: Dice) -> Photo:
        return self._photos[int(self._cumulative.searchsorted(dice.uniform(0, self._cumulative[-1])))]


class Material:
    def __init__(self, photos: Sequence[Photo]) -> None:
        live = [photo for photo in photos if photo.label == "live"]
        frames = [photo for photo in live if photo.kind == "frame"]
        portraits = [photo for photo in live if photo.kind == "portrait"]
        self.frames, self.portraits = Pile(frames or portraits), Pile(portraits or frames)
        self.attacks = Pile([photo for photo in photos if photo.label not in ("live", "")])
        self.scenes = Pile([photo for photo in photos if photo.kind == "scene"])
        self.hands = Pile([photo for photo in photos if photo.kind == "hand"])
        self.covering: Covering | None = None

    def wearing(self, covering: Covering | None) -> "Material":
        """The same photographs, with this on everyone who is drawn as a subject."""
        dressed = copy.copy(self)
        dressed.covering = covering
        return dressed


def prepare_photos(samples: Sequence[Sample], title: str) -> list[Photo]:
    """Frames with no face, and hands that cannot be cut out, are left out."""
    finder, cutter = one_per_thread(FaceFinder), one_per_thread(PersonCutter)

    def pictures(sample: Sample) -> Iterator[Picture]:
        for frame_bgr in sample.frames():
            if sample.kind == "scene":
                yield _prop(frame_bgr, None, _PROP_PX["scene"])
            elif sample.kind == "hand":
                if (matte := hand_matte(frame_bgr)) is not None:
                    left, top, width, height = cv2.boundingRect(matte)
                    box = slice(top, top + height), slice(left, left + width)
                    yield _prop(frame_bgr[box], matte[box], _PROP_PX["hand"])
            elif faces := [face for face in finder().find(frame_bgr) if face.confidence >= _MIN_CONFIDENCE]:
                image_bgr, face = _around(frame_bgr, faces[0])
                yield Picture(image_bgr, face, cutter().matte(image_bgr, face) if sample.label == "live" else None)

    def prepare(sample: Sample) -> list[Photo]:
        return [_compress(picture, sample) for picture in pictures(sample)]

    prepared = tqdm(map_in_order(prepare, samples), f"preparing {title}", len(samples), unit="file", disable=None)
    return [photo for photos in prepared for photo in photos]


def _shrink(image: Pixels, scale: float) -> Pixels:
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _prop(image_bgr: Pixels, matte: Pixels | None, longest_px: int) -> Picture:
    scale = min(1, longest_px / max(image_bgr.shape[:2]))
    return Picture(_shrink(image_bgr, scale), Face(0, 0, 0), None if matte is None else _shrink(matte, scale))


def _around(frame_bgr: Pixels, face: Face) -> tuple[Pixels, Face]:
    left, top, width, height = crop_window(frame_bgr.shape[1], frame_bgr.shape[0], face, _SURROUNDINGS_SCALE)
    scale = min(1, _FACE_PX / face.size_px)
    moved = Face((face.centre_x - left) * scale, (face.centre_y - top) * scale, face.size_px * scale)
    return _shrink(frame_bgr[top : top + height, left : left + width], scale), moved


def _compress(picture: Picture, sample: Sample) -> Photo:
    jpeg = cv2.imencode(".jpg", picture.image_bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
    matte_png = (
        None if picture.matte is None else cv2.imencode(".png", picture.matte // 17 * 17, _SMALL_PNG)[1].tobytes()
    )
    label = "" if sample.kind in _PROP_PX else sample.label
    return Photo(label, sample.kind, f"{sample.source}/{sample.subject}", jpeg, picture.face, matte_png)
