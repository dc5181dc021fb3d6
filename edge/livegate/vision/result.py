"""Verdicts, and the words that go with them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

Attack = Literal["print", "replay"]


class Verdict(StrEnum):
    LIVE = "live"
    SPOOF = "spoof"
    RETRY = "retry"
    NO_FACE = "no_face"
    ERROR = "error"


class RetryReason(StrEnum):
    TOO_SMALL = "too_small"
    TOO_CLOSE = "too_close"
    CUT_OFF = "cut_off"
    TILTED = "tilted"
    TOO_DARK = "too_dark"
    OVEREXPOSED = "overexposed"
    NO_COLOUR = "no_colour"
    BLURRED = "blurred"
    UNCLEAR = "unclear"
    TORN = "torn"
    UNSURE = "unsure"


ADVICE: dict[str, str] = {
    RetryReason.TOO_SMALL: "the face is too small: come closer",
    RetryReason.TOO_CLOSE: "too close to see the surroundings: step back",
    RetryReason.CUT_OFF: "the face is cut off: move to the middle",
    RetryReason.TILTED: "the face is on its side: hold your head upright, or set the camera's rotation",
    RetryReason.TOO_DARK: "too dark: put more light on the face",
    RetryReason.OVEREXPOSED: "overexposed: move out of the direct light",
    RetryReason.NO_COLOUR: "no colour: turn the camera's night mode off and add white light",
    RetryReason.BLURRED: "blurred: hold still, or clean and focus the lens",
    RetryReason.UNCLEAR: "not clearly a face: uncover it and look at the camera",
    RetryReason.TORN: "the picture is cut short: check the camera's cable or network",
    RetryReason.UNSURE: "neither clearly live nor clearly a spoof: face the camera in even light and try again",
}


@dataclass(frozen=True, slots=True)
class Score:
    """`attack` is the likelier kind of attack, or None from a model that does not tell them apart."""

    live_score: float
    attack: Attack | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """`reason` is a RetryReason for `retry`, and the cause in words for `error`."""

    verdict: Verdict
    live_score: float | None = None
    attack: Attack | None = None
    box: tuple[int, int, int, int] | None = None
    reason: str | None = None
