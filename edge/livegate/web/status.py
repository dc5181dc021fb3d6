"""All that the pages know of the running door. None of it changes once it is made, so any thread may read it."""

from typing import NamedTuple

from livegate.door.messages import FacesSeen
from livegate.door.visits import Phase
from livegate.vision.pixels import Pixels
from livegate.vision.result import Score


class Examined(NamedTuple):
    """A frame that was searched for faces. `advice` is what its visitor should put right, or "idle" with none there."""

    seen: FacesSeen
    frame_bgr: Pixels
    advice: str | None
    stage_s: dict[str, float]


class Confirmation(NamedTuple):
    score: Score
    duration_s: float


class Status(NamedTuple):
    """The newest frame, and the last of each kind of work. `badges` counts all that have been shown."""

    frame_bgr: Pixels | None = None
    examined: Examined | None = None
    confirmation: Confirmation | None = None
    paused_s: float = 0.0
    badges: int = 0
    # Of the largest face's visit.
    phase: Phase | None = None
