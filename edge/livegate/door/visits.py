"""The faces at the door, each followed from its arrival until it has left."""

from collections.abc import Iterator
from enum import Enum, auto

from livegate.door.events import Reason
from livegate.door.evidence import Evidence
from livegate.door.messages import FacesSeen, Sighting
from livegate.door.rules import Rules
from livegate.vision.cascade import Thresholds
from livegate.vision.faces import Face
from livegate.vision.result import RetryReason


class Phase(Enum):
    # In view, and free to have the next attempt.
    QUEUEING = auto()
    # The three phases of an attempt: gathering evidence, live and awaiting a grant, and awaiting the audit log.
    JUDGING = auto()
    WAITING = auto()
    RECORDING = auto()
    # Turned away, and judged once more when the pause is over.
    RESTING = auto()
    # It has had its answer, and gets another only for a badge.
    SERVED = auto()
    # A spoof, or doubted twice. Nothing more until it has left.
    BARRED = auto()


class Visit:
    """One face, from its arrival until it has left. `broken` says why the newest frame broke its run, if it did."""

    def __init__(self, sighting: Sighting, frame_s: float, evidence: Evidence) -> None:
        self.sighting, self.seen_s, self.evidence = sighting, frame_s, evidence
        self.phase = Phase.QUEUEING
        self.missing = False
        self.broken: Reason | None = None
        # It was doubted, or took the place of a face that had failed, so it has to be clearly live.
        self.suspect = False
        self.doubted = False
        # The advice that it was last given, which is not repeated.
        self.told: str | None = None

    @property
    def face(self) -> Face:
        return self.sighting.face

    @property
    def is_poster(self) -> bool:
        return self.sighting.screened is None

    @property
    def is_present(self) -> bool:
        return not (self.missing or self.is_poster)

    @property
    def seems_pictured(self) -> bool:
        return self.phase is Phase.BARRED or self.evidence.last_failed

    @property
    def may_be_a_poster(self) -> bool:
        """It was turned away, or hangs where it cannot be judged."""
        out_of_reach = self.sighting.flaw in (RetryReason.TOO_SMALL, RetryReason.CUT_OFF, RetryReason.UNCLEAR)
        return self.phase is Phase.BARRED or self.doubted or (out_of_reach and not self.evidence.looks)


class Visits:
    def __init__(self, rules: Rules, thresholds: Thresholds) -> None:
        self._rules, self._thresholds = rules, thresholds
        self._visits: dict[int, Visit] = {}

    def __iter__(self) -> Iterator[Visit]:
        return iter(self._visits.values())

    def get(self, appearance: int) -> Visit | None:
        return self._visits.get(appearance)

    def new_evidence(self) -> Evidence:
        return Evidence(self._rules, self._thresholds)

    def follow(self, seen: FacesSeen) -> None:
        rules, frame_s = self._rules, seen.frame_s
        self._visits = {
            appearance: visit
            for appearance, visit in self._visits.items()
            if frame_s - visit.seen_s <= (rules.leave_s if visit.missing else rules.forget_s)
        }
        sightings = {sighting.appearance: sighting for sighting in seen.sightings}
        absent = [visit for appearance, visit in self._visits.items() if appearance not in sightings]
        for visit in absent:
            replaced = any(is_rival(each.face, visit.face, rules) for each in seen.sightings if each.screened)
            gone = frame_s - visit.seen_s > rules.max_absence_s
            visit.missing, visit.broken = True, Reason.UNSTEADY if replaced else Reason.LEFT if gone else None
        for appearance, sighting in sightings.items():
            if known := self._visits.get(appearance):
                known.broken = self._discontinuity(known, frame_s, sighting.face)
                known.sighting, known.seen_s, known.missing = sighting, frame_s, False
            else:
                self._visits[appearance] = self._arrive(frame_s, sighting, absent)
        for visit in self:
            if visit.broken:
                visit.evidence.break_run()

    def next_in_turn(self, *, paused: bool) -> Visit | None:
        """The largest face that may have an attempt, and is not well behind another. One with no flaw goes first."""
        present = sorted((visit for visit in self if visit.is_present), key=lambda visit: -visit.face.size_px)
        free = [Phase.QUEUEING] if paused else [Phase.QUEUEING, Phase.RESTING]
        ready = [
            visit for visit in present if visit.phase in free and is_rival(visit.face, present[0].face, self._rules)
        ]
        return min(ready, key=lambda visit: bool(visit.sighting.flaw), default=None)

    def _discontinuity(self, visit: Visit, frame_s: float, face: Face) -> Reason | None:
        if frame_s - visit.seen_s > self._rules.max_frame_gap_s:
            return Reason.TOO_FEW_FRAMES
        return None if self._follows(face, visit.face) else Reason.UNSTEADY

    def _follows(self, face: Face, earlier: Face) -> bool:
        return face.is_near(earlier, self._rules.max_shift, self._rules.max_growth)

    def _arrive(self, frame_s: float, sighting: Sighting, absent: list[Visit]) -> Visit:
        visit = Visit(sighting, frame_s, self.new_evidence())
        for earlier in absent:
            # It may be the same thing, blurred or turned: a picture must not be rid of its past by changing.
            visit.suspect |= not earlier.is_poster and (earlier.suspect or earlier.phase is Phase.BARRED)
            at_once = frame_s - earlier.seen_s <= self._rules.max_absence_s
            # Nobody can take a person's place between two frames.
            if earlier.phase is Phase.SERVED and at_once and self._follows(sighting.face, earlier.face):
                visit.phase = Phase.SERVED
        return visit


def is_rival(face: Face, front: Face, rules: Rules) -> bool:
    return face.size_px >= rules.rival_share * front.size_px
