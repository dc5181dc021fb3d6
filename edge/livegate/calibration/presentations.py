"""Samples as presentations: each time that one face, print or screen was put before the camera."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic

import cv2
import numpy as np

from livegate.datasets.samples import Sample
from livegate.datasets.scores import Made, QualityGate, map_faces
from livegate.door.rules import RULES
from livegate.errors import DataError
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels

_THUMBNAIL_PX = 32, 24
# In grey levels, as a root mean square. Re-encoding or resizing a frame moves its thumbnail by less.
_SAME_FRAME_LEVELS = 2.5


@dataclass
class Presentation(Generic[Made]):
    """`judged` has an entry for each different frame that passes the quality gate. `copies` were merged into it."""

    samples: list[Sample] = field(default_factory=list)
    judged: list[Made] = field(default_factory=list)
    thumbnails: set[bytes] = field(default_factory=set)
    copies: int = 0

    @property
    def label(self) -> str:
        return self.samples[0].label

    @property
    def is_whole(self) -> bool:
        """Whether it has the frames that the door needs for a verdict."""
        return len(self.judged) >= RULES.min_frames

    def __str__(self) -> str:
        first = self.samples[0]
        return str(first.path) if len(self.samples) == 1 else f"{first.path} and {len(self.samples) - 1} more files"


def gather_presentations(
    samples: Sequence[Sample], find_flaw: QualityGate, judge: Callable[[Pixels, Face], Made]
) -> list[Presentation[Made]]:
    """One for each video, clip of a manifest, or folder of loose pictures. Those that share a frame become one."""

    def look(frame_bgr: Pixels, face: Face) -> tuple[bytes, Made | None]:
        thumbnail = cv2.resize(frame_bgr, _THUMBNAIL_PX, interpolation=cv2.INTER_AREA).tobytes()
        return thumbnail, None if find_flaw(frame_bgr, face) else judge(frame_bgr, face)

    samples = [sample for sample in samples if sample.kind == "frame"]
    by_name: dict[object, Presentation[Made]] = {}
    for sample, looks in zip(samples, map_faces(samples, look, "scoring"), strict=True):
        name = sample.recording if sample.is_video or sample.clip else (sample.label, sample.path.parent)
        presentation = by_name.setdefault(name, Presentation())
        presentation.samples.append(sample)
        for thumbnail, judged in filter(None, looks):
            if judged is not None and thumbnail not in presentation.thumbnails:
                presentation.judged.append(judged)
            presentation.thumbnails.add(thumbnail)
    return _merge_copies(list(by_name.values()))


def _merge_copies(presentations: list[Presentation[Made]]) -> list[Presentation[Made]]:
    owner = np.repeat(np.arange(len(presentations)), [len(each.thumbnails) for each in presentations])
    pixels = np.frombuffer(b"".join(thumbnail for each in presentations for thumbnail in each.thumbnails), np.uint8)
    levels = pixels.reshape(-1, 3 * _THUMBNAIL_PX[0] * _THUMBNAIL_PX[1]) - np.float32(128)
    squares, leader = np.square(levels).sum(1), np.arange(len(presentations))
    for index, presentation in enumerate(presentations):
        start, end = np.searchsorted(owner, [index, index + 1])
        distances = squares[start:end, None] + squares[:start] - 2 * levels[start:end] @ levels[:start].T
        twins = np.unique(owner[:start][(distances < _SAME_FRAME_LEVELS**2 * levels.shape[1]).any(0)])
        for twin in twins:
            if (presentations[twin].label == "live") != (presentation.label == "live"):
                raise DataError(f"one picture is both live and an attack: in {presentations[twin]}, and {presentation}")
        joined = np.isin(leader, leader[[*twins, index]])
        leader[joined] = leader[joined].min()
    for index, presentation in enumerate(presentations):
        if (first := presentations[leader[index]]) is not presentation:
            first.samples += presentation.samples
            first.judged += presentation.judged if presentation.thumbnails - first.thumbnails else []
            first.copies += 1
    return [presentation for index, presentation in enumerate(presentations) if leader[index] == index]
