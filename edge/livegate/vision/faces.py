"""Finding faces with BlazeFace (short range)."""

import cmath
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.vision.pixels import INPUT_LEVELS, Pixels, resize, shrink
from livegate.vision.runtime import load_interpreter
from livegate.vision.tiles import MAX_UNTILED_PX, Window, tile_levels

DETECTOR_PATH = Path(__file__).parents[1] / "models" / "face_detection_short_range.tflite"
_INPUT_PX = 128
_SAME_FACE_IOU = 0.3
# Below the first, the detector finds more hands and furniture than faces. Below the second it finds both: a face in
# a medical mask is often there.
_LIKELY_CONFIDENCE, _SURE_CONFIDENCE = 0.6, 0.78
# In a window of more faces than this, the detector is unsure of a face and takes it for larger than it is.
WINDOW_FACES = 6


@dataclass(frozen=True, slots=True)
class Face:
    """A square from the eyebrows to the chin, in pixels. It may reach beyond the image.

    `landmarks` are the right eye, the left eye, the nose and the mouth, each as x + y * 1j.
    """

    centre_x: float
    centre_y: float
    size_px: float
    confidence: float = 1.0
    roll_deg: float = 0.0
    landmarks: tuple[complex, ...] = field(default=(), repr=False)

    @property
    def is_likely(self) -> bool:
        return self.confidence >= _LIKELY_CONFIDENCE

    @property
    def is_sure(self) -> bool:
        return self.confidence >= _SURE_CONFIDENCE

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        half, size = self.size_px / 2, round(self.size_px)
        return round(self.centre_x - half), round(self.centre_y - half), size, size

    def shift(self, earlier: "Face") -> float:
        """The distance between the two, in sizes of the earlier one."""
        return math.hypot(self.centre_x - earlier.centre_x, self.centre_y - earlier.centre_y) / earlier.size_px

    def is_near(self, earlier: "Face", max_shift: float, max_growth: float) -> bool:
        return self.shift(earlier) <= max_shift and 1 / max_growth <= self.size_px / earlier.size_px <= max_growth


def distinct(faces: Iterable[Face]) -> list[Face]:
    """Largest first, with only the first find of each face."""
    kept: list[Face] = []
    for face in faces:
        if not _is_among(face, kept):
            kept.append(face)
    return sorted(kept, key=lambda face: -face.size_px)


def _is_among(face: Face, faces: Iterable[Face]) -> bool:
    return any(min(face.shift(other), other.shift(face)) < 0.5 for other in faces)


def _anchor_centres_px() -> NDArray[np.float32]:
    """What each row of the detector's answer is counted from. Its width and height are not."""
    layers = []
    for stride_px, anchors_per_cell in ((8, 2), (16, 6)):
        centres = np.arange(stride_px / 2, _INPUT_PX, stride_px, dtype=np.float32)
        layers.append(np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2).repeat(anchors_per_cell, 0))
    return np.tile(np.concatenate(layers), 6) * np.array([1, 1, 0, 0, *[1] * 8], np.float32)


def _merge_overlapping(rows: NDArray[np.float32], confidences: NDArray[np.float32]) -> list[tuple[list[float], float]]:
    """Average the detections of each face by confidence, which is steadier between frames than taking the best."""
    boxes, weights = rows[:, :4].tolist(), confidences.tolist()
    left, merged = sorted(range(len(rows)), key=lambda index: -weights[index]), []
    while left:
        same = [left[0], *(index for index in left[1:] if _overlap(boxes[left[0]], boxes[index]))]
        own = confidences[same]
        merged.append(((own @ rows[same] / own.sum()).tolist(), weights[left[0]]))
        left = [index for index in left if index not in same]
    return merged


def _overlap(box: list[float], other: list[float]) -> bool:
    (x, y, width, height), (other_x, other_y, other_width, other_height) = box, other
    shared_width = min(width, other_width, (width + other_width) / 2 - abs(x - other_x))
    shared_height = min(height, other_height, (height + other_height) / 2 - abs(y - other_y))
    shared = max(shared_width, 0) * max(shared_height, 0)
    return shared >= _SAME_FACE_IOU * (width * height + other_width * other_height - shared)


def _roll_deg(landmarks: Sequence[complex]) -> float:
    """From the line down to the mouth as well as that of the eyes, which shrinks to a point as the head turns."""
    right_eye, left_eye, _, mouth = landmarks
    return math.degrees(cmath.phase(left_eye - right_eye + (mouth - (left_eye + right_eye) / 2) / 1j))


