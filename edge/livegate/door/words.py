"""Events in words, for people."""

from livegate.door.events import (
    Attempt,
    BadRead,
    Event,
    Fault,
    Forced,
    HeldOpen,
    Ignored,
    Lockout,
    Pause,
    Reason,
    Recovered,
    Started,
    Unlocking,
    Waiting,
)
from livegate.vision.result import ADVICE, Verdict

REASON_WORDS = ADVICE | {
    Reason.LEFT: "the face left too soon",
    Reason.UNSTEADY: "the face was not steadily in view: hold still",
    Reason.MULTIPLE_FACES: "another face in view is not shown to be live: one person at a time",
    Reason.TOO_FEW_FRAMES: "too few new frames to judge",
    Reason.SCENE_HIDDEN: "the usual background is hidden: step back",
    Reason.PAUSED: "not clearly live, during the pause after a failed try",
    Reason.TOO_SLOW: "the confirming model did not answer in time",
    Reason.CAMERA_FAULT: "the camera failed, or its picture changed size",
    Reason.MODEL_FAULT: "the model gave no usable score",
    Reason.ENDED: "the frames ended before a verdict",
    Reason.NOT_AUTHORISED: "not authorised",
    Reason.NO_ANSWER: "the authoriser did not answer",
    Reason.AUTHORISER_FAULT: "the authoriser failed, or could not be reached",
    Reason.UNKNOWN_FACE: "not a member",
    Reason.AMBIGUOUS_FACE: "the face is close to more than one member",
    Reason.UNKNOWN_BADGE: "the badge is no member's",
    Reason.WRONG_BADGE: "the badge is someone else's",
    Reason.SUSPENDED: "suspended",
    Reason.OUTSIDE_DATES: "before their first day, or after their last",
    Reason.OUTSIDE_HOURS: "outside their hours",
    Reason.CLOCK_UNSET: "their dates and hours cannot be checked until the clock is set",
    Reason.TOO_LATE: "not unlocked: the verdict was too old",
    Reason.ALREADY_OPEN: "the door was already open",
    Reason.RELAY_FAULT: "not unlocked: the relay failed",
    Reason.NO_AUDIT: "not unlocked: the audit log cannot be written",
}


def _attempt_words(attempt: Attempt) -> str:
    notes = [] if attempt.live_score is None else [f"score {attempt.live_score:.3f} after {attempt.duration_s:.1f} s"]
    if attempt.member:
        notes.append(attempt.member)
    if attempt.verdict is Verdict.SPOOF and attempt.attack:
        notes.append(f"looks like a {attempt.attack}")
    if attempt.reason:
        notes.append(REASON_WORDS[attempt.reason])
    elif attempt.authorised:
        notes.append("unlocked" if attempt.unlocked else "authorised")
    return ", ".join(notes)


def describe(event: Event) -> str:
    match event:
        case Attempt():
            return _attempt_words(event)
        case Started():
            role = f"{event.relay} relay" if event.relay else "reporting only"
            asks = f", authoriser: {event.authoriser}" if event.authoriser else ""
            crash = " (the last run did not stop cleanly)" if event.unclean_restart else ""
            page = f", page at {event.kiosk}" if event.kiosk else ""
            page += f", manager's page at {event.manager}" if event.manager else ""
            device = "" if event.accelerator == "cpu" else f" on {event.accelerator}"
            return f"{event.source}, model {event.model}{device}, {role}{asks}{page}{crash}"
        case Waiting():
            return "for an authorisation"
        case Unlocking():
            return "once the audit log has this line"
        case Pause() | Lockout():
            return f"for {event.duration_s:g} s, only a face that is clearly live gets in"
        case Forced():
            return "the door was opened with no unlock and no exit button"
        case HeldOpen():
            return f"the door has been open for {event.duration_s:g} s"
        case BadRead():
            return f"badge reads: {event.count} ({event.detail})"
        case Fault():
            return f"{event.part}: {event.detail}"
        case Recovered():
            return event.part
        case Ignored():
            return f"MQTT replies: {event.count} ({event.detail})"
    return ""
