"""An authoriser hook that opens for the people whose photos are in `members`, beside it (docs/recognition.md)."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dlib
import numpy as np

import livegate
from livegate.door.hooks import Request
from livegate.errors import ImageError
from livegate.vision.faces import FaceFinder

MEMBERS = Path(__file__).with_name("members")
# dlib's own 0.6 lets strangers in, since each is compared with every member.
MAX_DISTANCE = 0.45


def decide(request: Request) -> bool:
    names = _worker.submit(_identify, request.frames_bgr, request.boxes).result()
    return len(names) == 1 and None not in names


def _identify(frames_bgr: tuple[np.ndarray, ...], boxes: tuple[tuple[int, ...], ...]) -> set[str | None]:
    """Who is in each box. No other face in the frame has been judged live."""
    members, names = _members(), set()
    for face in map(_describe, frames_bgr, boxes):
        distance, name = min(((np.linalg.norm(face - known), name) for name, known in members), default=(1, None))
        names.add(name if distance <= MAX_DISTANCE else None)
    return names


def _members() -> list[tuple[str, np.ndarray]]:
    """Listed anew each time, so that deleting a folder shuts that person out at once."""
    photos = ((photo.parent.name, _enrol(photo, photo.stat().st_mtime_ns)) for photo in MEMBERS.glob("*/*"))
    return [(name, face) for name, face in photos if face is not None]


@cache
def _enrol(photo: Path, _version: int) -> np.ndarray | None:
    try:
        image_bgr = livegate.read_image(photo)
        if len(faces := FaceFinder().find(image_bgr)) != 1:
            raise ImageError(f"it must show one face, and shows {len(faces)}")
    except ImageError as error:
        print(f"Leaving out {photo}: {error}", file=sys.stderr)
        return None
    return _describe(image_bgr, faces[0].box)


def _describe(image_bgr: np.ndarray, box: tuple[int, ...]) -> np.ndarray:
    find_landmarks, network = _models()
    left, top, width, height = box
    image_rgb = image_bgr[..., ::-1].copy()
    landmarks = find_landmarks(image_rgb, dlib.rectangle(left, top, left + width, top + height))
    return np.array(network.compute_face_descriptor(image_rgb, landmarks))


@cache
def _models() -> tuple[Any, Any]:
    # Found and not imported, since the package needs the retired pkg_resources.
    folder = Path(find_spec("face_recognition_models").origin).with_name("models")
    return (
        dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat")),
        dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat")),
    )


# dlib holds Python's lock while it works. In the door's process that would be a gap in the evidence.
if multiprocessing.current_process().name == "MainProcess":
    _worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_members)
    _worker.submit(bool).result()  # The door starts once the members are loaded.
