"""From a face to a template, with OpenCV's SFace. Two templates of one person have a high dot product."""

import hashlib
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from livegate.errors import BundleError
from livegate.files import open_file
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels

Template = NDArray[np.float32]

TEMPLATE_SIZE = 128
SFACE_SHA256 = "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee"
SFACE_BYTES = 10_667_852
_INPUT_PX = 112
# Where the network expects the detector's four landmarks.
_LANDMARKS = np.array([38.3 + 51.7j, 73.5 + 51.5j, 56.0 + 71.7j, 56.1 + 92.3j])


def require_sface(content: bytes, origin: object) -> bytes:
    """Templates and thresholds hold for this one file."""
    if hashlib.sha256(content).hexdigest() != SFACE_SHA256:
        raise BundleError(f"{origin} is not OpenCV's SFace (2021dec, int8bq): it is damaged, or another model")
    return content


def align(image_bgr: Pixels, face: Face) -> Pixels:
    """The face, upright and at the network's size, by the similarity that best fits its landmarks."""
    found = np.array(face.landmarks)
    centred = found - found.mean()
    turn = np.vdot(centred, _LANDMARKS) / np.vdot(centred, centred)
    move = _LANDMARKS.mean() - turn * found.mean()
    # Warped at twice the size and then halved, against aliasing in a large photo.
    matrix = 2 * np.array([[turn.real, -turn.imag, move.real + 0.25], [turn.imag, turn.real, move.imag + 0.25]])
    large_bgr = cv2.warpAffine(image_bgr, matrix, (2 * _INPUT_PX, 2 * _INPUT_PX), borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(large_bgr, (_INPUT_PX, _INPUT_PX), interpolation=cv2.INTER_AREA)


def unit(vectors: Template) -> Template:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


class Recogniser:
    """Makes templates. Use one in each thread."""

    def __init__(self, path: Path) -> None:
        try:
            with open_file(path) as file:
                content = require_sface(file.read(SFACE_BYTES + 1), path)
        except OSError as error:
            raise BundleError(f"cannot read the face recogniser {path}: {error.strerror}") from error
        # Not FaceRecognizerSF, which cannot run this file on OpenCV 5.
        self._network = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
        # The first run sets the network up, and no visitor should wait for that.
        self._run(np.zeros((_INPUT_PX, _INPUT_PX, 3), np.uint8))

    def template(self, image_bgr: Pixels, face: Face) -> Template:
        return unit(self._run(align(image_bgr, face)))

    def _run(self, aligned_bgr: Pixels) -> Template:
        self._network.setInput(cv2.dnn.blobFromImage(aligned_bgr, swapRB=True), "data")
        return self._network.forward()[0].astype(np.float32)
