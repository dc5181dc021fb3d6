"""The other faces in view during an attempt. Each must be live, or a recogniser could admit a picture's owner."""

from collections import Counter

from livegate.door.rules import Rules
from livegate.door.visits import Visit, Visits, is_rival
from livegate.vision.result import Verdict


class Bystanders:
    """Counts the frames in which each was seen beside the attempt's face. One frame may be a false detection."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._frames: Counter[Visit] = Counter()
        self._frame_s = 0.0

    def follow(self, frame_s: float, front: Visit, visits: Visits) -> None:
        self._frame_s = frame_s
        self._frames = Counter({visit: self._frames[visit] for visit in visits if visit in self._frames})
        self._frames.update(visit for visit in visits if front.is_present and self._counts(visit, front))

    def unproven(self) -> list[Visit]:
        """Those that keep the door shut for now."""
        return [visit for visit in self._frames if self._lingers(visit) and not self._is_live(visit)]

    def show_a_picture(self) -> bool:
        return any(visit.seems_pictured and self._frames[visit] > 1 for visit in self.unproven())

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
        finding = visit.evidence.finding(strict=False)
        return finding is not None and finding.verdict is Verdict.LIVE and not visit.seems_pictured
