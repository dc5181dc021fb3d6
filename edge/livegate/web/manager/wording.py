"""Why the door stayed shut, for someone who did not install it."""

from livegate.door.events import Reason
from livegate.door.words import REASON_WORDS
from livegate.vision.result import RetryReason, Verdict

# Where the installer's words would not do.
_WORDS = REASON_WORDS | {
    Verdict.SPOOF: "the camera took it for a photo or a screen",
    RetryReason.UNSURE: "the camera could not be sure of a real face: even light helps",
    RetryReason.TILTED: "the face was on its side",
    RetryReason.NO_COLOUR: "there was too little light to see colour",
    Reason.UNKNOWN_FACE: "the face was not recognised",
    Reason.MULTIPLE_FACES: "more than one face was in view",
    Reason.PAUSED: "it was too soon after a failed try",
    Reason.NOT_AUTHORISED: "no badge was shown",
    Reason.NO_ANSWER: "they left before the door had recognised them, or it took too long",
    Reason.AUTHORISER_FAULT: "the door could not read its list of people",
    Reason.TOO_SLOW: "the door's computer was too slow",
    Reason.TOO_LATE: "the door's computer was too slow",
    Reason.MODEL_FAULT: "the door could not check the face",
    Reason.RELAY_FAULT: "they were allowed in, but the lock did not respond",
    Reason.NO_AUDIT: "they were allowed in, but the door could not write its log",
    "forced": "the door was opened without being unlocked",
    "held_open": "the door was left open",
    "lockout": "after repeated tries with what looked like a photo or a screen, the door became stricter for a while",
}


def explain(reason: str | None) -> str:
    """An entry's reason, as a sentence with no full stop."""
    words = _WORDS.get(reason or "", reason or "")
    return words[:1].upper() + words[1:]
