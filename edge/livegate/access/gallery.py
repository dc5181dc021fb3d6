"""Whose face a template is."""

import math
from collections.abc import Sequence

import numpy as np

from livegate.door.events import Reason
from livegate.vision.recognition import Template

# The likeness at which two faces are one person's (docs/members.md).
THRESHOLD = 0.52
# Each member is one more chance of a false match, so above this many the threshold rises, by so much for each tenfold.
_FEW_MEMBERS, _RISE = 100, 0.06
# A second member this close to the best makes the face nobody's, even under the threshold.
_MARGIN = 0.05


def threshold_for(member_count: int) -> float:
    return THRESHOLD + _RISE * math.log10(max(1, member_count / _FEW_MEMBERS))


class Gallery:
    """One face for each member, as the rows of a matrix."""

    def __init__(self, ids: Sequence[int], faces: Template) -> None:
        self._ids, self._faces = list(ids), faces
        self._threshold = threshold_for(len(ids))

    def identify(self, templates: Sequence[Template]) -> int | Reason:
        """The one member whom every template shows, or why there is none."""
        if not self._ids:
            return Reason.UNKNOWN_FACE
        likeness = np.array(templates) @ self._faces.T
        best = likeness.max(1, keepdims=True)
        if not (best >= self._threshold).all():
            return Reason.UNKNOWN_FACE
        (close,) = np.nonzero((likeness >= np.minimum(self._threshold, best - _MARGIN)).any(0))
        return self._ids[close[0]] if len(close) == 1 else Reason.AMBIGUOUS_FACE

    def verify(self, templates: Sequence[Template], member_id: int) -> bool:
        """Whether every template shows this member. The others do not matter, since a badge has named one."""
        if member_id not in self._ids:
            return False
        return bool((np.array(templates) @ self._faces[self._ids.index(member_id)] >= THRESHOLD).all())

    def look_alike(self, face: Template, other_than: int | None) -> int | None:
        """Another member whom the door could take this face for."""
        likeness = self._faces @ face
        ranked = (self._ids[index] for index in np.argsort(-likeness)[:2] if likeness[index] >= self._threshold)
        return next((member_id for member_id in ranked if member_id != other_than), None)
