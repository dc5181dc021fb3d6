"""Following one face from frame to frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from livegate.door.rules import RULES, Rules
from livegate.vision.faces import Face


def has_rival(face: Face, faces: Sequence[Face], rules: Rules = RULES) -> bool:
    """Whether another of `faces` is too large to be someone in the queue."""
    return any(other is not face and other.size_px >= rules.rival_share * face.size_px for other in faces)


@dataclass(slots=True)
class Track:
    face: Face
    seen_s: float

    def match(self, faces: Sequence[Face], max_shift: float, max_growth: float) -> Face | None:
        """The nearest of `faces` that this one could have become."""
        alike = (face for face in faces if 1 / max_growth <= face.size_px / self.face.size_px <= max_growth)
        nearest = min(alike, key=self._shift, default=None)
        return nearest if nearest and self._shift(nearest) <= max_shift else None

    def _shift(self, face: Face) -> float:
        return math.hypot(face.centre_x - self.face.centre_x, face.centre_y - self.face.centre_y) / self.face.size_px
