"""What the loop made of one frame. It is there to be shown, and decides nothing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, TypeVarTuple

from livegate.vision.faces import Face
from livegate.vision.pixels import Pixels
from livegate.vision.result import Score

Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")


@dataclass(slots=True, eq=False)
class Sight:
    """A stage that did not run leaves no score and no time. Nothing changes once `Door.see` has returned."""

    frame_bgr: Pixels
    faces: Sequence[Face] = ()
    screened: Score | None = None
    confirmed: Score | None = None
    stage_s: dict[str, float] = field(default_factory=dict)

    def timed(self, stage: str, work: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome:
        started_s = time.perf_counter()
        outcome = work(*arguments)
        self.stage_s[stage] = time.perf_counter() - started_s
        return outcome
