"""The other faces in view during an attempt. Each must be live, or a recogniser could admit a picture's owner."""

import math
from collections import Counter

from livegate.door.rules import Rules
from livegate.door.visits import Phase, Visit, Visits, is_rival


class Bystanders:
    """Counts the frames in which each was seen beside the attempt's face. One frame may be a false detection."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._frames: Counter[Visit] = Counter()
        self._frame_s, self._paused = 0.0, False

    def follow(self, frame_s: float, front: Visit, visits: Visits, *, paused: bool) -> None:
        self._frame_s, self._paused = frame_s, paused
        self._frames = Counter({visit: self._frames[visit] for visit in visits if visit in self._frames})
        for visit in visits:
            if front.is_present and self._counts(visit, front) and (screened := visit.sighting.screened):
                self._frames[visit] += 1
                # Flaws and all: someone in a queue is often half hidden, and a picture must not hide behind one.
                visit.evidence.add_frame(frame_s, visit.face, screened, flawed=bool(visit.sighting.flaw))
                if self._is_live(visit):
                    visit.evidence.renew(forgive=True)

    def unproven(self) -> list[Visit]:
        """Those that keep the door shut for now."""
        return [visit for visit in self._frames if self._lingers(visit) and not self._is_live(visit)]

    def due(self) -> list[Visit]:
        """Those whose newest frame should be confirmed."""
        hopeful = (
            visit for visit in self.unproven() if visit.phase is not Phase.BARRED and not visit.evidence.is_spoof
        )
        return [visit for visit in hopeful if visit.is_present and visit.evidence.is_due(strict=True, again_s=math.inf)]

    def show_a_picture(self) -> bool:
        return any(visit.seems_pictured and self._frames[visit] > 1 for visit in self.unproven())

    def suspect_failures(self) -> bool:
        """Hold those that have failed a try to being clearly live. Gives whether there was a new one."""
        failed = [v for v in self._frames if v.evidence.is_in_debt and v.evidence.looks > 1 and not v.suspect]
        for visit in failed:
            visit.suspect = True
        return any(visit.phase is not Phase.BARRED for visit in failed)

    def _counts(self, visit: Visit, front: Visit) -> bool:
        if visit is front or not visit.is_present:
            return False
        large_enough = visit.face.size_px >= self._rules.bystander_share * front.face.size_px
        return is_rival(visit.face, front.face, self._rules) or (large_enough and visit.face.is_likely)

    def _lingers(self, visit: Visit) -> bool:
        if visit.is_poster or not visit.missing:
            return visit.is_present
        # A picture holds the door until it has left, even if the detector finds it only now and then.
        recent = visit.seems_pictured or self._frame_s - visit.seen_s <= self._rules.max_frame_gap_s
        return recent and self._frames[visit] > 1

    def _is_live(self, visit: Visit) -> bool:
        return visit.evidence.is_live(strict=visit.suspect or self._paused) and not visit.seems_pictured
