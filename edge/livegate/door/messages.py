"""What goes into the door and what comes out. A frame is named by the time at which it was taken."""

from dataclasses import dataclass

from livegate.door.events import Attempt, Event, Reason
from livegate.vision.faces import Face
from livegate.vision.result import RetryReason, Score


@dataclass(frozen=True, slots=True)
class Sighting:
    """One face in one frame. `appearance` stays the same number for as long as the face looks like itself.

    `screened` is None for a poster that belongs to the scene. `little_around` means that too little shows round the
    face to rule out a screen that fills the view.
    """

    appearance: int
    face: Face
    screened: Score | None
    flaw: RetryReason | Reason | None = None
    little_around: bool = False


@dataclass(frozen=True, slots=True)
class FacesSeen:
    """An examined frame, with its largest face first.

    `settling` means that the front face's last look failed, and the camera's exposure or encoder may be to blame.
    """

    frame_s: float
    sightings: tuple[Sighting, ...]
    settling: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Confirm:
    """Run the confirming network on a face of the last examined frame."""

    frame_s: float
    face: Face
    screened: Score


@dataclass(frozen=True, slots=True)
class Scored:
    """The answer to `request`. It is dropped unless that is the very request that the door is waiting for."""

    request: Confirm
    score: Score


@dataclass(frozen=True, slots=True)
class Ask:
    """Ask the authoriser about a live face, which passed `confirmations`."""

    attempt_id: str
    live_score: float
    confirmations: tuple[Confirm, ...]
    badge: int | None


@dataclass(frozen=True, slots=True)
class Badge:
    """For whoever is at the door. A contact gives no `number`."""

    time_s: float
    number: int | None = None


@dataclass(frozen=True, slots=True)
class Granted:
    time_s: float
    attempt_id: str
    member: str | None = None


@dataclass(frozen=True, slots=True)
class Withdrawn:
    """A grant no longer holds, and the authoriser must be asked again."""

    attempt_id: str


@dataclass(frozen=True, slots=True)
class Refused:
    attempt_id: str
    reason: Reason = Reason.NOT_AUTHORISED
    member: str | None = None


@dataclass(frozen=True, slots=True)
class Recorded:
    """Whether an `unlocking` event has reached the disk."""

    attempt_id: str
    written: bool


@dataclass(frozen=True, slots=True)
class Pulsed:
    """The relay was pulsed. From `locked_s` the door is locked again, but it cannot be pulsed until `free_s`."""

    locked_s: float
    free_s: float


@dataclass(frozen=True, slots=True)
class Interrupted:
    """The frames have ended, or can no longer be trusted."""

    reason: Reason


@dataclass(frozen=True, slots=True)
class Tick:
    """Only time has passed."""


@dataclass(frozen=True, slots=True)
class Unlock:
    """Live and authorised. The door may be opened once, and not after `deadline_s`."""

    attempt: Attempt
    deadline_s: float


@dataclass(frozen=True, slots=True)
class DoorMoved:
    time_s: float
    is_open: bool


@dataclass(frozen=True, slots=True)
class ExitButton:
    time_s: float
    pressed: bool


Input = FacesSeen | Scored | Badge | Granted | Refused | Withdrawn | Recorded | Pulsed | Interrupted | Tick
Action = Confirm | Ask | Unlock | Event
