"""From the networks' answers to a score, and from a score to a verdict. Whatever judges a face does it here."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import msgspec

from livegate.vision.close_up import CloseUp
from livegate.vision.result import Attack, Score, Verdict


class ScoreScale(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A network's log-odds of live, times `slope` and plus `offset`, are those of its score."""

    slope: Annotated[float, msgspec.Meta(gt=0, le=100)] = 1.0
    offset: Annotated[float, msgspec.Meta(ge=-1000, le=1000)] = 0.0

    def apply(self, logits: Sequence[float]) -> list[float]:
        live, *attacks = logits
        highest = max(attacks)
        log_odds = live - highest - math.log(sum(math.exp(logit - highest) for logit in attacks))
        return [live + (self.slope - 1) * log_odds + self.offset, *attacks]

    def network_log_odds(self, score: float) -> float:
        return (math.log(score / (1 - score)) - self.offset) / self.slope


class Answer(NamedTuple):
    """One run of a network. `no_mask_score` is a mask check's chance that the face wears no mask, or 1 without one."""

    logits: Sequence[float]
    no_mask_score: float = 1.0

    @property
    def score(self) -> Score:
        """The softmax of the live logit. It is not a number if any of the network's outputs is none."""
        if not math.isfinite(sum(self.logits) + self.no_mask_score):
            return Score(math.nan)
        highest = max(self.logits)
        live, *attacks = (math.exp(logit - highest) for logit in self.logits)
        attack: Attack | None = None if len(attacks) == 1 else "print" if self.logits[1] > self.logits[2] else "replay"
        return Score(live / (live + sum(attacks)), attack)


class Thresholds(NamedTuple):
    """A face is confirmed from a `screening` score up. It is live from `live` up, a spoof under `spoof`, and in doubt
    between the two.
    """

    screening: float
    spoof: float
    live: float

    def verdict(self, score: Score) -> Verdict:
        if not 0 <= score.live_score <= 1:
            return Verdict.ERROR
        if score.live_score >= self.live:
            return Verdict.LIVE
        return Verdict.SPOOF if score.live_score < self.spoof else Verdict.RETRY


def final_score(screened: Score, confirm_above: float, confirm: Callable[[], Score]) -> Score:
    """Screening can reject a face, but never pass one."""
    return confirm() if screened.live_score >= confirm_above else screened


def confirmed_score(answer: Answer, close_up: CloseUp | None, look_closer: Callable[[CloseUp], Answer]) -> Score:
    """A close-up, in a bundle that has one, can only lower the score. One that is not a number stands too."""
    score = answer.score
    if not (close_up and close_up.is_due(score.live_score, answer.no_mask_score)):
        return score
    close = look_closer(close_up)
    if not close.score.live_score >= min(close_up.at_least, score.live_score):
        score = close.score
    if close_up.masks and close.no_mask_score < close_up.masks.at_least and close.no_mask_score < score.live_score:
        return Score(close.no_mask_score, score.attack and "print")
    return score
