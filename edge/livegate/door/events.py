"""What the door reports. The same events go to the terminal, the audit log, MQTT and hooks."""

import json
from enum import StrEnum
from typing import Any

import msgspec

from livegate.vision.result import Attack, Verdict


class Reason(StrEnum):
    """Why an attempt did not open the door, beside the picture's flaws in RetryReason."""

    LEFT = "left"
    UNSTEADY = "unsteady"
    MULTIPLE_FACES = "multiple_faces"
    TOO_FEW_FRAMES = "too_few_frames"
    SCENE_HIDDEN = "scene_hidden"
    PAUSED = "paused"
    TOO_SLOW = "too_slow"
    CAMERA_FAULT = "camera_fault"
    MODEL_FAULT = "model_fault"
    ENDED = "ended"
    NOT_AUTHORISED = "not_authorised"
    NO_ANSWER = "no_answer"
    AUTHORISER_FAULT = "authoriser_fault"
    UNKNOWN_FACE = "unknown_face"
    AMBIGUOUS_FACE = "ambiguous_face"
    UNKNOWN_BADGE = "unknown_badge"
    WRONG_BADGE = "wrong_badge"
    SUSPENDED = "suspended"
    OUTSIDE_DATES = "outside_dates"
    OUTSIDE_HOURS = "outside_hours"
    CLOCK_UNSET = "clock_unset"
    TOO_LATE = "too_late"
    ALREADY_OPEN = "already_open"
    RELAY_FAULT = "relay_fault"
    NO_AUDIT = "no_audit"


class Part(StrEnum):
    """What can be at fault."""

    CAMERA = "camera"
    SCENE = "scene"
    MODEL = "model"
    SPEED = "speed"
    RELAY = "relay"
    ALARM = "alarm"
    AUTHORISER = "authoriser"
    MQTT = "mqtt"
    AUDIT = "audit"
    STATE = "state"
    HOOK = "hook"
    CONSOLE = "console"
    ACCELERATOR = "accelerator"
    CALIBRATION = "calibration"
    KIOSK = "kiosk"
    ENTRIES = "entries"
    PROCESS = "process"


class Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="event", tag=str.lower):
    """`time` is the wall clock, which can step; `run_id` and `sequence` give the true order."""

    time: str = ""
    at_s: float = 0.0
    run_id: str = ""
    sequence: int = 0

    def as_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def as_json(self) -> str:
        return json.dumps(self.as_dict())


class Started(Event, frozen=True):
    source: str
    model: str
    relay: str | None
    authoriser: str | None
    unclean_restart: bool
    accelerator: str = "cpu"
    kiosk: str | None = None
    manager: str | None = None


class Waiting(Event, frozen=True):
    """The face is live, and its attempt stays open for an authorisation."""

    id: str


class Attempt(Event, frozen=True):
    """The one verdict of an attempt. `duration_s` runs from first sight to that verdict."""

    id: str
    verdict: Verdict
    live_score: float | None
    attack: Attack | None
    reason: str | None
    authorised: bool
    unlocked: bool
    duration_s: float
    member: str | None = None


class Unlocking(Event, frozen=True):
    """The face is live and authorised. The door opens only once the required audit log holds this event."""

    id: str


class Pause(Event, frozen=True):
    """A try has failed, and for a while only a face that is clearly live gets in."""

    duration_s: float


class Lockout(Event, frozen=True):
    """A long pause, after a spoof."""

    duration_s: float


class Opened(Event, frozen=True):
    """The door contact has parted after an unlock or the exit button."""


class Forced(Event, frozen=True):
    """It has parted after neither."""


class HeldOpen(Event, frozen=True, tag="held_open"):
    duration_s: float


class Closed(Event, frozen=True):
    pass


class BadRead(Event, frozen=True, tag="bad_read"):
    """Bursts from the badge reader that were no badge. `detail` is about the last of them."""

    detail: str
    count: int


class Fault(Event, frozen=True):
    part: Part
    detail: str


class Recovered(Event, frozen=True):
    part: Part


class Ignored(Event, frozen=True):
    """MQTT replies that were not acted on. `detail` is about the last of them."""

    detail: str
    count: int


class Stopped(Event, frozen=True):
    pass


EVENT_NAMES = [str(kind.__struct_config__.tag) for kind in Event.__subclasses__()]
