"""What the camera sees when nobody is there. A screen that fills the view hides it, and a visitor does not."""

import math
from collections.abc import Sequence

from livegate.door.rules import MARGIN_S, Rules
from livegate.vision.background import Background, Shown
from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels

# Such as by day and by night, with a door open and shut.
_MAX_VIEWS = 4


class Scene:
    """The empty views that have lasted long enough to be trusted, newest first."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._views: list[Background] = []
        self._candidate: Background | None = None
        self._learnt_s = -math.inf
        self._candidate_s = self._strange_s = 0.0
        # A face has been seen against the blank view, so the lens is not covered.
        self._blank_is_a_wall = False
        self.problem: str | None = None

    def learn(self, time_s: float, frame_bgr: Pixels) -> None:
        """Take a frame with nobody in it."""
        rules = self._rules
        if time_s - self._learnt_s < (rules.max_asleep_s if self._views else rules.learn_first_s) - MARGIN_S:
            return
        # The time during which somebody stood there does not count.
        elapsed_s, self._learnt_s = min(time_s - self._learnt_s, 1.5 * rules.max_asleep_s), time_s
        view = Background(frame_bgr)
        if self._candidate and self._candidate.is_same(view):
            self._candidate_s += elapsed_s
        else:
            self._candidate, self._candidate_s = view, 0.0
        if self._candidate_s >= (rules.learn_scene_s if self._views else rules.learn_first_s) - MARGIN_S:
            others = [known for known in self._views if not known.is_same(view)]
            self._views, self._candidate, self._candidate_s = [view, *others][:_MAX_VIEWS], view, 0.0
        problem = self._judge(view)
        self._strange_s = self._strange_s + elapsed_s if problem else 0.0
        self.problem = problem if self._strange_s > rules.scene_fault_s else None

    def surrounds(self, frame_bgr: Pixels, faces: Sequence[Face]) -> Shown:
        """Whether the scene is in sight round these faces, of which the first is in front."""
        if not (detailed := [known for known in self._views if not known.is_blank]):
            return Shown.UNKNOWN
        view, findings = Background(frame_bgr), []
        for known in detailed:
            findings.append(view.shows(known, faces))
            if findings[-1] is Shown.YES:
                return Shown.YES
        if len(detailed) < len(self._views) and view.is_blank_around(faces):
            self._blank_is_a_wall = True
            return Shown.UNKNOWN
        return min(findings, key=lambda shown: shown.value)

    def _judge(self, view: Background) -> str | None:
        detailed = [known for known in self._views if not known.is_blank]
        if view.is_blank:
            covered = view.is_dark or (detailed and not self._blank_is_a_wall)
            return "the view is dark or blank: is the lens covered?" if covered else None
        if not detailed:
            # There is nothing to protect, and a camera's first frames are often black.
            self._views = []
            return None
        if all(view.shows(known) is not Shown.YES for known in detailed):
            return f"the view has changed, and is learnt when it has been empty for {self._rules.learn_scene_s:g} s"
        # Otherwise covering the lens once would excuse a plain background for ever.
        self._views, self._blank_is_a_wall = detailed, False
        return None
