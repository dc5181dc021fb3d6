"""Numbering faces by their appearance, so that the door can tell a swap from a movement."""

from collections.abc import Sequence
from itertools import count, product
from typing import NamedTuple

from livegate.door.rules import Rules
from livegate.vision.appearance import MIN_LIKENESS, Appearance
from livegate.vision.faces import Face

# After an absence, the next in the queue may stand in the same place and the same light.
_MIN_LIKENESS_ON_RETURN = 0.8
# Shared, so that no number comes again when the camera changes its size.
_numbers = count()


class Track(NamedTuple):
    number: int
    face: Face
    appearance: Appearance
    first_s: float
    seen_s: float


class Tracks:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._tracks: list[Track] = []

    def recent_faces(self, time_s: float) -> list[Face]:
        return [track.face for track in self._tracks if time_s - track.seen_s <= self._rules.max_frame_gap_s]

    def follow(self, time_s: float, faces: Sequence[tuple[Face, Appearance]]) -> list[Track]:
        """A track for each of `faces`. The nearest pairs are tried first, since two faces can look alike."""
        rules, earlier = self._rules, {track.number: track for track in self._tracks}
        found: dict[int, Track] = {}
        pairs = sorted(product(enumerate(faces), self._tracks), key=lambda pair: pair[0][1][0].shift(pair[1].face))
        for (index, (face, appearance)), track in pairs:
            needed = MIN_LIKENESS if time_s - track.seen_s <= rules.max_frame_gap_s else _MIN_LIKENESS_ON_RETURN
            if index not in found and track.number in earlier and appearance.likeness(track.appearance) >= needed:
                found[index] = Track(track.number, face, appearance, earlier.pop(track.number).first_s, time_s)
        tracks = [found.get(i) or Track(next(_numbers), *pair, time_s, time_s) for i, pair in enumerate(faces)]
        self._tracks = tracks + [track for track in earlier.values() if time_s - track.seen_s <= rules.leave_s]
        return tracks
