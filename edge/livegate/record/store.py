"""The folder of recordings: LABEL/PERSON/TIME.mkv and camera.json, readable by their owner alone."""

import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import cv2

from livegate.calibration.camera import CAMERA_FILE, CameraIdentity, encode_camera, read_camera
from livegate.datasets.samples import LABELS
from livegate.errors import DataError, ImageError
from livegate.record.takes import CLIP_FPS
from livegate.vision.pixels import Pixels
from livegate.vision.video import read_video

_MAX_NAME_CHARS = 40


class Store:
    def __init__(self, root: Path, person: str, camera: CameraIdentity) -> None:
        """Refuses a folder that would mix two cameras, or in which new clips would not be found."""
        plain = person.isprintable() and person == person.strip(". ") and not {"/", "\\"} & set(person)
        if not (plain and 0 < len(person) <= _MAX_NAME_CHARS):
            raise DataError(f"--person must be a folder's name of up to {_MAX_NAME_CHARS} characters, not {person!r}")
        earlier = read_camera(root)
        if earlier and not earlier.matches(camera):
            raise DataError(f"{root} holds recordings from {earlier}, and this is {camera}: choose a new --out")
        if (root / "manifest.csv").exists():
            raise DataError(f"{root} has a manifest.csv, which would hide new clips: choose a new --out")
        if not earlier and any((root / label).exists() for label in LABELS):
            raise DataError(f"{root} holds samples from an unknown camera: choose a new --out")
        root.mkdir(0o700, parents=True, exist_ok=True)
        if not os.access(root, os.W_OK):
            raise DataError(f"cannot write to {root}: choose another --out")
        self._root, self._person, self._camera = root, person, camera

    def add(self, label: str, frames_bgr: Sequence[Pixels]) -> Path:
        content, folder = _encode(frames_bgr), self._root / label / self._person
        with suppress(FileExistsError):
            _create(self._root / CAMERA_FILE, encode_camera(self._camera))
        for level in (folder.parent, folder):
            level.mkdir(0o700, exist_ok=True)
        stem = time.strftime("%Y%m%d-%H%M%S")
        path = next(name for number in count(1) if not (name := folder / f"{stem}-{number}.mkv").exists())
        _create(path, content)
        return path


def _create(path: Path, content: bytes) -> None:
    """Never replaces a file, and leaves no half of one."""
    file = open(path, "xb", opener=partial(os.open, mode=0o600))  # noqa: SIM115
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise


def _encode(frames_bgr: Sequence[Pixels]) -> bytes:
    """Lossless, so that a threshold is placed on the very pixels that the door would judge."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mkv")
        height, width = frames_bgr[0].shape[:2]
        writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"FFV1"), CLIP_FPS, (width, height))
        for frame_bgr in frames_bgr:
            writer.write(frame_bgr)
        writer.release()
        # OpenCV does not report a write that failed.
        with suppress(ImageError):
            if sum(1 for _ in read_video(path)) == len(frames_bgr):
                return path.read_bytes()
    raise DataError(f"cannot encode a clip in {tempfile.gettempdir()}: is the disk full?")
