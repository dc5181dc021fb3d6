"""Who may start an attempt, and when."""

import math
from collections.abc import Sequence

from livegate.door.rules import Rules
from livegate.door.track import Track
from livegate.vision.faces import Face


class Turns:
    """Rations attempts: a pause after each spoof, a lock-out after several, and one verdict for a face that stays."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._spoofs = 0
        self.paused_until_s = -math.inf
        self._served: Track | None = None
        self._served_is_barred = False
        self._poster: Track | None = None
        self._poster_paused_until_s = -math.inf

    def admits(self, now_s: float, faces: Sequence[Face]) -> bool:
        """Whether the largest of `faces` may start an attempt. To be called for every frame."""
        rules = self._rules
        admitted = bool(faces) and now_s >= self.paused_until_s
        if self._served and now_s - self._served.seen_s > rules.leave_s:
            self._served = None
        if self._served:
            face = self._served.match(faces, rules.max_shift, rules.max_growth)
            if face:
                self._served = Track(face, now_s)
            # A served face that is not found may only have moved quickly.
            admitted = admitted and face is not None and face is not faces[0]
        if self._poster and now_s - self._poster.seen_s > rules.forgive_s:
            self._poster = None
        if self._poster and (face := self._at_poster(faces)):
            self._poster.seen_s = now_s
            admitted = admitted and (face is not faces[0] or now_s >= self._poster_paused_until_s)
        return admitted

    def serve(self, track: Track) -> None:
        """No more attempts for this face until it has left."""
        self._served, self._served_is_barred = track, False

    def invite(self) -> None:
        """Someone has shown a badge, so the face in view may try again. Not a poster: it would renew its lock-out."""
        if not self._served_is_barred:
            self._served = None

    def vouch(self, face: Face) -> None:
        """A live face shows that there is no poster in its place."""
        if self._at_poster([face]):
            self._poster = None

    def forgive(self) -> None:
        self._spoofs = 0

    def penalise(self, now_s: float, track: Track) -> float | None:
        """Count a spoof. Gives the length of the lock-out, if this starts one."""
        rules = self._rules
        if self._at_poster([track.face]):
            self._bar(now_s, track, rules.lockouts_s[-1])
            return None
        if now_s - self.paused_until_s > rules.forgive_s:
            self.forgive()
        penalties_s = rules.pauses_s + rules.lockouts_s
        self._spoofs = min(self._spoofs + 1, len(penalties_s))
        penalty_s = penalties_s[self._spoofs - 1]
        self.paused_until_s = now_s + penalty_s
        if self._spoofs <= len(rules.pauses_s):
            return None
        self._bar(now_s, track, penalty_s)
        return penalty_s

    def _bar(self, now_s: float, track: Track, pause_s: float) -> None:
        self._served, self._served_is_barred = track, True
        self._poster, self._poster_paused_until_s = Track(track.face, now_s), now_s + pause_s

    def _at_poster(self, faces: Sequence[Face]) -> Face | None:
        return self._poster.match(faces, self._rules.poster_shift, self._rules.poster_growth) if self._poster else None
