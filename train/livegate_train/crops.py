"""Face crops on disk. They are made once and read through a memory map, so no set has to fit in memory."""

import copy
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from livegate.datasets.samples import Sample
from livegate.datasets.scores import map_faces
from livegate.errors import DataError
from livegate.vision.crop import View
from livegate.vision.network import Floats
from livegate.vision.pixels import Pixels, resize


class Crop(NamedTuple):
    """`image_bgr` is None for a frame with no face. `opinion` is a teaching bundle's.

    A `faint` crop need not show its label: a screen with no edge in view may well look live.
    """

    image_bgr: Pixels | None
    label: str
    simulated: bool = False
    faint: bool = False
    opinion: Floats | None = None


class _Index(msgspec.Struct):
    size_px: int = 0
    faceless: int = 0
    labels: list[str] = []
    simulated: list[bool] = []
    # Only beside opinions.
    faint: list[bool] = []


class CropSet:
    def __init__(self, stem: Path) -> None:
        self.stem = stem
        index = msgspec.json.decode(stem.with_suffix(".json").read_bytes(), type=_Index)
        self.faceless = index.faceless
        self.labels, self.simulated = np.array(index.labels), np.array(index.simulated)
        self.is_live = self.labels == "live"
        shape = len(self.labels), index.size_px, index.size_px, 3
        self.images_bgr = np.asarray(np.memmap(stem.with_suffix(".bgr"), np.uint8, "r", shape=shape))
        self._rows, self._faint = np.arange(len(self.labels)), np.array(index.faint)

    def __len__(self) -> int:
        return len(self.labels)

    def opinions(self) -> tuple[Floats, NDArray[np.bool_]]:
        """The teaching bundle's, for crops that were simulated with one, and which of them are faint."""
        every = np.fromfile(self.stem.with_suffix(".opinions"), np.float32).reshape(len(self.images_bgr), -1)
        return every[self._rows], self._faint[self._rows]

    def where(self, chosen: NDArray[np.bool_]) -> "CropSet":
        """Some of the crops, read from the same file."""
        part = copy.copy(self)
        part._rows, part.labels = self._rows[chosen], self.labels[chosen]
        part.simulated, part.is_live = self.simulated[chosen], self.is_live[chosen]
        return part

    def stored(self, index: int) -> Pixels:
        return self.images_bgr[self._rows[index]]

    def crop(self, index: int, size_px: int) -> Pixels:
        return resize(self.stored(index), size_px, size_px)

    def views(self, indices: NDArray[np.intp], view: View, mirrored: NDArray[np.bool_] | None = None) -> Pixels:
        crops_bgr = np.empty((len(indices), view.size_px, view.size_px, 3), np.uint8)
        for position, index in enumerate(indices):
            crop_bgr = self.crop(index, view.size_px)
            crops_bgr[position] = cv2.flip(crop_bgr, 1) if mirrored is not None and mirrored[position] else crop_bgr
        return view.of_crops(crops_bgr)


def fingerprint(samples: Iterable[Sample], *settings: object) -> str:
    """Changes when a file, its label or a setting does."""
    digest = hashlib.sha256(repr(settings).encode())
    for sample in samples:
        stat = sample.path.stat()
        digest.update(repr((sample, stat.st_size, stat.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def cached_crops(stem: Path, make: Callable[[], Iterable[Crop]]) -> CropSet:
    """The set at `stem`, made first if it is not complete. The index is written last, and marks it complete."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return CropSet(stem)
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".json").unlink(missing_ok=True)
    index, opinions = _Index(), []
    with stem.with_suffix(".bgr").open("wb") as file:
        for crop in make():
            if crop.image_bgr is None:
                index.faceless += 1
                continue
            file.write(crop.image_bgr.tobytes())
            index.size_px = len(crop.image_bgr)
            index.labels.append(crop.label)
            index.simulated.append(crop.simulated)
            if crop.opinion is not None:
                index.faint.append(crop.faint)
                opinions.append(crop.opinion.astype(np.float32))
    if opinions:
        np.stack(opinions).tofile(stem.with_suffix(".opinions"))
    live_count = index.labels.count("live")
    if live_count in (0, len(index.labels)):
        raise DataError(
            f"the {stem.name.partition('-')[0]} split has {live_count} live faces and "
            f"{len(index.labels) - live_count} attacks, and needs both; {index.faceless} of its frames have no face"
        )
    stem.with_suffix(".part").write_bytes(msgspec.json.encode(index))
    stem.with_suffix(".part").replace(stem.with_suffix(".json"))
    return CropSet(stem)


def crop_samples(samples: Sequence[Sample], view: View, title: str, frame_step: int = 1) -> Iterator[Crop]:
    """The largest face of each frame, cut exactly as the door cuts it."""

    for sample, crops_bgr in zip(samples, map_faces(samples, view.crop, f"cropping {title}", frame_step), strict=True):
        yield from (Crop(crop_bgr, sample.label) for crop_bgr in crops_bgr)
