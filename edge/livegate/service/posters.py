"""Faces that belong to the scene, since they never move."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from livegate.door.rules import MARGIN_S, Rules
from livegate.vision.appearance import Appearance
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels

# How far the detector's box wanders on a picture that is still, and how well the pixels under it then correlate.
_MAX_SHIFT, _MAX_GROWTH, _MIN_STILLNESS = 0.2, 1.3, 0.9
# The detector finds a small poster only now and then, and a queue can hide one for long.
_UNSEEN_S, _HIDDEN_S = 3.0, 3600.0
_MAX_POSTERS = 16


@dataclass(slots=True, eq=False)
class StillFace:
    """A face that has not moved for `still_s`, and nor has any other face in view."""

    face: Face
    appearance: Appearance
    seen_s: float
    from_the_start: bool
    still_s: float = 0.0
    is_poster: bool = False


class Posters:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._known: list[StillFace] = []
        self._started_s: float | None = None
        self._seen_s = -math.inf

    def follow(
        self, time_s: float, frame_bgr: Pixels, faces: Sequence[tuple[Face, Appearance]], *, front_may_be_one: bool
    ) -> list[StillFace]:
        """An entry for each of `faces`. Those that were there from the start need not wait, if `front_may_be_one`."""
        rules = self._rules
        self._started_s = time_s if self._started_s is None else self._started_s
        elapsed_s, self._seen_s = min(time_s - self._seen_s, 1.5 * rules.max_asleep_s), time_s
        self._known = [
            still for still in self._known if time_s - still.seen_s <= (_HIDDEN_S if still.is_poster else _UNSEEN_S)
        ]
        matches = [self._match(frame_bgr, face) for face, _ in faces]
        at_start = time_s - self._started_s <= rules.learn_first_s
        entries = [match or StillFace(*pair, time_s, at_start) for match, pair in zip(matches, faces, strict=True)]
        for still in entries:
            still.seen_s = time_s
            still.still_s = still.still_s + elapsed_s if all(matches) or still.is_poster else 0.0
            early = still.from_the_start and front_may_be_one
            still.is_poster |= (
                still.still_s >= (rules.learn_first_poster_s if early else rules.learn_scene_s) - MARGIN_S
            )
        # A face that has moved starts again, so its old entry goes.
        kept = (
            still
            for still in self._known
            if still not in entries and (still.is_poster or not any(_is_at(face, still) for face, _ in faces))
        )
        self._known = entries + sorted(kept, key=lambda still: not still.is_poster)[:_MAX_POSTERS]
        return entries

    def _match(self, frame_bgr: Pixels, face: Face) -> StillFace | None:
        for still in self._known:
            if _is_at(face, still) and Appearance(frame_bgr, still.face).stillness(still.appearance) >= _MIN_STILLNESS:
                return still
        return None


def _is_at(face: Face, still: StillFace) -> bool:
    return face.is_near(still.face, _MAX_SHIFT, _MAX_GROWTH)