class FaceFinder:
    def __init__(self) -> None:
        self._interpreter = load_interpreter(DETECTOR_PATH.read_bytes())
        self._input = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._regressors, self._logits = (
            self._interpreter.tensor(output["index"]) for output in self._interpreter.get_output_details()
        )
        self._anchors_px = _anchor_centres_px()

    def find(self, image_bgr: Pixels) -> list[Face]:
        """Largest first. A large picture is searched in ever finer tiles, until there is a sure face."""
        height, width = image_bgr.shape[:2]
        if max(height, width) <= MAX_UNTILED_PX:
            return sorted(self._detect(image_bgr, (0, 0, width, height)), key=lambda face: -face.size_px)
        faces: list[Face] = []
        for tiles in tile_levels(width, height):
            faces = distinct(faces + self.search(image_bgr, tiles, faces))
            if any(face.is_sure for face in faces):
                break
        return faces

    def search(self, image_bgr: Pixels, windows: Iterable[Window], known: Sequence[Face] = ()) -> list[Face]:
        """The faces in these windows that are not `known`. Each is found again in a window of its own, if need be."""
        faces: list[Face] = []
        for window in windows:
            for face in self._detect(image_bgr, window):
                if _is_among(face, [*known, *faces]):
                    continue
                if (own := self._window_round(image_bgr, face)) == window:
                    faces.append(face)
                else:
                    again = self._detect(image_bgr, own)
                    faces += [each for each in again if each.is_likely and _is_among(each, [face])][:1]
        return distinct(faces)

    def follow(self, image_bgr: Pixels, earlier: Sequence[Face]) -> list[Face]:
        """The faces in a window round each `earlier` one. A window serves for all those of its size that it holds."""
        faces: list[Face] = []
        for face in earlier:
            if not _is_among(face, faces):
                faces += self._detect(image_bgr, self._window_round(image_bgr, face))
        return distinct(faces)

    @staticmethod
    def _window_round(image_bgr: Pixels, face: Face) -> Window:
        height, width = image_bgr.shape[:2]
        side = round(WINDOW_FACES * face.size_px)
        left = min(max(round(face.centre_x - side / 2), 0), max(width - side, 0))
        top = min(max(round(face.centre_y - side / 2), 0), max(height - side, 0))
        return left, top, min(side, width), min(side, height)

    def _detect(self, image_bgr: Pixels, window: Window) -> list[Face]:
        """The faces with a confidence of 0.5 or more, the surest first."""
        x0, y0, width, height = window
        scale = max(height, width) / _INPUT_PX
        small_width, small_height = max(1, round(width / scale)), max(1, round(height / scale))
        left, top = (_INPUT_PX - small_width) // 2, (_INPUT_PX - small_height) // 2
        window_bgr = image_bgr[y0 : y0 + height, x0 : x0 + width]
        # Fetching the rows of a large window costs a third as much as the network, and half of them are enough.
        reduce = shrink if max(width, height) > MAX_UNTILED_PX else partial(resize, max_halvings=1)
        self._fill_input(reduce(window_bgr, small_width, small_height), left, top)
        self._interpreter.invoke()

        logits = self._logits()[0, :, 0]
        hits = np.flatnonzero(logits >= 0)
        if not len(hits):
            return []
        # Centre, size, right eye, left eye, nose, mouth.
        rows = self._regressors()[0, hits, :12] + self._anchors_px[hits]
        faces, origin = [], complex(x0 - left * scale, y0 - top * scale)
        for (x, y, box_width, box_height, *points), confidence in _merge_overlapping(
            rows, 1 / (1 + np.exp(-logits[hits]))
        ):
            centre, size_px = origin + complex(x, y) * scale, (box_width + box_height) / 2 * scale
            landmarks = tuple(origin + point * scale for point in map(complex, points[::2], points[1::2]))
            if 0 <= centre.real - x0 < width and 0 <= centre.imag - y0 < height and size_px >= 2:
                faces.append(Face(centre.real, centre.imag, size_px, confidence, _roll_deg(landmarks), landmarks))
        return faces

    def _fill_input(self, small_bgr: Pixels, left: int, top: int) -> None:
        tensor = self._input()[0]
        tensor.fill(-1)
        height, width = small_bgr.shape[:2]
        tensor[top : top + height, left : left + width] = cv2.LUT(
            cv2.cvtColor(small_bgr, cv2.COLOR_BGR2RGB), INPUT_LEVELS
        )
