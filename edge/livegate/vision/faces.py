"""Finding faces with BlazeFace (short range)."""

import cmath
import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.vision.pixels import INPUT_LEVELS, Pixels, resize
from livegate.vision.runtime import load_interpreter

DETECTOR_PATH = Path(__file__).parents[1] / "models" / "face_detection_short_range.tflite"
_INPUT_PX = 128
_SAME_FACE_IOU = 0.3


@dataclass(frozen=True, slots=True)
class Face:
    """A square from the eyebrows to the chin, in pixels. It may reach beyond the image."""

    centre_x: float
    centre_y: float
    size_px: float
    confidence: float = 1.0
    roll_deg: float = 0.0

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        half, size = self.size_px / 2, round(self.size_px)
        return round(self.centre_x - half), round(self.centre_y - half), size, size


def _anchor_centres_px() -> NDArray[np.float32]:
    layers = []
    for stride_px, anchors_per_cell in ((8, 2), (16, 6)):
        centres = np.arange(stride_px / 2, _INPUT_PX, stride_px, dtype=np.float32)
        layers.append(np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2).repeat(anchors_per_cell, 0))
    return np.concatenate(layers)


def _merge_overlapping(rows: NDArray[np.float32], confidences: NDArray[np.float32]) -> list[tuple[list[float], float]]:
    """Average the detections of each face by confidence, which is steadier between frames than taking the best."""
    merged = []
    while len(rows):
        best = confidences.argmax()
        lows, highs = rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2
        shared = np.maximum(np.minimum(highs, highs[best]) - np.maximum(lows, lows[best]), 0).prod(1)
        areas = rows[:, 2] * rows[:, 3]
        same = shared >= _SAME_FACE_IOU * (areas + areas[best] - shared)
        same[best] = True
        weights = confidences[same]
        merged.append(((weights @ rows[same] / weights.sum()).tolist(), float(confidences[best])))
        rows, confidences = rows[~same], confidences[~same]
    return merged


def _roll_deg(*landmarks: float) -> float:
    """From the line down to the mouth as well as that of the eyes, which shrinks to a point as the head turns."""
    right_eye, left_eye, _, mouth = map(complex, landmarks[::2], landmarks[1::2])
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
        """The faces with a confidence of 0.5 or more, largest first."""
        height, width = image_bgr.shape[:2]
        scale = max(height, width) / _INPUT_PX
        small_width, small_height = max(1, round(width / scale)), max(1, round(height / scale))
        left, top = (_INPUT_PX - small_width) // 2, (_INPUT_PX - small_height) // 2
        self._fill_input(resize(image_bgr, small_width, small_height, max_halvings=1), left, top)
        self._interpreter.invoke()

        logits = self._logits()[0, :, 0]
        hits = np.flatnonzero(logits >= 0)
        # Centre, size, right eye, left eye, nose, mouth.
        rows = self._regressors()[0, hits, :12]
        rows[:, :2] += self._anchors_px[hits]
        faces = [
            Face(
                centre_x=(x - left) * scale,
                centre_y=(y - top) * scale,
                size_px=(box_width + box_height) / 2 * scale,
                confidence=confidence,
                roll_deg=_roll_deg(*landmarks),
            )
            for (x, y, box_width, box_height, *landmarks), confidence in _merge_overlapping(
                rows, 1 / (1 + np.exp(-logits[hits]))
            )
        ]
        inside = (face for face in faces if 0 <= face.centre_x < width and 0 <= face.centre_y < height)
        return sorted((face for face in inside if face.size_px >= 2), key=lambda face: -face.size_px)

    def _fill_input(self, small_bgr: Pixels, left: int, top: int) -> None:
        tensor = self._input()[0]
        tensor.fill(-1)
        height, width = small_bgr.shape[:2]
        tensor[top : top + height, left : left + width] = cv2.LUT(
            cv2.cvtColor(small_bgr, cv2.COLOR_BGR2RGB), INPUT_LEVELS
        )
